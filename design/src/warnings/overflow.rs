//! A reward with a `max` beside one without. An action passes while any of its rewards fits, so that
//! `max` never stops it.

use std::collections::BTreeSet;

use statledger_shared::Formula;

use crate::game::{Game, group_of};

pub fn warnings(game: &Game) -> impl Iterator<Item = String> {
    let economy = game.economy();
    // One warning mends a stat for all actions, and one whose `overflow` is written needs none.
    let mut settled: BTreeSet<_> = economy.chosen_overflows.iter().map(String::as_str).collect();
    // A hold's commit is cut whatever `overflow` says.
    game.actions().filter(|(_, action)| action.hold.is_none()).flat_map(move |(name, action)| {
        let given = action.reward.iter().filter(|(_, amount)| **amount != Formula::Fixed(0));
        let (capped, uncapped): (Vec<_>, Vec<_>) =
            given.map(|(stat, _)| group_of(stat)).partition(|stat| economy.own_max(stat).is_some());
        let Some(other) = uncapped.first() else { return Vec::new() };
        let warning = |stat| {
            format!(
                "the action `{name}` gives `{stat}`, which has a `max`, beside `{other}`, which has \
                 none, so it still passes when `{stat}` is full and that part is lost: give \
                 `{stat}` `overflow = \"refuse\"`, or `overflow = \"cut\"` if this is meant"
            )
        };
        capped.into_iter().filter(|stat| settled.insert(stat)).map(warning).collect()
    })
}
