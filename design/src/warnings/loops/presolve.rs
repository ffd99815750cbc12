//! Makes the linear programme small. A shop of 10,000 members would otherwise be one of 10,000 rows,
//! and the solver's time grows much faster than its input.

use std::collections::BTreeSet;

use super::moves::{Changes, added_up};

/// The most stats that one programme must keep from falling.
const MAX_ROWS: usize = 300;
/// Of those, how many are the most used ones, which every part of a larger programme has.
const COMMON_ROWS: usize = 50;
const MAX_PASSES: usize = 16;

/// A move, with the moves that sell what it gives.
#[derive(Clone)]
pub struct Column {
    pub changes: Changes,
    /// Each move's place, and how often it is made.
    pub moves: Vec<(usize, f64)>,
}

impl Column {
    pub fn of(&(place, changes): &(usize, &Changes)) -> Self {
        Self { changes: changes.clone(), moves: vec![(place, 1.0)] }
    }

    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.changes.iter().filter(|(_, by)| *by < 0.0).map(|(stat, _)| *stat)
    }

    pub fn outputs(&self) -> impl Iterator<Item = usize> {
        self.changes.iter().filter(|(_, by)| *by > 0.0).map(|(stat, _)| *stat)
    }
}

/// Drops the columns that no smallest loop has: those that give nothing, those that take what nothing
/// gives, and those that only spend what would have been a gain already.
pub fn prune(columns: &mut Vec<Column>, stats: usize, counts: &dyn Fn(usize) -> bool) {
    for _ in 0..MAX_PASSES {
        let (mut is_given, mut is_taken) = (vec![false; stats], vec![false; stats]);
        for column in columns.iter() {
            column.outputs().for_each(|stat| is_given[stat] = true);
            column.inputs().for_each(|stat| is_taken[stat] = true);
        }
        let before = columns.len();
        columns.retain(|column| {
            let feeds = column.outputs().any(|stat| is_taken[stat]);
            let earns = || column.outputs().any(counts) && !column.inputs().any(counts);
            column.inputs().all(|stat| is_given[stat]) && (feeds || earns())
        });
        if columns.len() == before {
            break;
        }
    }
}

/// Where all that can be done with a member is to sell it, selling is never worse than keeping. So
/// whatever gives the member gives the proceeds instead, and the member drops out.
pub fn sell_at_once(columns: &mut Vec<Column>, stats: usize, is_member: &dyn Fn(usize) -> bool) {
    let mut takers = vec![Vec::new(); stats];
    for (place, column) in columns.iter().enumerate() {
        column.inputs().for_each(|stat| takers[stat].push(place));
    }
    let sale = |(stat, takers): (usize, &Vec<usize>)| {
        let [only] = takers[..] else { return None };
        let sale = &columns[only];
        let is_plain = sale.changes.len() <= 4 && !sale.outputs().any(is_member);
        (is_member(stat) && is_plain && sale.inputs().count() == 1).then(|| sale.clone())
    };
    let sales: Vec<_> = takers.iter().enumerate().map(sale).collect();
    columns.retain(|column| column.inputs().all(|stat| sales[stat].is_none()));
    for column in columns {
        let mut terms = column.changes.clone();
        for &(stat, given) in &column.changes {
            let Some(sale) = &sales[stat] else { continue };
            let taken: f64 = sale.changes.iter().map(|(_, by)| by.min(0.0)).sum();
            let times = given / -taken;
            terms.extend(sale.changes.iter().map(|(stat, by)| (*stat, by * times)));
            column.moves.extend(sale.moves.iter().map(|(place, each)| (*place, each * times)));
        }
        column.changes = added_up(terms);
    }
}

/// The columns as one programme, or as several if they take too many stats. A loop that runs through
/// the rarer stats of two parts is then missed.
pub fn parts(columns: &[Column], stats: usize) -> Vec<Vec<&Column>> {
    let mut uses = vec![0_usize; stats];
    let mut taken = BTreeSet::new();
    for column in columns {
        column.changes.iter().for_each(|(stat, _)| uses[*stat] += 1);
        taken.extend(column.inputs());
    }
    if taken.len() <= MAX_ROWS {
        return vec![columns.iter().collect()];
    }
    let mut by_use: Vec<_> = taken.iter().copied().collect();
    by_use.sort_by_key(|stat| usize::MAX - uses[*stat]);
    taken.retain(|stat| !by_use[..COMMON_ROWS].contains(stat));
    // Stats are numbered as they first come up, so those of one recipe mostly share a part.
    let mut part_of = vec![None; stats];
    for (place, stat) in taken.iter().enumerate() {
        part_of[*stat] = Some(place / (MAX_ROWS - COMMON_ROWS));
    }
    let mut parts = vec![Vec::new(); taken.len().div_ceil(MAX_ROWS - COMMON_ROWS)];
    for column in columns {
        let needed: BTreeSet<_> = column.inputs().filter_map(|stat| part_of[stat]).collect();
        let fed: BTreeSet<_> = column.outputs().filter_map(|stat| part_of[stat]).collect();
        match (needed.len(), fed.len()) {
            (0, 0) => parts.iter_mut().for_each(|part| part.push(column)),
            (0, _) => fed.iter().for_each(|part| parts[*part].push(column)),
            (1, _) => needed.iter().for_each(|part| parts[*part].push(column)),
            _ => {}
        }
    }
    parts
}
