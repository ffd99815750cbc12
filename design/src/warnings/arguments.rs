//! A reward that goes by a number which the player sends. A cheat sends the best one each time.

use std::collections::BTreeSet;

use statledger_shared::{Action, Caller, Economy};

use crate::game::{Game, group_of};

pub fn warnings(game: &Game) -> impl Iterator<Item = String> {
    let costs = game.actions().flat_map(|(_, action)| action.cost.keys());
    let spendable: BTreeSet<_> = costs.map(|stat| group_of(stat)).collect();
    game.actions().filter_map(move |(name, action)| {
        let (argument, advice) = trusted(game.economy(), action, &spendable)?;
        Some(format!(
            "the action `{name}` trusts the argument `{argument}` for its reward, and a player can \
             send any number in its range: {advice}"
        ))
    })
}

fn trusted<'a>(
    economy: &'a Economy,
    action: &'a Action,
    spendable: &BTreeSet<&str>,
) -> Option<(&'a str, &'static str)> {
    let prizes = action.loot.iter();
    // Setting a stat that buys nothing is a choice, such as a job or a colour, and no reward.
    let sets = prizes.clone().flat_map(|entry| &entry.set).chain(&action.set);
    let sets = sets.filter(|(stat, _)| spendable.contains(group_of(stat))).map(|(_, total)| total);
    let loot = prizes.flat_map(|entry| entry.reward.values().chain([&entry.weight]));
    let rewards = action.reward.values().chain(action.free_ms.values());
    let paid_by = economy.reads(rewards.chain(loot).chain(&action.rolls).chain(sets)).arguments;

    // An argument is not trusted if it is paid for, or is held against what the player has.
    let mut checked = economy.reads(action.cost.values().chain(action.requires.values())).arguments;
    let conditions = action.when.iter().map(|condition| economy.reads([&condition.formula]));
    checked.extend(conditions.filter(|reads| reads.the_moment).flat_map(|reads| reads.arguments));

    let settler = action.hold.map(|hold| hold.settled_by);
    let senders = [
        (
            &action.args,
            Some(action.caller),
            "let your backend send it, with `caller = \"server\"`, or charge for it in `cost`",
        ),
        (&action.commit_args, settler, "let your backend send it, with `settled_by = \"server\"`"),
    ];
    let mut by_players = senders.into_iter().filter(|(_, by, _)| *by == Some(Caller::Player));
    by_players.find_map(|(parameters, _, advice)| {
        let ranges = parameters.iter().filter(|(_, range)| range.min < range.max);
        let mut names = ranges.map(|(name, _)| name.as_str());
        Some((names.find(|name| paid_by.contains(name) && !checked.contains(name))?, advice))
    })
}
