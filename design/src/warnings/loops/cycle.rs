//! A mix of moves that gains on paper, as one round that a person could follow: no needless action,
//! whole numbers, and the steps in the order in which each pays for the next.

use std::collections::BTreeSet;

use statledger_shared::split_member;

use super::{
    budget::Budget,
    moves::{Changes, Moves, added_up},
    presolve::{self, Column},
    programme::{Goal, Mix, solve},
};

/// A mix of more moves, such as a crate and the sale of each of its prizes, is taken as it comes.
const MAX_POLISHED: usize = 64;
/// How many multiples of a mix are tried for one in whole numbers.
const MAX_MULTIPLE: u32 = 1000;

pub struct Cycle {
    /// Only a cycle with dice, or with very odd ratios, has numbers that are not whole.
    pub steps: Mix,
    pub gains: Changes,
    /// What a round loses of its refills, by stat.
    pub waste: Changes,
    /// The move that brings in the main gain.
    pub earner: usize,
}

impl Cycle {
    /// Among the `open` moves, with a gain in a stat that `counts`.
    pub fn find(
        moves: &Moves,
        open: &[(usize, &Changes)],
        counts: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> Option<Self> {
        let size: usize = open.iter().map(|(_, changes)| changes.len()).sum();
        let stats = moves.stat_count();
        budget.spend(1 + (size + stats) as u64 / 8)?;
        let mut columns: Vec<_> = open.iter().map(Column::of).collect();
        let is_member = |stat| split_member(moves.stat(stat)).is_some();
        presolve::sell_at_once(&mut columns, stats, &is_member);
        presolve::prune(&mut columns, stats, counts);
        let parts = presolve::parts(&columns, stats);
        if parts.len() > 1 {
            budget.leave_out();
        }
        let mut parts = parts.iter().filter(|part| !part.is_empty());
        let mut mix = parts.find_map(|part| solve(part, Goal::AnyGain(counts), budget))?;
        if mix.len() <= MAX_POLISHED {
            mix = without_needless_actions(moves, mix, counts, budget);
            // The first programme could not know what the mix's own prices waste of a refill.
            if !waste(moves, &mix).is_empty() {
                let places = mix.iter().map(|(place, _)| *place);
                mix = solve_among(moves, places, Goal::AnyGain(counts), budget).unwrap_or(mix);
            }
            mix = for_money(moves, &mix, counts, budget).unwrap_or(mix);
        }
        let steps = one_round(moves, mix);
        let gains: Changes = net(moves, &steps)
            .into_iter()
            .filter(|(stat, by)| *by > 0.0 && moves.is_real(*stat))
            .collect();
        let gained = gains.iter().map(|(stat, _)| *stat).min_by_key(|stat| rank(moves, *stat));
        let earns = |(place, _): &&(usize, f64)| {
            moves.changes(*place).iter().any(|(stat, by)| Some(*stat) == gained && *by > 0.0)
        };
        let steps = in_order(moves, steps, gained);
        let earner = steps.iter().rfind(earns).or(steps.last())?.0;
        Some(Self { waste: waste(moves, &steps), steps, gains, earner })
    }
}

fn solve_among(
    moves: &Moves,
    places: impl Iterator<Item = usize>,
    goal: Goal,
    budget: &Budget,
) -> Option<Mix> {
    let places: Vec<_> = places.collect();
    let column = |place: &usize| {
        let terms = moves.changes(*place).iter().copied().chain(leftovers(moves, *place, &places));
        Column::of(&(*place, &added_up(terms.collect())))
    };
    let columns: Vec<_> = places.iter().map(column).collect();
    (!columns.is_empty()).then(|| solve(&columns.iter().collect::<Vec<_>>(), goal, budget))?
}

/// A refill is worth a whole bar only to a player who has emptied it: 20 energy pay for three quests
/// of 6, and 2 are left. This gives the most that the prices at `places` leave, as a loss.
fn leftovers(moves: &Moves, place: usize, places: &[usize]) -> Changes {
    let refill = &moves.all[place].action.refill;
    let bars = moves.changes(place).iter();
    let bars =
        bars.filter(|(stat, by)| *by > 0.0 && refill.iter().any(|of| of == moves.stat(*stat)));
    let leftover = |&(stat, bar): &(usize, f64)| {
        let changes = places.iter().flat_map(|place| moves.changes(*place));
        let prices = changes.filter(|(of, by)| *of == stat && *by < 0.0);
        (stat, -prices.map(|(_, by)| bar % -by).fold(0.0, f64::max))
    };
    bars.map(leftover).collect()
}

fn waste(moves: &Moves, mix: &Mix) -> Changes {
    let places: Vec<_> = mix.iter().map(|(place, _)| *place).collect();
    let terms = mix.iter().flat_map(|(place, times)| {
        leftovers(moves, *place, &places).into_iter().map(move |(stat, by)| (stat, by * times))
    });
    added_up(terms.collect())
}

fn without_needless_actions(
    moves: &Moves,
    mut mix: Mix,
    counts: &dyn Fn(usize) -> bool,
    budget: &Budget,
) -> Mix {
    let names: BTreeSet<_> = mix.iter().map(|(place, _)| moves.all[*place].name).collect();
    for name in names {
        let rest = mix.iter().map(|(place, _)| *place).filter(|at| moves.all[*at].name != name);
        mix = solve_among(moves, rest, Goal::AnyGain(counts), budget).unwrap_or(mix);
    }
    mix
}

/// A trade that gains could keep its gain as goods or as money. People think of it in money.
fn for_money(
    moves: &Moves,
    mix: &Mix,
    counts: &dyn Fn(usize) -> bool,
    budget: &Budget,
) -> Option<Mix> {
    let places = mix.iter().map(|(place, _)| *place);
    let changes = places.clone().flat_map(|place| moves.changes(place));
    let spent = changes.filter(|(stat, by)| *by < 0.0 && counts(*stat)).map(|(stat, _)| *stat);
    let money = spent.min_by_key(|stat| rank(moves, *stat))?;
    solve_among(moves, places, Goal::MostOf(money), budget)
}

/// The likeliest money comes first: what is no bar of energy, then what players start with, and then
/// what the file has first.
fn rank(moves: &Moves, stat: usize) -> (bool, bool, usize) {
    let (economy, name) = (moves.game.economy(), moves.stat(stat));
    let Some(rules) = economy.stats.get(name) else { return (true, true, usize::MAX) };
    let place = economy.order.stats.iter().position(|stat| stat == name);
    (rules.regen.is_some(), rules.initial == 0, place.unwrap_or(usize::MAX))
}

fn net(moves: &Moves, mix: &Mix) -> Changes {
    let terms = mix.iter().flat_map(|(place, times)| {
        moves.changes(*place).iter().map(move |(stat, by)| (*stat, by * times))
    });
    added_up(terms.chain(waste(moves, mix)).collect())
}

/// The smallest multiple in whole numbers. With dice it is one throw, and what follows on average.
fn one_round(moves: &Moves, mix: Mix) -> Mix {
    let least = |steps: &mut dyn Iterator<Item = &(usize, f64)>| {
        steps.map(|(_, times)| *times).reduce(f64::min)
    };
    let scaled = |by: f64| mix.iter().map(move |(place, times)| (*place, times * by));
    let throws = least(&mut mix.iter().filter(|(at, _)| moves.all[*at].action.draws_dice()));
    let unit = throws.or(least(&mut mix.iter())).unwrap_or(1.0);
    let is_whole = |(_, times): (usize, f64)| (times - times.round()).abs() < 1e-6;
    let multiples = (1..=MAX_MULTIPLE).map(|multiple| f64::from(multiple) / unit);
    match multiples.take_while(|_| throws.is_none()).find(|by| scaled(*by).all(is_whole)) {
        Some(by) => scaled(by).map(|(place, times)| (place, times.round())).collect(),
        None => scaled(1.0 / unit).collect(),
    }
}

fn in_order(moves: &Moves, mut rest: Mix, money: Option<usize>) -> Mix {
    let (mut at_hand, mut steps) = (BTreeSet::from_iter(money), Mix::new());
    while !rest.is_empty() && steps.len() < MAX_POLISHED {
        let is_paid = |(place, _): &(usize, f64)| {
            moves.changes(*place).iter().all(|(stat, by)| *by > 0.0 || at_hand.contains(stat))
        };
        let next = rest.remove(rest.iter().position(is_paid).unwrap_or(0));
        at_hand.extend(moves.changes(next.0).iter().map(|(stat, _)| *stat));
        steps.push(next);
    }
    steps.extend(rest);
    steps
}
