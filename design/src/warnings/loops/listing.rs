//! Moves: the actions that a player can repeat, each with arguments that it is tried with.

use std::{cell::OnceCell, collections::BTreeSet, rc::Rc};

use statledger_shared::{Action, Args, Argument, Caller, Economy, Formula, Perform, rules::probe};

use super::{
    budget::Budget,
    prize_sets::{PrizeSets, prices},
};
use crate::game::{Game, group_of};

/// Two arguments that name members can have billions of combinations.
const MAX_MOVES_OF_ACTION: usize = 20_000;
const MAX_MOVES: usize = 100_000;

pub struct Move<'a> {
    pub name: &'a str,
    pub action: &'a Action,
    pub request: Perform,
    pub commit_args: Args,
    pub effort: u64,
    pub prize_sets: Rc<PrizeSets<'a>>,
    /// Whether what it changes depends on the player or the time.
    pub can_change: bool,
    /// What it pays with pity. That takes long to measure, so the search does it once.
    pub long_run: OnceCell<Option<Vec<(String, f64)>>>,
}

pub fn repeatable<'a>(game: &'a Game, budget: &Budget) -> Vec<Move<'a>> {
    let economy = game.economy();
    let waived = game.actions().flat_map(|(_, action)| action.free_ms.keys());
    let waived: BTreeSet<_> = waived.map(|stat| group_of(stat)).collect();
    let (mut moves, prices) = (Vec::new(), prices(game));
    for (name, action) in game.actions().filter(|(_, action)| may_repeat(economy, action)) {
        let effort = game.effort(action);
        if budget.spend(effort).is_none() {
            break;
        }
        let can_change = reads_the_moment(economy, action)
            || action.cost.keys().any(|stat| waived.contains(group_of(stat)));
        let room = MAX_MOVES_OF_ACTION.min(MAX_MOVES - moves.len());
        let prize_sets = Rc::new(PrizeSets::of(game, action, &prices));
        for all in arguments(economy, action, room, budget) {
            let (args, commit_args) =
                all.into_iter().partition(|(name, _)| action.args.contains_key(name));
            let (request, long_run) = (Perform { args, ..Perform::new(name, 1) }, OnceCell::new());
            moves.push(Move {
                name,
                action,
                request,
                commit_args,
                effort,
                prize_sets: prize_sets.clone(),
                can_change,
                long_run,
            });
        }
    }
    moves
}

/// A wait that is a formula may be 0 in some situation, so that is judged there. An automatic
/// action is a move if a command can set it off.
fn may_repeat(economy: &Economy, action: &Action) -> bool {
    action.caller == Caller::Player
        && action
            .auto
            .as_ref()
            .is_none_or(|it| it.is_on_change() || economy.awaited_timer(it).is_some())
        && !action.farmable
        && action.send.is_none()
        && action.limit.is_none()
        && !action.waits().any(|wait| matches!(wait, Formula::Fixed(1..)))
        && action.hold.is_none_or(|hold| hold.settled_by == Caller::Player)
        && (action.take.is_empty() || action.is_refunded())
}

fn reads_the_moment(economy: &Economy, action: &Action) -> bool {
    let mut formulas = action.payout_formulas();
    formulas.extend(action.cost.values().chain(action.waits()));
    formulas.extend(action.payout_stats().filter_map(|stat| economy.own_max(group_of(stat))));
    formulas.extend(action.refill.iter().filter_map(|stat| economy.stats.get(stat)?.cap.as_ref()));
    action.sets().next().is_some() || probe::reads(economy, formulas).the_moment
}

/// Every member for an argument that names one or an instance. For numbers the ends of their ranges, together and
/// one at a time, and the least step up.
fn arguments(economy: &Economy, action: &Action, most: usize, budget: &Budget) -> Vec<Args> {
    let parameters = action.args.iter().chain(&action.commit_args);
    let ranges: Vec<_> =
        parameters.clone().filter(|(_, of)| of.family.is_none() && of.instance.is_none()).collect();
    let lowest: Args =
        ranges.iter().map(|(name, range)| ((*name).clone(), Argument::Number(range.min))).collect();
    let (mut all, mut highest) = (vec![lowest.clone()], lowest.clone());
    for (name, range) in &ranges {
        highest.insert((*name).clone(), Argument::Number(range.max));
        for number in [range.max.min(range.min.max(0) + 1), range.max] {
            all.push(with(&lowest, name, Argument::Number(number)));
        }
    }
    all.push(highest);
    all.dedup();
    for (name, parameter) in parameters {
        let kind = parameter.instance.as_ref().map(|kind| &economy.instances[kind]);
        let members = match parameter.family.as_ref().or(kind.and_then(|kind| kind.of.as_ref())) {
            Some(family) => economy.members(family),
            None if kind.is_some() => vec![String::new()],
            None => continue,
        };
        if budget.spend(members.len().max(all.len()) as u64 / 8).is_none() {
            return Vec::new();
        }
        let each =
            |args| members.iter().map(move |of| with(args, name, Argument::Text(of.clone())));
        all = all.iter().flat_map(each).take(most + 1).collect();
    }
    if all.len() > most {
        budget.leave_out();
        all.truncate(most);
    }
    all
}

fn with(args: &Args, name: &str, argument: Argument) -> Args {
    let mut args = args.clone();
    args.insert(name.into(), argument);
    args
}
