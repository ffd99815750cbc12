//! Amounts that a key names itself. They apply whole or not at all, and are never cut.

use crate::{
    base::{Amounts, MAX_AMOUNT, entries_under, group_of},
    economy::Economy,
    player::{Cause, Refusal, RefusalCode as Code},
    rules::{
        Draft, gained_at_ms,
        instances::{self, Making},
        undisturbed_until_ms,
    },
};

/// The amounts under the present names of their stats.
pub(super) fn known(draft: &Draft, amounts: &Amounts) -> Result<Amounts, Refusal> {
    let amounts = draft.economy.by_present_name(amounts);
    for stat in amounts.keys() {
        let unknown = || Refusal { stat: Some(stat.clone()), ..Code::UnknownStat.into() };
        draft.economy.has_stat(stat).then_some(()).ok_or_else(unknown)?;
        check_instance(draft, stat, unknown)?;
    }
    Ok(amounts)
}

/// If the name is an instance's or a part of one, the player must own that, and it must be free.
pub(super) fn check_instance(
    draft: &Draft,
    name: &str,
    unknown: impl Fn() -> Refusal,
) -> Result<(), Refusal> {
    if draft.economy.kind_of(name).is_none() {
        return Ok(());
    }
    instances::member_of(draft, name).ok_or_else(unknown)?;
    instances::check_free(draft, name)
}

/// Gains that were paid for elsewhere pass `max`, unless the stat's `overflow` is written.
pub(super) fn check_fit(draft: &Draft, deltas: &Amounts, has_claim: bool) -> Result<(), Refusal> {
    for (stat, delta) in deltas {
        draft.has(stat, delta.saturating_neg(), Code::Insufficient).map_err(|refusal| {
            let gained_ms = gained_at_ms(draft.scope(), stat, refusal.short.unwrap_or(0));
            Refusal {
                ready_at_ms: gained_ms.filter(|ms| *ms < undisturbed_until_ms(draft, stat)),
                ..refusal
            }
        })?;
    }
    let mut copy = draft.copy();
    for (stat, delta) in in_order(draft.economy, deltas) {
        let passes_max =
            has_claim && !draft.economy.is_instance(stat) && draft.economy.overflow(stat).is_none();
        let ceiling = if passes_max { MAX_AMOUNT } else { copy.max(stat) };
        let room = copy.room_under(ceiling, stat).max(0);
        if delta > room {
            return Err(Code::OverMax.short_of(stat, delta, room));
        }
        copy.change(stat, Cause::Adjustment, delta);
    }
    Ok(())
}

pub(super) fn apply(draft: &mut Draft, deltas: &Amounts, cause: Cause) {
    for (stat, delta) in in_order(draft.economy, deltas) {
        draft.change(stat, cause, delta);
    }
    instances::remove_spent(draft);
}

/// A stat comes after those that its `max` reads, and in a family the losses make room first.
pub(super) fn in_order<'a>(economy: &Economy, deltas: &'a Amounts) -> Vec<(&'a str, i64)> {
    let mut ordered: Vec<_> = deltas.iter().map(|(stat, delta)| (&**stat, *delta)).collect();
    ordered.sort_by_key(|(stat, delta)| {
        let (place, member) = economy.giving_order(stat);
        (place, place > 0 && *delta > 0, member)
    });
    ordered
}

pub(super) fn negated(amounts: &Amounts) -> Amounts {
    amounts.iter().map(|(stat, amount)| (stat.clone(), amount.saturating_neg())).collect()
}

/// Each instance and each of its stats must fit after the amounts.
pub(super) fn check_room(draft: &Draft, deltas: &Amounts, makes: &[Making]) -> Result<(), Refusal> {
    if makes.is_empty() {
        return Ok(());
    }
    let room = if draft.detail.claim.is_some() { instances::room_if_paid } else { instances::room };
    let copy = &mut draft.copy();
    apply(copy, deltas, Cause::Adjustment);
    for Making { kind, set, .. } in makes {
        if room(copy, kind) < 1 {
            return Err(Code::OverMax.short_of(kind, 1, 0));
        }
        for (stat, total) in set {
            let max = copy.scope().setting(&copy.economy.instances[kind].stats[stat].max);
            if *total > max {
                return Err(Code::OverMax.short_of(&format!("{kind}.{stat}"), *total, max));
            }
        }
    }
    Ok(())
}

/// What arrives from another player must fit, and so must the instances among it.
pub(super) fn check_arrival(
    draft: &Draft,
    deltas: &Amounts,
    instances: &Amounts,
) -> Result<(), Refusal> {
    check_fit(draft, deltas, false)?;
    for kind in instances.keys().map(|name| group_of(name)) {
        let (coming, room) =
            (entries_under(instances, kind).count() as i64, instances::room(draft, kind));
        if coming > room {
            return Err(Code::OverMax.short_of(kind, coming, room.max(0)));
        }
    }
    Ok(())
}
