//! A draft's stats, values, timers, windows, periods and holds, as players and operators see them.

use serde_json::Number;

use super::{
    agenda::{first_run_ms, undisturbed_until_ms},
    call::Perform,
    draft::Draft,
    growth::Growth,
};
use crate::{
    base::{Args, Argument, MAX_AMOUNT, NEVER, bound_instances, id_entry},
    economy::{Economy, Stat, TimerKind},
    formula::number::shown,
    player::{Hold, HoldView, PeriodView, StatView, TimerView, WindowView},
};

/// One for each of the economy's stats, in their order.
pub fn stats(draft: &Draft) -> impl Iterator<Item = (String, StatView)> {
    draft.economy.stats.iter().map(|(name, stat)| (name.clone(), stat_view(draft, name, stat)))
}

fn stat_view(draft: &Draft, name: &str, stat: &Stat) -> StatView {
    let mut view = StatView {
        amount: draft.player.amount(name),
        held: draft.player.held(name),
        cap: draft.cap(name),
        max: stat.max.is_written().then(|| draft.max(name)),
        rate_per_s: None,
        next_at_ms: None,
        full_at_ms: None,
        free_until_ms: draft.player.timer_end_ms(TimerKind::Free, name),
    };
    if stat.grows() {
        let growth = Growth::new(draft.scope(), name, stat);
        view.rate_per_s = stat.rate.as_ref().and_then(|rate| {
            let amount = draft.scope().number(&rate.amount).filter(|_| growth.rate_runs());
            let amount = amount.unwrap_or(0.0).clamp(-MAX_AMOUNT as f64, MAX_AMOUNT as f64);
            shown(amount * 1000.0 / rate.per_ms as f64)
        });
        let run_ms = undisturbed_until_ms(draft, name);
        let known = |at_ms: Option<i64>| at_ms.filter(|at_ms| *at_ms != NEVER && *at_ms <= run_ms);
        view.next_at_ms = known(growth.clone().gained_at_ms(1));
        view.full_at_ms = known(growth.full_at_ms());
    }
    view
}

/// `None` for one that has no value, or is too large for a double.
pub fn values(draft: &Draft) -> impl Iterator<Item = (String, Option<Number>)> {
    let values = draft.economy.values.iter();
    values.map(|(name, value)| (name.clone(), draft.scope().number(value).and_then(shown)))
}

/// Those that run, also of instances, without any that have left the economy.
pub fn timers(draft: &Draft) -> impl Iterator<Item = (String, TimerView)> {
    let timers = draft.player.timers.iter();
    let timers = timers.filter(|(name, _)| draft.economy.has_timer(name));
    timers.map(|(name, &until_ms)| (name.clone(), TimerView { until_ms }))
}

pub fn windows(draft: &Draft) -> impl Iterator<Item = (String, WindowView)> {
    let at_ms = draft.player.at_ms;
    draft.economy.windows.keys().map(move |name| {
        let opening = draft.economy.window(name).and_then(|window| window.opening(at_ms));
        let (from_ms, until_ms) = opening.map_or((None, None), |(from, until)| (Some(from), until));
        let open = from_ms.is_some_and(|from_ms| from_ms <= at_ms);
        (name.clone(), WindowView { open, from_ms, until_ms })
    })
}

pub fn periods(draft: &Draft) -> impl Iterator<Item = (String, PeriodView)> {
    draft.economy.periods.keys().filter_map(|name| {
        let round = draft.economy.periods().round(name, draft.player.at_ms)?;
        let until_ms = Some(round.end_ms).filter(|end_ms| *end_ms != NEVER);
        Some((name.clone(), PeriodView { number: round.number, until_ms }))
    })
}

/// When an automatic action is next tried.
pub fn next_run_ms(draft: &Draft) -> Option<i64> {
    Some(first_run_ms(draft, &|_| true)).filter(|at_ms| *at_ms != NEVER)
}

pub(super) fn holds(draft: &Draft) -> impl Iterator<Item = HoldView> {
    draft.player.holds.iter().filter(|hold| hold.parcel.is_none()).map(|hold| HoldView {
        id: hold.id,
        action: hold.action.clone(),
        args: hold_args(draft.economy, hold),
        quantity: hold.payout.quantity,
        expires_at_ms: hold.expires_at_ms,
        ready_at_ms: hold.ready_at_ms,
        held: hold.held.clone(),
        take: hold.take.clone(),
        terms: hold.terms,
    })
}

/// The arguments that started the hold, with each member under its present name.
pub fn hold_args(economy: &Economy, hold: &Hold) -> Args {
    let mut args = hold.own_args().clone();
    for (argument, id) in bound_instances(hold.own_args()) {
        args.remove(&id_entry(argument));
        args.insert(argument.into(), Argument::Text(id.into()));
    }
    Perform { args, ..Perform::new(&hold.action, 1) }.with_present_names(economy).args.clone()
}
