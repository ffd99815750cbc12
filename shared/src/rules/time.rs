//! The passing of time, and the step from one economy version to the next.

use std::{mem, sync::Arc};

use super::{
    agenda::Agenda, auto, draft::Draft, growth::Growth, instance_versions, instances, rename,
    setup::Setup,
};
use crate::{
    base::{group_of, split_instance},
    economy::{Economy, OnTimeout},
    formula::UNIT_STEPS,
    player::{Balance, Cause, Detail, End, Kind, Player, add_while_away},
};

/// The player at `to_ms`, or at their own time if that is later. Holds that are due end on the way,
/// and the changes up to each are dropped.
pub(super) fn pass<'e>(setup: Setup<'e>, mut player: Player, to_ms: i64) -> Draft<'e> {
    let to_ms = to_ms.max(player.at_ms);
    loop {
        let mut draft = advance(setup, player, to_ms);
        if end_due_hold(&mut draft).is_none() {
            return draft;
        }
        player = draft.into_player();
    }
}

/// Ends one hold that is broken or has reached its deadline, and runs what that sets off.
pub(super) fn end_due_hold(draft: &mut Draft) -> Option<Kind> {
    let (holds, at_ms) = (&draft.player.holds, draft.player.at_ms);
    let position = holds.iter().position(|it| it.broken.is_some() || it.expires_at_ms <= at_ms)?;
    let (end, kind) = match (holds[position].broken, holds[position].terms.on_timeout) {
        (Some(_), _) if holds[position].parcel.is_some() => (End::Release, Kind::Release),
        (Some(end), _) => (end, end.kind()),
        (None, OnTimeout::Release) => (End::Release, Kind::Timeout),
        (None, OnTimeout::Forfeit) => (End::Forfeit, Kind::Timeout),
    };
    draft.close_hold(position, end);
    instances::remove_spent(draft);
    auto::set_off(draft);
    Some(kind)
}

/// Passes time up to `to_ms`, each stretch under the version of its day. It stops early
/// where a hold ends by itself.
pub(super) fn advance<'e>(setup: Setup<'e>, player: Player, to_ms: i64) -> Draft<'e> {
    let Setup { versions, meter, .. } = setup;
    // Whoever passes time has copied these.
    meter.take((player.uses.len() + 2 * player.holds.len()) as i64);
    let to_ms = player.due_ms().map_or(to_ms, |due_ms| due_ms.min(to_ms));
    let next = versions.partition_point(|economy| economy.version <= player.economy);
    let mut draft = Draft::new(setup, &versions[next.saturating_sub(1)], player);
    let mut later = &versions[next..];
    // After a jump of the clock a version may be dated later than one that follows it, and then
    // starts with that one. This takes the versions in runs that each end in their earliest.
    while let Some((last, since_ms)) = earliest(later).filter(|(_, ms)| *ms <= to_ms) {
        accrue(&mut draft, since_ms);
        if draft.player.has_broken_hold() {
            break;
        }
        later[..=last].iter().for_each(|economy| adopt(&mut draft, economy));
        let agenda = start_agenda(&mut draft);
        auto::settle(&mut draft, &agenda);
        later = &later[last + 1..];
    }
    accrue(&mut draft, to_ms);
    draft.began_ms = draft.player.at_ms;
    if draft.end_tally() {
        note_absence(&mut draft);
    }
    draft.detail.accrued = draft.changes.len();
    draft
}

fn start_agenda<'e>(draft: &mut Draft<'e>) -> Agenda<'e> {
    let agenda = Agenda::of(draft);
    if !agenda.entries.is_empty() {
        draft.start_tally();
    }
    agenda
}

/// Adds what time has done to the sums of the player's absence.
fn note_absence(draft: &mut Draft) {
    // What a receipt says of timers is the command's doing, and its reversal undoes that.
    draft.detail = mem::take(&mut draft.detail).with_command(Detail::default());
    let (away, Detail { ran, auto_won, .. }) = (&mut draft.player.automatic.away, &draft.detail);
    for (sums, more) in [(&mut away.ran, ran), (&mut away.won, auto_won)] {
        more.iter().for_each(|(name, times)| add_while_away(sums, name, *times));
    }
    for change in &draft.changes {
        if !matches!(change.cause, Cause::Initial | Cause::Rename | Cause::Hold | Cause::Release) {
            match draft.economy.kind_of(&change.stat).map(|_| split_instance(&change.stat)) {
                None => add_while_away(&mut away.changes, &change.stat, change.delta),
                Some((kind, _, "")) => add_while_away(&mut away.changes, kind, change.delta),
                Some(_) => {}
            }
        }
    }
}

