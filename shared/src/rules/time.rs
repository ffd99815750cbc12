//! The passing of time, and the step from one economy version to the next.

use std::sync::Arc;

use super::{
    draft::Draft,
    growth::Growth,
    meter::{Meter, UNIT_STEPS},
    rename,
};
use crate::{
    base::NEVER,
    economy::Economy,
    player::{Balance, Cause, Player},
};

/// The player at `to_ms`, or at their own time if that is later. Holds that are due end on the way,
/// and their changes are dropped.
pub(super) fn pass<'e>(
    versions: &'e [Arc<Economy>],
    meter: Meter<'e>,
    mut player: Player,
    to_ms: i64,
) -> Draft<'e> {
    let to_ms = to_ms.max(player.at_ms);
    loop {
        let mut draft = advance(versions, meter, player, to_ms);
        if draft.end_due_hold().is_none() {
            return draft;
        }
        player = draft.into_player();
    }
}

/// Passes time up to `to_ms`, each stretch under the version of its day. It stops early
/// where a hold ends by itself.
pub(super) fn advance<'e>(
    versions: &'e [Arc<Economy>],
    meter: Meter<'e>,
    player: Player,
    to_ms: i64,
) -> Draft<'e> {
    // Whoever passes time has copied these.
    meter.take((player.uses.len() + 2 * player.holds.len()) as i64);
    let to_ms = player.due_ms().map_or(to_ms, |due_ms| due_ms.min(to_ms));
    let next = versions.partition_point(|economy| economy.version <= player.economy);
    let mut draft = Draft::new(versions, meter, &versions[next.saturating_sub(1)], player);
    let mut later = &versions[next..];
    // After a jump of the clock a version may be dated later than one that follows it, and then
    // starts with that one. This takes the versions in runs that each end in their earliest.
    while let Some((last, since_ms)) = earliest(later).filter(|(_, ms)| *ms <= to_ms) {
        accrue(&mut draft, since_ms);
        if draft.player.has_broken_hold() {
            break;
        }
        later[..=last].iter().for_each(|economy| adopt(&mut draft, economy));
        later = &later[last + 1..];
    }
    accrue(&mut draft, to_ms);
    draft.began_ms = draft.player.at_ms;
    draft.seal();
    draft.detail.accrued = draft.changes.len();
    draft
}

/// The position and the time of the first version that none of the others is dated before.
fn earliest(versions: &[Arc<Economy>]) -> Option<(usize, i64)> {
    versions.iter().map(|economy| economy.since_ms).enumerate().min_by_key(|(_, ms)| *ms)
}

/// When a reset will next take from what the player's holds contain.
pub(super) fn next_break_ms(economy: &Economy, player: &Player) -> i64 {
    // The search for the end of a wait asks this at each hold's deadline, so it must be quick.
    if player.holds.is_empty() || economy.stats.values().all(|stat| stat.reset.is_none()) {
        return NEVER;
    }
    let mut held: Vec<&str> = player.held_stats().collect();
    held.dedup();
    let reset_ms = |name: &str| {
        let stat = economy.stats.get(name)?;
        let per = stat.reset.as_ref().filter(|_| player.held(name) > stat.initial)?;
        Some(economy.periods().next_reset_ms(per, player.at_ms))
    };
    held.into_iter().filter_map(reset_ms).min().unwrap_or(NEVER)
}

/// Passes time under one version, but not beyond a reset that breaks a hold.
fn accrue(draft: &mut Draft, to_ms: i64) {
    while !draft.player.has_broken_hold() {
        let (economy, player) = (draft.economy, &draft.player);
        let gain = player.gains.first().filter(|gain| gain.economy <= economy.version);
        let stop_ms = to_ms.min(next_break_ms(economy, player));
        let stop_ms = gain.map_or(stop_ms, |gain| gain.at_ms.min(stop_ms));
        grow(draft, stop_ms);
        draft.join_gains(stop_ms);
        if stop_ms == to_ms {
            return;
        }
    }
}

fn grow(draft: &mut Draft, to_ms: i64) {
    if to_ms <= draft.player.at_ms {
        return;
    }
    for (name, stat) in draft.economy.stats.iter().filter(|(_, stat)| stat.changes_with_time()) {
        let (changes, left) = Growth::new(draft.scope(), name, stat).run(to_ms, draft.meter);
        for (cause, delta) in changes {
            draft.move_total(name, cause, delta, 0);
        }
        if let Some(balance) = draft.player.stats.get_mut(name) {
            (balance.tick_ms, balance.fraction) = (left.tick_ms, left.fraction);
        }
    }
    draft.player.idle_ms += to_ms - draft.player.at_ms;
    draft.player.at_ms = to_ms;
    draft.player.timers.retain(|_, until_ms| *until_ms > to_ms);
}

/// Puts the player under another version, at the player's present instant.
pub(super) fn adopt<'e>(draft: &mut Draft<'e>, economy: &'e Economy) {
    let every_ms =
        |economy: &Economy, stat: &str| Some(economy.stats.get(stat)?.regen.as_ref()?.every_ms);
    draft.meter.take(UNIT_STEPS + economy.stats.len() as i64);
    // A gain is under its own version's name for the stat, so it must not wait past a rename.
    draft.join_gains(i64::MAX);
    draft.player.unpack_stats();
    let (at_ms, previous) = (draft.player.at_ms, draft.economy);
    for (name, balance) in draft.player.stats.iter_mut() {
        // The same fraction of the tick stays earned, whether ticks get longer or shorter.
        balance.tick_ms = balance.tick_ms.and_then(|tick_ms| {
            let renamed = economy.inherited.stats.follow(name, draft.player.economy);
            let earned = i128::from(at_ms - tick_ms) * i128::from(every_ms(economy, renamed)?);
            let earned_ms = earned / i128::from(every_ms(previous, name)?);
            Some(at_ms - i64::try_from(earned_ms).ok()?)
        });
    }
    draft.seal();
    rename::up_to(draft, economy);
    draft.economy = economy;
    draft.player.economy = economy.version;
    let is_reset = |per| economy.periods().resets_at_publication(per, &previous.periods());
    for (name, stat) in &economy.stats {
        if !draft.player.stats.contains_key(name) {
            draft.player.stats.insert(name.clone(), Balance::default());
            draft.change(name, Cause::Initial, stat.initial);
        } else if stat.reset.as_ref().is_some_and(is_reset) {
            draft.fix_total(name, Cause::Reset, stat.initial, 0);
        }
    }
    draft.start_ticks();
}
