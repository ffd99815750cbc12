//! An action that goes by a number which the player sends. A cheat sends the best one each time.

use std::collections::BTreeSet;

use statledger_shared::{Action, Caller, Economy, Formula, Parameter, rules::probe};

use super::SAMPLES;
use crate::game::{Game, group_of};

/// The steps of all the actions whose costs are tried with different arguments.
const MAX_TRIED_STEPS: i64 = 1_000_000;

pub fn warnings(game: &Game) -> impl Iterator<Item = String> {
    let costs = game.actions().flat_map(|(_, action)| action.cost.keys());
    let spendable: BTreeSet<_> = costs.map(|stat| group_of(stat)).collect();
    let mut steps = 0;
    game.actions().filter_map(move |(name, action)| {
        let mut chosen = chosen(action).peekable();
        chosen.peek()?;
        steps += action.steps;
        let uses = Uses::of(game.economy(), action, &spendable);
        let (argument, purpose) = chosen.find_map(|(argument, range)| {
            let lowers = steps <= MAX_TRIED_STEPS && uses.lowers_the_cost(argument, range);
            Some((argument, if lowers { "cost" } else { uses.trusts_for(argument)? }))
        })?;
        let advice = match purpose {
            _ if action.commit_args.contains_key(argument) => {
                "let your backend send it, with `settled_by = \"server\"`"
            }
            "cost" => {
                "check it in a `when`, or let your backend send it, with `caller = \"server\"`"
            }
            _ => {
                "let your backend send it, with `caller = \"server\"`, check it in a `when`, or \
                 charge for it in `cost`"
            }
        };
        Some(format!(
            "the action `{name}` trusts the argument `{argument}` for its {purpose}, and a player \
             can send any number in its range: {advice}"
        ))
    })
}

/// The numbers that are up to the player.
fn chosen(action: &Action) -> impl Iterator<Item = (&str, &Parameter)> {
    let settler = action.hold.map(|hold| hold.settled_by);
    let senders = [(&action.args, Some(action.caller)), (&action.commit_args, settler)];
    let by_players = senders.into_iter().filter(|(_, by)| *by == Some(Caller::Player));
    let ranges = by_players.flat_map(|(parameters, _)| parameters);
    ranges.filter(|(_, range)| range.min < range.max).map(|(name, range)| (name.as_str(), range))
}

/// The arguments that each part of an action reads.
struct Uses<'a> {
    economy: &'a Economy,
    action: &'a Action,
    cost: Vec<&'a str>,
    /// In `requires`, or in a condition that also reads the player or the time.
    held_against_the_player: Vec<&'a str>,
    conditions: Vec<&'a str>,
    waits: Vec<&'a str>,
    reward: Vec<&'a str>,
    /// By the key, as a warning names it.
    effects: [(&'static str, Vec<&'a str>); 3],
}

impl<'a> Uses<'a> {
    fn of(economy: &'a Economy, action: &'a Action, spendable: &BTreeSet<&str>) -> Self {
        // Setting a stat that buys something is a reward under another name.
        let money = action.sets().filter(|(stat, _)| spendable.contains(group_of(stat)));
        let loot =
            action.loot.iter().flat_map(|entry| entry.reward.values().chain([&entry.weight]));
        let rewards = action.reward.values().chain(action.free_ms.values()).chain(loot);
        let rewards = rewards.chain(&action.rolls).chain(money.map(|(_, total)| total));
        let conditions = action.when.iter().map(|condition| &condition.formula);
        let checks = conditions.clone().filter(|check| probe::reads(economy, [*check]).the_moment);
        Self {
            economy,
            action,
            cost: probe::reads(economy, action.cost.values()).arguments,
            held_against_the_player: probe::reads(economy, checks.chain(action.requires.values()))
                .arguments,
            conditions: probe::reads(economy, conditions).arguments,
            waits: probe::reads(economy, action.waits()).arguments,
            reward: probe::reads(economy, rewards).arguments,
            effects: [
                ("`set`", probe::reads(economy, action.sets().map(|(_, total)| total)).arguments),
                ("`start`", probe::reads(economy, action.start_ms.values()).arguments),
                ("`count`", probe::reads(economy, action.count.values()).arguments),
            ],
        }
    }

    /// What goes by the argument, unless that is paid for or checked.
    fn trusts_for(&self, name: &str) -> Option<&'static str> {
        if self.cost.contains(&name) || self.held_against_the_player.contains(&name) {
            return None;
        }
        if self.reward.contains(&name) {
            return Some("reward");
        }
        let effect = self.effects.iter().find(|(_, read)| read.contains(&name));
        effect.map(|(key, _)| *key).filter(|_| !self.conditions.contains(&name))
    }

    /// Whether one end of the argument's range is cheaper than the other, and gives up nothing.
    fn lowers_the_cost(&self, name: &str, range: &Parameter) -> bool {
        let Self { action, held_against_the_player, conditions, waits, .. } = self;
        let is_checked = [held_against_the_player, conditions, waits];
        if !self.cost.contains(&name) || is_checked.iter().any(|read| read.contains(&name)) {
            return false;
        }
        let payout = action.payout_formulas();
        match self.trend(action.cost.values(), name, range) {
            // Paying more is meant to buy more, and naming one's own price is not.
            Trend { rises: true, falls: false } => {
                let gives =
                    !(payout.is_empty() && action.refill.is_empty() && action.stop.is_empty());
                gives && !probe::reads(self.economy, payout).arguments.contains(&name)
            }
            Trend { rises: false, falls: true } => !self.trend(payout, name, range).falls,
            // Less of one stat for more of another is a trade.
            Trend { .. } => false,
        }
    }

    fn trend(
        &self,
        formulas: impl IntoIterator<Item = &'a Formula>,
        name: &str,
        range: &Parameter,
    ) -> Trend {
        let (mut trend, name) = (Trend::default(), format!("${name}"));
        for (formula, rest) in formulas.into_iter().flat_map(|it| SAMPLES.map(|rest| (it, rest))) {
            let at = |end: i64| {
                Some(probe::suppose(self.economy, formula, &name, end as f64, rest)?.max(0.0))
            };
            if let Some((low, high)) = at(range.min).or(at(range.min + 1)).zip(at(range.max)) {
                trend.rises |= high > low;
                trend.falls |= high < low;
            }
        }
        trend
    }
}

/// What some formulas do as an argument goes from its lowest to its highest.
#[derive(Default)]
struct Trend {
    rises: bool,
    falls: bool,
}
