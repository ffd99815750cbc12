//! A command of a key or of another player that leaves the player's time where it was.
//!
//! A grant or a sale often comes while its player is offline. If it moved their time to the present, all
//! that they had played before it would be judged at that one instant.

use uuid::Uuid;

use super::dice::has_rolled;
use crate::{
    base::{MAX_AMOUNT, group_of, instance_in},
    player::{Cause, Change, Detail, End, Gain, Player},
    rules::{Draft, Rules, instances, set_off},
};

/// The most gains that wait beside one player.
const MAX_GAINS: usize = 256;

/// The same command with the player left at their own time, if that can be done. `done` ran in
/// the present, and was refused, only added amounts or ended a parcel.
pub(super) fn leave_time<'e>(rules: Rules<'e>, before: &Player, done: &Draft) -> Option<Draft<'e>> {
    let (at_ms, economy) = (done.player.at_ms, done.economy);
    if economy.offline_ms == 0 || before.at_ms >= at_ms {
        return None;
    }
    let ended = before.holds.iter().find(|hold| Some(hold.id) == done.detail.parcel);
    let ended = ended.filter(|_| done.detail.refusal.is_none());
    let of_parcel = |change: &&Change| {
        ended.is_some()
            && (change.cause == Cause::Release
                || done.detail.spent.contains_key(instance_in(&change.stat)) && change.delta < 0)
    };
    let added: Vec<_> =
        done.changes[done.detail.accrued..].iter().filter(|it| !of_parcel(it)).collect();
    if ended.is_some() && !is_plain_sale(done, &added) {
        return None;
    }
    // What was played before may have destroyed the instance, or have left it no room.
    if added.iter().any(|change| economy.kind_of(&change.stat).is_some()) {
        return None;
    }
    // Such a receipt would tell of a roll that is not stored, and the player could get ahead of it.
    let is_cut = done.detail.refusal.is_some() || added.iter().any(|change| change.lost > 0);
    if is_cut && has_rolled(before, done) {
        return None;
    }
    let is_full =
        |player: &Player| player.gains.len() + added.len() + done.detail.spent.len() > MAX_GAINS;
    // To make room, time passes as far as no command can be placed before.
    let until_ms = if is_full(before) { rules.earliest_ms(before, at_ms) } else { before.at_ms };
    let mut draft = rules.advance(before, until_ms);
    if is_full(&draft.player) {
        return None;
    }
    if let Some(hold) = ended {
        end_parcel(&mut draft, hold.id, done)?;
    }
    for change in &added {
        let (stat, amount) = (change.stat.clone(), change.delta);
        let balance = draft.player.balance(&stat) + amount;
        // A reset before the gain must not take the balance out of its range either.
        let initial = economy.stats.get(&stat).map_or(0, |stat| stat.initial);
        if balance + draft.player.held(&stat) + initial > MAX_AMOUNT {
            return None;
        }
        draft.list(&stat, change.cause, amount, change.lost, balance);
        if amount > 0 {
            draft.player.gains.push(Gain {
                at_ms,
                economy: economy.version,
                stat,
                amount,
                sold: 0,
            });
        }
    }
    // The room that a gain takes may hold back growth for which an earlier `max` had no more.
    let is_alike = added.is_empty() || ended.is_some() || {
        let later = rules.draft(draft.player.clone(), at_ms).player;
        let mut at_once = done.copy();
        set_off(&mut at_once);
        added.iter().all(|change| later.total(&change.stat) == at_once.player.total(&change.stat))
    };
    let command = Detail {
        spent: draft.detail.spent.clone(),
        accrued_until_ms: Some(draft.player.at_ms),
        ..done.detail.clone()
    };
    draft.detail = std::mem::take(&mut draft.detail).with_command(command);
    is_alike.then_some(draft)
}

/// Whether all that a parcel's payout did can wait beside its sender.
fn is_plain_sale(done: &Draft, added: &[&Change]) -> bool {
    let Detail { timer_ms, free_ms, stopped, finished, .. } = &done.detail;
    let is_gain = |it: &&Change| matches!(it.cause, Cause::Parcel | Cause::Reward | Cause::Loot);
    added.iter().all(is_gain)
        && timer_ms.is_empty()
        && free_ms.is_empty()
        && stopped.is_empty()
        && finished.is_empty()
}

/// Ends the parcel at its sender's own time, in the way that `done` has in the present.
fn end_parcel(draft: &mut Draft, id: Uuid, done: &Draft) -> Option<()> {
    let position = draft.player.holds.iter().position(|hold| hold.id == id)?;
    let is_released = done.detail.spent.is_empty() && !done.detail.pools.is_empty()
        || done.changes[done.detail.accrued..].iter().any(|it| it.cause == Cause::Release);
    draft.close_hold(position, if is_released { End::Release } else { End::Commit });
    instances::remove_spent(draft);
    draft.player.automatic.is_unsettled |= draft.economy.has_automatic_actions();
    for (stat, &sold) in &done.detail.spent {
        let stat = if done.economy.is_instance(stat) { group_of(stat) } else { stat }.into();
        draft.player.gains.push(Gain {
            at_ms: done.player.at_ms,
            economy: done.economy.version,
            stat,
            amount: 0,
            sold,
        });
    }
    Some(())
}
