//! Parcels that one person can farm with new accounts, which cost nothing to make.

use statledger_shared::{Action, Draft, Economy, Formula, SendTerms, rules::probe};

use crate::game::{Game, SOME_MONDAY_MS, group_of};

pub fn warnings(game: &Game) -> impl Iterator<Item = String> {
    let (economy, new_player) = (game.economy(), game.rules().create(SOME_MONDAY_MS));
    let sending =
        game.actions().filter_map(|(name, action)| Some((name, action, action.send.as_ref()?)));
    sending.flat_map(move |(name, action, send)| {
        let unlimited = send.extra.keys().next().filter(|_| send.limit.is_none()).map(|stat| {
            format!(
                "the action `{name}` sends `{stat}` as an `extra` that a player can accept without \
                end, from new accounts of their own: give its `send` a `limit`"
            )
        });
        let sent = starting_goods(&new_player, send.contents.keys())
            .filter(|_| is_open_to_senders(economy, &new_player, action))
            .map(|stat| {
                format!(
                    "the action `{name}` lets a new player send the `{stat}` that they start with, so \
                    new accounts are a source of it: add a `when` or a `requires` that takes some play"
                )
            });
        let paid = starting_goods(&new_player, send.price.keys())
            .filter(|_| is_open_to_recipients(economy, send))
            .map(|stat| {
                format!(
                    "the action `{name}` lets a new player pay with the `{stat}` that they start with, \
                    so new accounts are a source of it: give its `send` a `when` that takes some play"
                )
            });
        [unlimited, sent, paid].into_iter().flatten()
    })
}

fn starting_goods<'a>(
    new_player: &Draft,
    mut stats: impl Iterator<Item = &'a String>,
) -> Option<&'a str> {
    let has = |stat: &&String| new_player.player().total(stat) > 0;
    stats.find(has).map(|stat| group_of(stat))
}

/// A condition that reads the player or the time is taken to keep new players out.
fn is_open_to_senders(economy: &Economy, new_player: &Draft, action: &Action) -> bool {
    let is_met = |(stat, need): (&String, &Formula)| matches!(need, Formula::Fixed(need) if new_player.player().total(stat) >= *need);
    action.is_for_players()
        && action.requires.iter().all(is_met)
        && !probe::reads(economy, action.when.iter().map(|it| &it.formula)).the_moment
}

fn is_open_to_recipients(economy: &Economy, send: &SendTerms) -> bool {
    !probe::reads(economy, send.when.iter().map(|it| &it.formula)).the_moment
}
