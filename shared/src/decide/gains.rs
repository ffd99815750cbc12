//! A key's command that leaves the player's time where it was.
//!
//! A grant often arrives while its player is offline. If it moved their time to the present, all
//! that they had played before it would be judged at that one instant.

use super::dice::has_rolled;
use crate::{
    base::MAX_AMOUNT,
    player::{Detail, Gain, Player},
    rules::{Draft, Rules, set_off},
};

/// The most gains that wait beside one player.
const MAX_GAINS: usize = 256;

/// The same command with the player left at their own time, if that can be done. `done` ran in
/// the present, and either was refused or only added amounts.
pub(super) fn leave_time<'e>(rules: Rules<'e>, before: &Player, done: &Draft) -> Option<Draft<'e>> {
    let (at_ms, economy) = (done.player.at_ms, done.economy);
    if economy.offline_ms == 0 || before.at_ms >= at_ms {
        return None;
    }
    let added = &done.changes[done.detail.accrued..];
    // What was played before may have destroyed the instance, or have left it no room.
    if added.iter().any(|change| economy.kind_of(&change.stat).is_some()) {
        return None;
    }
    // Such a receipt would tell of a roll that is not stored, and the player could get ahead of it.
    let is_cut = done.detail.refusal.is_some() || added.iter().any(|change| change.lost > 0);
    if is_cut && has_rolled(before, done) {
        return None;
    }
    let is_full = |player: &Player| player.gains.len() + added.len() > MAX_GAINS;
    // To make room, time passes as far as no command can be placed before.
    let until_ms = if is_full(before) { rules.earliest_ms(before, at_ms) } else { before.at_ms };
    let mut draft = rules.advance(before, until_ms);
    if is_full(&draft.player) {
        return None;
    }
    for change in added {
        let (stat, amount) = (change.stat.clone(), change.delta);
        let balance = draft.player.balance(&stat) + amount;
        // A reset before the gain must not take the balance out of its range either.
        let initial = economy.stats.get(&stat).map_or(0, |stat| stat.initial);
        if balance + draft.player.held(&stat) + initial > MAX_AMOUNT {
            return None;
        }
        draft.list(&stat, change.cause, amount, change.lost, balance);
        if amount > 0 {
            draft.player.gains.push(Gain { at_ms, economy: economy.version, stat, amount });
        }
    }
    // The room that a gain takes may hold back growth for which an earlier `max` had no more.
    let is_alike = added.is_empty() || {
        let later = rules.draft(draft.player.clone(), at_ms).player;
        let mut at_once = done.copy();
        set_off(&mut at_once);
        added.iter().all(|change| later.total(&change.stat) == at_once.player.total(&change.stat))
    };
    let command = Detail { accrued_until_ms: Some(draft.player.at_ms), ..done.detail.clone() };
    draft.detail = std::mem::take(&mut draft.detail).with_command(command);
    is_alike.then_some(draft)
}
