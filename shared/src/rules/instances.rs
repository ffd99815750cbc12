//! How instances come to a player and leave. What happens to their stats and timers in between is
//! what happens to any.

use std::{mem, sync::Arc};

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{
    draft::Draft,
    scope::{Scope, Valued},
};
use crate::{
    base::{
        Amounts, BTreeMap, dotted, entries_under, fill, instance_in, split_instance, split_member,
    },
    economy::{MAX_INSTANCES, Make},
    formula::Dice,
    player::{
        Cause, Made, Refusal, RefusalCode as Code, Removed, all_marks_of, count_instances,
        find_instance, mark_of, read_mark,
    },
};

/// 22 of these hold 128 bits, which is too many for anyone to find two commands with the same id.
const ID_DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const ID_LENGTH: usize = 22;

/// A `make` whose formulas are read, under the present names.
#[derive(Clone)]
pub(crate) struct Making {
    pub kind: String,
    pub of: String,
    pub set: Amounts,
    pub start_ms: Amounts,
}

/// A formula without a value is left out, and named in `complete`.
pub(super) fn read(
    scope: &Scope,
    makes: &BTreeMap<String, Make>,
    dice: Dice,
    complete: &mut Valued<()>,
) -> Vec<Making> {
    let (economy, inputs, mut all) = (scope.economy, scope.inputs, Vec::new());
    for (kind, Make { of, set, start_ms }) in makes {
        let family = inputs.written.instances.get(kind).and_then(|kind| kind.of.as_deref());
        let member = dotted(family.unwrap_or_default(), &fill(of, inputs.args));
        let of = split_member(&inputs.stat(economy, &member)).unwrap_or_default().1.into();
        let present = inputs.stat(economy, &dotted(kind, "-")).into_owned();
        let mut making = Making {
            kind: split_instance(&present).0.into(),
            of,
            set: Amounts::new(),
            start_ms: Amounts::new(),
        };
        for (stat, total) in set {
            let name = dotted(&dotted(kind, "-"), stat);
            match scope.draw(total, dice) {
                Some(total) => {
                    _ = making
                        .set
                        .insert(split_instance(&inputs.stat(economy, &name)).2.into(), total)
                }
                None => *complete = Err(total.named("make.set", stat)),
            }
        }
        for (timer, time) in start_ms {
            match scope.draw_ms(time, dice) {
                Some(ms) => _ = making.start_ms.insert(timer.clone(), ms),
                None => *complete = Err(time.named("make.start", timer)),
            }
        }
        all.push(making);
    }
    all
}

/// How many more of a kind fit, beside those that open holds can make. It may be negative.
pub(crate) fn room(draft: &Draft, kind: &str) -> i64 {
    let max = draft.economy.instances.get(kind).map_or(0, |kind| draft.scope().setting(&kind.max));
    room_if_paid(draft, kind) - (MAX_INSTANCES - max).max(0)
}

/// The same for instances that were paid for elsewhere, and so pass `max`.
pub(crate) fn room_if_paid(draft: &Draft, kind: &str) -> i64 {
    let owned = count_instances(&draft.player.inventory, draft.economy, kind, i64::MAX);
    MAX_INSTANCES - owned - draft.player.owed(kind)
}

/// The caller has seen to the room.
pub(crate) fn make(draft: &mut Draft, Making { kind, of, set, start_ms }: &Making, cause: Cause) {
    let name = dotted(kind, &next_id(draft, cause));
    add(draft, &name, of, None, cause);
    let economy = draft.economy;
    for (stat, keys) in economy.instances.get(kind).into_iter().flat_map(|kind| &kind.stats) {
        let (total, cause) =
            set.get(stat).map_or((keys.initial, Cause::Initial), |it| (*it, Cause::Set));
        draft.credit(&dotted(&name, stat), cause, total);
    }
    start_ms.iter().for_each(|(timer, ms)| draft.start_timer(&dotted(&name, timer), *ms));
}

/// The same in a prediction as on the server. So what loot makes, which no client foresees, is counted
/// apart from what a command and a run are sure to make.
fn next_id(draft: &mut Draft, cause: Cause) -> String {
    let is_run = draft.tally.as_ref().is_some_and(|tally| tally.is_run);
    let mut by_loot = draft.player.last_instance;
    let mut number = match &mut draft.maker {
        None => by_loot as u128,
        Some((command, made)) => {
            let (source, command, count) = match cause {
                Cause::Loot => (0, Uuid::nil(), &mut by_loot),
                _ if is_run => (1, Uuid::nil(), &mut draft.player.automatic.made),
                _ => (2, *command, made),
            };
            *count += 1;
            let hash = Sha256::new().chain_update(draft.setup.salt).chain_update([source]);
            let hash = hash.chain_update(command).chain_update(count.to_be_bytes()).finalize();
            u128::from_be_bytes(std::array::from_fn(|index| hash[index]))
        }
    };
    let digit = |_| {
        let digit = ID_DIGITS[(number % 62) as usize];
        number /= 62;
        char::from(digit)
    };
    (0..ID_LENGTH).map(digit).collect()
}