/// The position and the time of the first version that none of the others is dated before.
fn earliest(versions: &[Arc<Economy>]) -> Option<(usize, i64)> {
    versions.iter().map(|economy| economy.since_ms).enumerate().min_by_key(|(_, ms)| *ms)
}

/// Passes time under one version, but not beyond an instant that breaks a hold.
fn accrue(draft: &mut Draft, to_ms: i64) {
    let mut agenda = start_agenda(draft);
    while !draft.player.has_broken_hold() {
        let (economy, player, run_ms) = (draft.economy, &draft.player, agenda.next_ms(draft));
        let gain = player.gains.first().filter(|gain| gain.economy <= economy.version);
        let stop_ms = to_ms.min(player.next_break_ms(economy)).min(run_ms);
        let stop_ms = gain.map_or(stop_ms, |gain| gain.at_ms.min(stop_ms));
        grow(draft, stop_ms);
        if stop_ms == run_ms {
            auto::run_due(draft, &agenda);
        }
        if draft.join_gains(stop_ms) {
            auto::settle(draft, &agenda);
        }
        if stop_ms == to_ms {
            return;
        }
    }
}

fn grow(draft: &mut Draft, to_ms: i64) {
    if to_ms <= draft.player.at_ms {
        return;
    }
    let economy = draft.economy;
    for (name, stat) in economy.stats.iter().filter(|(_, stat)| stat.changes_with_time()) {
        let (changes, left) = Growth::new(draft.scope(), name, stat).run(to_ms, draft.setup.meter);
        for (cause, delta) in changes {
            draft.move_total(name, cause, delta, 0);
        }
        if let Some(balance) = draft.player.stats.get_mut(name) {
            (balance.tick_ms, balance.fraction) = (left.tick_ms, left.fraction);
        }
    }
    for (name, family) in &economy.families {
        let reset_ms = |per: &String| economy.periods().next_reset_ms(per, draft.player.at_ms);
        if family.reset.as_ref().is_some_and(|per| reset_ms(per) <= to_ms) {
            draft.reset_family(name);
        }
    }
    draft.player.idle_ms += to_ms - draft.player.at_ms;
    draft.player.at_ms = to_ms;
    let mut ended = Vec::new();
    draft.player.timers.retain(|timer, until_ms| {
        ended.extend((*until_ms <= to_ms).then(|| (timer.clone(), *until_ms)));
        *until_ms > to_ms
    });
    for (timer, until_ms) in ended {
        draft.run_out(&timer, until_ms);
    }
}

/// Puts the player under another version, at the player's present instant.
pub(super) fn adopt<'e>(draft: &mut Draft<'e>, economy: &'e Economy) {
    let every_ms =
        |economy: &Economy, stat: &str| Some(economy.stats.get(stat)?.regen.as_ref()?.every_ms);
    draft.setup.meter.take(UNIT_STEPS + economy.stats.len() as i64);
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
    let is_reset = |per: &String| economy.periods().resets_at_publication(per, &previous.periods());
    for (name, stat) in &economy.stats {
        if !draft.player.stats.contains_key(name) {
            draft.player.stats.insert(name.clone(), Balance::default());
            draft.change(name, Cause::Initial, stat.initial);
        } else if stat.reset.as_ref().is_some_and(is_reset) {
            draft.fix_total(name, Cause::Reset, stat.initial, 0);
        }
    }
    for (name, family) in &economy.families {
        if family.reset.as_ref().is_some_and(is_reset) {
            draft.reset_family(name);
        }
    }
    if cfg!(feature = "decide") {
        instance_versions::adopt(draft, previous);
    }
    let sends = |action: &str| economy.actions.get(action).is_some_and(|it| it.send.is_some());
    for hold in draft.player.holds.iter_mut().filter(|it| it.parcel.is_some() && !sends(&it.action))
    {
        Arc::make_mut(hold).broken = Some(End::Release);
    }
    let waits_for_timer = |name: &String| {
        let auto = economy.actions.get(group_of(name)).and_then(|action| action.auto.as_ref());
        auto.is_some_and(|auto| economy.awaited_timer(auto).is_some())
    };
    draft.player.automatic.due.retain(|name, _| waits_for_timer(name));
    draft.start_ticks();
}
