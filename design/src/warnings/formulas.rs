//! Formulas that cannot do what they seem to.

use statledger_shared::{Economy, Formula, rules::probe};

use super::SAMPLES;
use crate::game::Game;

/// A `set` reads the player as they were before the action, and is written after its cost.
pub fn undone_costs(game: &Game) -> impl Iterator<Item = String> {
    let paying = game.actions().filter(|(_, action)| !action.is_refunded());
    paying.filter_map(|(name, action)| {
        let is_undone = |(stat, total): &(&String, &Formula)| {
            action.cost.get(*stat).is_some_and(|cost| undoes(game.economy(), stat, cost, total))
        };
        let (stat, _) = action.set.iter().find(is_undone)?;
        Some(format!(
            "the action `{name}` has a `set` of `{stat}` that undoes its cost, since it reads the \
             player as before the action and replaces what the cost left: subtract the cost in the \
             `set`, or write the cost under `requires` if it is not meant to be paid"
        ))
    })
}

/// Whether a player who has only just enough always ends with more than paying would leave.
fn undoes(economy: &Economy, stat: &str, cost: &Formula, total: &Formula) -> bool {
    let reads_itself = probe::reads(economy, [total]).stats.contains(&stat);
    let verdict = |rest: f64| {
        let had = probe::suppose(economy, cost, stat, rest, rest)?.ceil();
        let paid = probe::suppose(economy, cost, stat, had, rest)?.ceil();
        let after = probe::suppose(economy, total, stat, had, rest)?;
        // A new start at less than the cost, as in a prestige, takes more than the cost would.
        let kept = if reads_itself { after >= had - paid + 1.0 } else { after >= had };
        (0.0 < paid && paid <= had).then_some(kept)
    };
    SAMPLES.into_iter().filter_map(verdict).reduce(|all, next| all && next).unwrap_or(false)
}

pub fn empty_ranges(game: &Game) -> impl Iterator<Item = String> {
    game.actions().filter_map(|(name, action)| {
        let mut formulas = action.payout_formulas().into_iter();
        let (low, high) =
            formulas.find_map(|formula| probe::empty_range(game.economy(), formula))?;
        let advice = match low > high {
            true => "write the lower end first",
            false => "draw a whole number and divide it, as in `random(10, 90) / 100`",
        };
        Some(format!(
            "the action `{name}` has a `random` from {low} to {high}, a range with no whole number \
             in it, so its formula has no value: {advice}"
        ))
    })
}

pub fn impossible_parts(game: &Game) -> impl Iterator<Item = String> {
    let economy @ Economy { values, stats, families, .. } = game.economy();
    let values = values.iter().map(|(name, value)| ("value", name.as_str(), vec![value]));
    let stats = stats.iter().map(|(name, it)| ("stat", name.as_str(), it.formulas().collect()));
    let families = families.iter().map(|(name, it)| ("family", name.as_str(), vec![&it.max]));
    let actions = game.actions().map(|(name, action)| ("action", name, action.formulas()));
    values.chain(stats).chain(families).chain(actions).filter_map(|(kind, name, formulas)| {
        let impossible = formulas.into_iter().find(|it| probe::has_impossible_part(economy, it));
        let Formula::Written { text, .. } = impossible? else { return None };
        Some(format!(
            "the {kind} `{name}` has the formula \"{text}\", of which a part never has a value: it \
             divides by 0, or takes a root or a logarithm that does not exist"
        ))
    })
}