/// Without a number it is the player's newest.
fn add(draft: &mut Draft, name: &str, of: &str, number: Option<i64>, cause: Cause) {
    assert_eq!(draft.player.total(name), 0, "an instance would exist twice");
    draft.player.last_instance += i64::from(number.is_none());
    draft
        .player
        .inventory
        .set_member(&mark_of(name, of), number.unwrap_or(draft.player.last_instance));
    draft.change(name, cause, 1);
    let (kind, id, _) = split_instance(name);
    let of = Some(of.into()).filter(|of: &String| !of.is_empty());
    draft.detail.made.push(Made { id: id.into(), instance: kind.into(), of });
}

/// Brings an instance back, or over from another player. `stats` has the full name of each.
#[cfg(feature = "decide")]
pub(crate) fn restore(draft: &mut Draft, removed: &Removed, stats: &Amounts, cause: Cause) {
    let name = dotted(&removed.instance, &removed.id);
    let number = (cause == Cause::Reversal).then_some(removed.number);
    add(draft, &name, removed.of.as_deref().unwrap_or_default(), number, cause);
    stats.iter().for_each(|(stat, amount)| draft.change(stat, cause, *amount));
    removed.timer_ms.iter().for_each(|(timer, ms)| draft.start_timer(&dotted(&name, timer), *ms));
}

/// The totals of an instance's stats that are not 0, also of hidden ones, under their full names.
pub(crate) fn stats_of(draft: &Draft, name: &str) -> Amounts {
    let held = draft.player.held_stats().filter(|stat| instance_in(stat) == name && *stat != name);
    let names = draft.player.inventory.under(name).map(|(stat, _)| stat).chain(held);
    names.map(|stat| (stat.into(), draft.player.total(stat))).collect()
}

/// Takes away all that is left of the instances that were spent. That waits until the whole price is
/// paid, since it may have one of their stats too.
pub(crate) fn remove_spent(draft: &mut Draft) {
    for (name, cause) in mem::take(&mut draft.spent_instances) {
        let mark =
            read_mark(&draft.player.inventory, &name).filter(|_| draft.player.total(&name) == 0);
        let Some((of, number)) = mark else { continue };
        for (stat, total) in stats_of(draft, &name) {
            draft.move_total(&stat, cause, -total, 0);
        }
        for mark in all_marks_of(&draft.player.inventory, &name, &of) {
            draft.player.inventory.set_member(&mark, 0);
        }
        let ((kind, id, _), end) = (split_instance(&name), draft.end_of_broken_hold());
        for hold in draft.player.holds.iter_mut().filter(|hold| hold.names(id)) {
            Arc::make_mut(hold).broken = Some(end);
        }
        let (id, instance, of) = (id.into(), kind.into(), Some(of).filter(|of| !of.is_empty()));
        let timer_ms = take_timers(draft, &name);
        list_removed(draft, Removed { id, instance, of, number, timer_ms });
    }
}

fn take_timers(draft: &mut Draft, name: &str) -> Amounts {
    let (economy, player, mut left_ms) = (draft.economy, &mut draft.player, Amounts::new());
    let (kind, id, _) = split_instance(name);
    for (action, _, auto) in economy.automatic_actions() {
        if let Some((awaited_kind, _, timer)) =
            economy.awaited_timer(auto).map(|it| split_instance(it))
            && awaited_kind == kind
            && player.automatic.due.remove(&dotted(action, id)).is_some()
        {
            left_ms.insert(timer.into(), 0);
        }
    }
    for (timer, until_ms) in entries_under(&player.timers, name) {
        left_ms.insert(split_instance(timer).2.into(), until_ms - player.at_ms);
    }
    player.timers.retain(|timer, _| instance_in(timer) != name);
    player.automatic.used_time.retain(|timer, _| instance_in(timer) != name);
    for timers in [&mut draft.detail.timer_ms, &mut draft.detail.timer_until_ms] {
        timers.retain(|timer, _| instance_in(timer) != name);
    }
    left_ms
}

/// One that runs have both made and destroyed is not listed at all.
fn list_removed(draft: &mut Draft, removed: Removed) {
    let first = draft.tally.as_ref().map_or(draft.detail.made.len(), |tally| tally.made_before);
    match draft.detail.made[first..].iter().position(|made| made.id == removed.id) {
        Some(position) => _ = draft.detail.made.remove(first + position),
        None => draft.detail.removed.push(removed),
    }
}

/// Gives the member of the instance that a name is, or is a part of. `None` unless the player owns it.
pub(crate) fn member_of(draft: &Draft, name: &str) -> Option<String> {
    Some(find_instance(&draft.player.inventory, draft.economy, instance_in(name))?.0)
}

/// No command may name an instance that is busy.
pub(crate) fn check_free(draft: &Draft, name: &str) -> Result<(), Refusal> {
    match draft.player.is_busy(split_instance(name).1) {
        true => Err(Refusal { stat: Some(instance_in(name).into()), ..Code::InstanceBusy.into() }),
        false => Ok(()),
    }
}
