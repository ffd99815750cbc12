//! A reward with a `max` beside one without, which is not bought. Such an action passes while any of
//! its rewards fits, so that `max` never stops it.

use std::collections::BTreeSet;

use statledger_shared::{Action, Formula};

use crate::game::{Game, group_of};

pub fn warnings(game: &Game) -> impl Iterator<Item = String> {
    let economy = game.economy();
    // One warning mends a stat for all actions.
    let mut warned = BTreeSet::new();
    let may_cut = move |action: &Action| {
        action.hold.is_none()
            && action.send.is_none()
            && action.product.is_none()
            && action.auto.is_none()
            && action.take.is_empty()
            && !action.cost.keys().any(|stat| economy.is_currency(stat))
    };
    game.actions().filter(move |(_, action)| may_cut(action)).flat_map(move |(name, action)| {
        let given = action.reward.iter().filter(|(_, amount)| **amount != Formula::Fixed(0));
        let (capped, uncapped): (Vec<_>, Vec<_>) =
            given.map(|(stat, _)| stat).partition(|stat| economy.own_max(group_of(stat)).is_some());
        let Some(other) = uncapped.first().map(|stat| group_of(stat)) else { return Vec::new() };
        let warning = |stat| {
            format!(
                "the action `{name}` gives `{stat}`, which has a `max`, beside `{other}`, which has \
                 none, so it still passes when `{stat}` is full and that part is lost: give \
                 `{stat}` `overflow = \"refuse\"`, or `overflow = \"cut\"` if this is meant"
            )
        };
        let is_open = |stat: &&String| economy.bound(stat).is_some_and(|(_, chosen)| chosen.is_none());
        let open = capped.into_iter().filter(is_open).map(|stat| group_of(stat));
        open.filter(|stat| warned.insert(*stat)).map(warning).collect()
    })
}
