//! The level of an economy's rules, which tells a client whether it can predict them.

use super::{
    Action, Condition, EACH, Economy, Family, Formulas, HoldTerms, InstanceKind, Limit, Loot,
    Member, Parameter, Period, Rate, Regen, Stat, Timer, Window, calendar::WEEKDAYS, whole_group,
};
use crate::formula::{Formula, Operator::*, Source, Term};

/// That of the newest key in use. The types are taken apart, so that the compiler asks about each
/// new field. The first new key after a release raises `RULES_LEVEL`.
#[rustfmt::skip]
pub(super) fn level(economy: &Economy) -> i64 {
    let mut level = 1;
    let mut needs = |since: i64, is_used: bool| if is_used { level = level.max(since) };
    let Economy {
        week_starts, offline_ms, values, periods, windows, timers, stats, families, instances, actions,
        version: _, since_ms: _, level: _, timezone: _, day_starts: _, calendar: _, max_order: _,
        automatic: _, pools: _, counters: _, inherited: _, order: _,
        has_parcels: _,
        // A prediction reads neither of these.
        leaderboards: _, is_named_by_player: _,
    } = economy;
    needs(2, week_starts != WEEKDAYS[0] || *offline_ms > 0 || !values.is_empty());
    let mut formulas: Vec<&Formula> = values.values().collect();

    for Period { every_ms: _, from_ms: _, days: _, starts_ms: _, meta: _ } in periods.values() { needs(3, true) }
    for InstanceKind { of: _, max: _, stats: _, timers: _, was: _, meta: _ } in instances.values() { needs(3, true) }
    for Window { from_ms: _, until_ms: _, repeat: _, meta: _ } in windows.values() { needs(2, true) }
    for Timer { meta: _ } in timers.values() { needs(2, true) }
    for Family { max, members, reset, overflow: _, overflow_written: _, of: _, meta: _ } in families.values() {
        needs(2, true);
        needs(3, reset.is_some());
        formulas.push(max);
        for Member { numbers, position: _, was: _, meta: _ } in members.values() {
            needs(3, numbers.values().any(|it| !matches!(it.terms(), [] | [Term::Number(_)])));
            formulas.extend(numbers.values());
        }
    }
    for stat @ Stat {
        overflow_written, regen, rate, refill, reset, was,
        initial: _, cap: _, max: _, overflow: _, during: _, meta: _,
    } in stats.values() {
        needs(1, matches!(regen, Some(Regen { amount: _, every_ms: _ })));
        needs(2, matches!(rate, Some(Rate { amount: _, per_ms: _, away_ms: _ })));
        needs(2, *overflow_written || refill.as_deref() == Some("month") || reset.is_some() || was.is_some());
        formulas.extend(stat.formulas());
    }
    for action @ Action {
        args, when, limit, on_arrival, hold, ready_after_ms, commit_args, set, loot, rolls, stop,
        start_ms, was, auto, lets, finish, send, product, make: _,
        caller: _, max_quantity: _, requires: _, cooldown_ms: _, cost: _, take: _, reward: _,
        refill: _, free_ms: _, count: _, meta: _, unit_by_unit: _, one_hold: _, steps: _, roll_steps: _,
        farmable: _,
    } in actions.values() {
        needs(1, matches!(hold, Some(HoldTerms { timeout_ms: _, on_timeout: _, settled_by: _, refund: _ })));
        needs(2, *on_arrival || ready_after_ms.is_some() || rolls.is_some() || was.is_some());
        needs(2, !(set.is_empty() && stop.is_empty() && start_ms.is_empty()));
        for Parameter { family: _, instance: _, player: _, min: _, max: _ } in args.values().chain(commit_args.values()) { needs(2, true) }
        for Condition { name: _, formula: _ } in when { needs(2, true) }
        if let Some(Limit { per, each, times: _ }) = limit { needs(2, per == "month" || each.is_some()) }
        let sets_family = |set: &Formulas| set.keys().any(|key| whole_group(key).is_some()) && !args.contains_key(EACH);
        needs(3, auto.is_some() || !(lets.is_empty() && finish.is_empty()) || sets_family(set));
        needs(3, start_ms.values().any(Formula::is_random));
        needs(3, send.is_some() || product.is_some());
        for Loot { name, each, set, start_ms, make: _, weight: _, reward: _, meta: _ } in loot {
            needs(2, name.is_some() || !(each.is_empty() && set.is_empty()));
            needs(3, !start_ms.is_empty() || sets_family(set) && !each.contains_key(EACH));
        }
        formulas.extend(action.formulas());
    }
    for term in formulas.into_iter().flat_map(Formula::terms) {
        match term {
            Term::Number(_)
            | Term::Read(
                Source::Stat | Source::Number | Source::Total | Source::Kinds | Source::Value
                | Source::Argument | Source::Uses | Source::During | Source::Left | Source::Elapsed
                | Source::Day | Source::Week | Source::Month | Source::Age, _)
            | Term::Apply(
                Power | Negate | Multiply | Divide | Remainder | Add | Subtract | Below | AtMost
                | Above | AtLeast | Equal | Unequal | Not | And | Or | Min | Max | Floor | Ceil
                | Round | Abs | Sqrt | Log | If | Pick | Random, _) => needs(2, true),
            Term::Let { .. } | Term::Sum { .. }
            | Term::Read(
                Source::Period | Source::PeriodLeft | Source::PeriodElapsed | Source::Place
                | Source::Let | Source::Rank, _) => needs(3, true),
        }
    }
    level
}
