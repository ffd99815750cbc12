//! What each move changes.

mod payout;
mod timers;

use std::{
    collections::{BTreeSet, HashMap},
    hash::{DefaultHasher, Hash, Hasher},
    mem,
};

use statledger_shared::{Draft, Player, rules::probe};

use super::{
    budget::Budget,
    instances,
    listing::{self, Move},
    tester::Tester,
};
use crate::game::Game;

/// What one unit adds to each stat on average. Stats go by number, in order, and none is 0.
pub type Changes = Vec<(usize, f64)>;

pub struct Moves<'a> {
    pub game: &'a Game,
    budget: &'a Budget,
    pub all: Vec<Move<'a>>,
    /// For each move, in the latest situation. Empty if it cannot be repeated there.
    changes: Vec<Changes>,
    stats: Vec<String>,
    numbers: HashMap<String, usize>,
    /// A hash of the changes in each situation so far.
    seen: BTreeSet<u64>,
}

impl<'a> Moves<'a> {
    pub fn list(game: &'a Game, budget: &'a Budget) -> Self {
        let all = listing::repeatable(game, budget);
        let (changes, (stats, numbers, seen)) = (vec![Vec::new(); all.len()], Default::default());
        Self { game, budget, all, changes, stats, numbers, seen }
    }

    pub fn can_change(&self) -> bool {
        self.all.iter().any(|chosen| chosen.can_change)
    }

    pub fn stat(&self, number: usize) -> &str {
        &self.stats[number]
    }

    /// Whether it is one that a player has, and not a stand-in for a timer or for stats of instances.
    pub fn is_real(&self, number: usize) -> bool {
        !self.stat(number).starts_with('(')
    }

    pub fn stat_count(&self) -> usize {
        self.stats.len()
    }

    /// Each move that changes something, with its place in `all`.
    pub fn measured(&self) -> impl Iterator<Item = (usize, &Changes)> {
        self.changes.iter().enumerate().filter(|(_, changes)| !changes.is_empty())
    }

    pub fn changes(&self, place: usize) -> &Changes {
        &self.changes[place]
    }

    /// False if an earlier situation had the very same changes.
    pub fn measure_all(&mut self, player: &Player) -> bool {
        let tester = Tester::new(self.game, self.budget, player);
        let (draft, mut hasher) = (tester.draft(), DefaultHasher::new());
        self.budget.spend((player.stats.len() + self.all.len() / 16) as u64);
        for place in 0..self.all.len() {
            let chosen = &self.all[place];
            if self.seen.is_empty() || chosen.can_change {
                let payout = || match payout::has_pity(chosen) {
                    true => chosen.long_run.get_or_init(|| self.payout(chosen, &tester)).clone(),
                    false => payout::expected(chosen, &draft, self.budget),
                };
                let named = self.less_price(chosen, &draft, payout);
                let with_timers =
                    |named| [named, timers::changes(self.game.economy(), chosen)].concat();
                let named = named.map(with_timers).unwrap_or_default();
                let numbered = named.into_iter().map(|(stat, by)| (self.number(stat), by));
                self.changes[place] = added_up(numbered.collect());
            }
            for (stat, by) in &self.changes[place] {
                (place, stat, by.to_bits()).hash(&mut hasher);
            }
        }
        self.seen.insert(hasher.finish())
    }

    /// What a move changes on average for this very player.
    pub fn measure(&self, chosen: &Move, tester: &Tester) -> Option<Vec<(String, f64)>> {
        self.less_price(chosen, &tester.draft(), || self.payout(chosen, tester))
    }

    fn payout(&self, chosen: &Move, tester: &Tester) -> Option<Vec<(String, f64)>> {
        match payout::has_pity(chosen) {
            true => payout::with_pity(chosen, tester.clone(), self.budget),
            false => payout::expected(chosen, &tester.draft(), self.budget),
        }
    }

    fn less_price(
        &self,
        chosen: &Move,
        draft: &Draft,
        payout: impl FnOnce() -> Option<Vec<(String, f64)>>,
    ) -> Option<Vec<(String, f64)>> {
        self.budget.spend(1)?;
        let (mut lent, by_member) = (None, &chosen.request);
        let (draft, request) = payout::ready_for(chosen, draft, &mut lent);
        let price = probe::instant_price(draft, request)?;
        let mut changes = payout()?;
        if !chosen.action.is_refunded() {
            changes.extend(price.into_iter().map(|(stat, amount)| (stat, -amount as f64)));
        }
        let economy = self.game.economy();
        for (stat, _) in &mut changes {
            *stat = instances::measured_as(economy, request, by_member, mem::take(stat));
        }
        changes.extend(instances::made(draft, chosen.action, request, by_member));
        Some(changes)
    }

    fn number(&mut self, stat: String) -> usize {
        *self.numbers.entry(stat).or_insert_with_key(|stat| {
            self.stats.push(stat.clone());
            self.stats.len() - 1
        })
    }
}

/// Sums by key, in order. A sum that is only the rounding error of its terms is dropped, so that a
/// fair bet is no gain.
pub fn added_up<K: Ord + Clone>(mut terms: Vec<(K, f64)>) -> Vec<(K, f64)> {
    terms.sort_by(|a, b| a.0.cmp(&b.0));
    let sum = |same: &[(K, f64)]| {
        let sum: f64 = same.iter().map(|(_, by)| by).sum();
        let size: f64 = same.iter().map(|(_, by)| by.abs()).sum();
        (sum.abs() > size * 1e-11).then(|| (same[0].0.clone(), sum))
    };
    terms.chunk_by(|a, b| a.0 == b.0).filter_map(sum).collect()
}
