//! When a refused action will pass, if waiting is enough and the answer is certain.
//!
//! Instants here are `Option<i64>`: `None` is "cannot tell", and [`NEVER`] is "not by waiting".

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::{
    agenda::{first_run_ms, lists},
    call::{ActionCall, Perform, Unseen, World},
    checks,
    draft::Draft,
    growth::gained_at_ms,
    meter::Meter,
    scope::Scope,
    setup::{Runs, Setup},
    time,
};
use crate::{
    base::{Argument, Caller, NEVER, entries_under, group_of, split_member},
    economy::{Action, TimerKind},
    formula::{Formula, MAX_COMMAND_STEPS, Source, UNIT_STEPS},
    player::{Refusal, RefusalCode as Code},
};

/// How many edges of windows, timers and periods the search passes: two weeks of a daily window.
const MAX_EDGES: i64 = 32;
/// The steps that one search may spend on automatic actions, and that all for one draft may. A shop
/// asks for a thousand waits at once.
const MAX_STEPS_AHEAD: i64 = 100_000;
const MAX_STEPS_AHEAD_IN_ALL: i64 = 3 * MAX_STEPS_AHEAD;

/// Adds the end of its wait to the refusal that the request has just met.
pub(super) fn add_end(
    draft: &Draft,
    request: &Perform,
    caller: Caller,
    world: &dyn World,
    refusal: &mut Refusal,
) {
    let request = request.as_the_rules_have_it(draft);
    if let Ok(call) = ActionCall::admit(draft, &request, caller, world) {
        refusal.ready_at_ms = ready_at_ms(draft, &call, world, refusal);
    }
}

/// When a player can perform an action again, if its cooldown or its limit is what they wait
/// for. Whatever else stands in the way may depend on the arguments, so for an action that has
/// any only these two are judged, with each argument at its lowest. So it is for one that automatic
/// actions bear on, since every view asks this.
pub fn rested_at_ms(draft: &Draft, name: &str) -> Option<i64> {
    let mut request = Perform::new(name, 1);
    for (name, parameter) in &draft.economy.action(name)?.args {
        request.args.insert(name.clone(), Argument::Number(parameter.min));
    }
    let call @ ActionCall { action, .. } =
        ActionCall::admit(draft, &request, Caller::Player, &Unseen).ok()?;
    let bare = Action {
        limit: action.limit.clone(),
        cooldown_ms: action.cooldown_ms.clone(),
        steps: action.steps,
        ..Action::default()
    };
    let is_whole = action.args.is_empty() && first_run_for(draft, &call) == NEVER;
    let call = ActionCall { action: if is_whole { action } else { &bare }, ..call };
    let refusal = checks::afford(draft, &call, &Unseen).err()?;
    let is_rest = matches!(refusal.code, Code::CoolingDown | Code::LimitReached);
    is_rest.then(|| ready_at_ms(draft, &call, &Unseen, &refusal))?
}

pub(super) fn ready_at_ms(
    now: &Draft,
    call: &ActionCall,
    world: &dyn World,
    first: &Refusal,
) -> Option<i64> {
    let run_ms = first_run_for(now, call);
    // Nothing is certain after a run whose dice are not drawn yet.
    if now.player.automatic.is_unrolled && is_reached_by_runs(now, call) {
        return None;
    }
    let without_runs = search(Setup { runs: Runs::Skipped, ..now.setup }, now, call, world, first);
    if run_ms == NEVER || without_runs.is_some_and(|ready_ms| ready_ms < run_ms) {
        return without_runs;
    }
    let allowed = MAX_STEPS_AHEAD.min(MAX_STEPS_AHEAD_IN_ALL - now.steps_ahead.get());
    let left = AtomicI64::new(allowed);
    let setup = Setup { meter: Meter::new(&left), runs: Runs::Unrolled, ..now.setup };
    let ready_ms = search(setup, now, call, world, first).filter(|_| !setup.meter.is_used_up());
    let taken = allowed - left.load(Relaxed).max(0);
    now.steps_ahead.set(now.steps_ahead.get() + taken);
    now.setup.meter.take(taken);
    ready_ms
}

/// Steps to the first instant at which the obstacle could be gone, and judges again there. So a wait
/// that outlasts a sale, or a hold that times out meanwhile, is accounted for.
fn search<'e>(
    setup: Setup<'e>,
    now: &Draft<'e>,
    call: &ActionCall,
    world: &dyn World,
    first: &Refusal,
) -> Option<i64> {
    let steps = UNIT_STEPS.saturating_add(call.steps(now));
    let mut edges = (MAX_EDGES + now.player.holds.len() as i64).min(1 + MAX_COMMAND_STEPS / steps);
    let (mut later, mut next): (Option<Draft>, _) = (None, None);
    while edges > 0 {
        let draft @ Draft { player, .. } = later.as_ref().unwrap_or(now);
        let gain_ms = player.gains.first().map_or(NEVER, |gain| gain.at_ms);
        let refusal = next.as_ref().unwrap_or(first);
        let edge_ms = stands_until_ms(draft, call, refusal)?.min(draft.next_hold_end_ms());
        let has_runs = !matches!(setup.runs, Runs::Skipped);
        let run_ms = if has_runs { first_run_for(draft, call) } else { NEVER };
        let next_ms = edge_ms.min(gain_ms).min(run_ms);
        if next_ms >= NEVER || next_ms <= player.at_ms || !setup.meter.take(steps) {
            return None;
        }
        edges -= i64::from(next_ms < run_ms);
        let player = later.take().map_or_else(|| now.player.clone(), |later| later.player);
        let passed = later.insert(time::pass(setup, player, next_ms));
        if has_runs && passed.player.automatic.is_unrolled {
            return None;
        }
        next = checks::afford(passed, call, world).err();
        if next.is_none() {
            return Some(next_ms);
        }
    }
    None
}

/// When an automatic action can next change something that the call's checks read.
fn first_run_for(draft: &Draft, call: &ActionCall) -> i64 {
    first_run_ms(draft, &|changes| reads_any(call, changes))
}

fn is_reached_by_runs(draft: &Draft, call: &ActionCall) -> bool {
    draft.economy.automatic_actions().any(|(.., auto)| reads_any(call, &auto.changes))
}

fn reads_any(ActionCall { action, inputs, .. }: &ActionCall, changes: &[String]) -> bool {
    let is_listed = |name: &str| lists(changes, group_of(name));
    let mut stats = action.cost.keys().chain(action.requires.keys()).chain(action.payout_stats());
    let mut kinds = action.instance_args().map(|(_, kind)| kind).chain(action.made_kinds());
    let mut reads = stats.any(|stat| is_listed(stat)) || kinds.any(|kind| is_listed(kind));
    for formula in action.formulas() {
        formula.trace(&inputs.written.values, &mut |source, name| {
            reads |= source.reads_the_moment() && is_listed(name);
        });
    }
    reads
}

/// An instant before which the refusal is certain to stand, unless a hold ends or a gain joins.
fn stands_until_ms(draft: &Draft, call: &ActionCall, refusal: &Refusal) -> Option<i64> {
    let (ActionCall { action, quantity, .. }, scope) = (*call, draft.scope());
    let stat = refusal.stat.as_deref().unwrap_or_default();
    let gained_ms = || gained_at_ms(scope, stat, refusal.short?);
    let (own_ms, formula) = match refusal.code {
        Code::RequirementNotMet => (gained_ms()?, action.requires.get(stat)),
        Code::ConditionNotMet => {
            let condition = action.when.iter().find(|c| c.name == refusal.condition);
            (NEVER, condition.map(|condition| &condition.formula))
        }
        Code::LimitReached => {
            let limit = action.limit.as_ref()?;
            let is_hopeless = matches!(limit.times, Formula::Fixed(times) if times < quantity);
            let edge_ms = if is_hopeless { NEVER } else { next_edge_ms(scope, &limit.per) };
            (edge_ms, Some(&limit.times))
        }
        Code::CoolingDown => (call.cooled_at_ms(draft).ok()?, action.cooldown_ms.as_ref()),
        Code::PriceChanged if refusal.of_reward => return all_steady_until_ms(scope, action),
        Code::PriceChanged => (NEVER, action.cost.get(stat)),
        Code::Insufficient => (gained_ms()?, action.cost.get(stat)),
        Code::NoValue | Code::NoReward | Code::OverMax => {
            return all_steady_until_ms(scope, action);
        }
        _ => return Some(NEVER),
    };
    // A later unit's obstacle follows from all that the earlier ones did, and a member's may
    // come from any of the keys.
    let steady_ms = match action.rounds(quantity).0 {
        1 if split_member(stat).is_none() => steady_until_ms(scope, formula?)?,
        _ => all_steady_until_ms(scope, action)?,
    };
    Some(own_ms.min(steady_ms))
}

/// Up to when all of the action's formulas keep their values, and the room for its payout can
/// only shrink.
fn all_steady_until_ms(scope: Scope, action: &Action) -> Option<i64> {
    let mut formulas = action.formulas();
    let bounds = action.payout_stats().filter_map(|stat| scope.economy.bound(stat));
    formulas.extend(bounds.map(|(max, _)| max));
    let kinds = action.made_kinds().filter_map(|kind| scope.economy.instances.get(kind));
    formulas.extend(kinds.map(|kind| &kind.max));
    let mut until_ms = NEVER;
    for name in action.payout_stats() {
        if let Some(stat) = scope.economy.stats.get(name) {
            stat.rate.is_none().then(|| formulas.extend(&stat.cap))?;
        }
        until_ms = until_ms.min(next_reset_ms(scope, name));
    }
    let free_ms =
        action.cost.keys().filter_map(|stat| scope.player.timer_end_ms(TimerKind::Free, stat));
    until_ms = free_ms.fold(until_ms, i64::min);
    formulas
        .into_iter()
        .try_fold(until_ms, |ms, formula| Some(ms.min(steady_until_ms(scope, formula)?)))
}

/// Up to when the formula keeps its value. `None` if it may change at any moment.
fn steady_until_ms(scope: Scope, formula: &Formula) -> Option<i64> {
    let mut until_ms = Some(NEVER);
    formula.trace(&scope.economy.values, &mut |source, name| {
        // `None` is below every instant, so it stays.
        until_ms = until_ms.min(reads_alike_until_ms(scope, source, name));
    });
    until_ms
}

fn reads_alike_until_ms(scope: Scope, source: Source, name: &str) -> Option<i64> {
    let start_ms = |period| next_edge_ms(scope, period);
    Some(match source {
        Source::Stat | Source::Total | Source::Kinds => {
            let stat = scope.economy.stats.get(name);
            if stat.is_some_and(|stat| stat.regen.is_some() || stat.rate.is_some()) {
                return None;
            }
            let refill = stat.and_then(|stat| stat.refill.as_deref());
            refill.map_or(NEVER, start_ms).min(next_reset_ms(scope, name))
        }
        Source::Value
        | Source::Argument
        | Source::Number
        | Source::Place
        | Source::Let
        | Source::Rank => NEVER,
        // It may be that of any instance.
        Source::During | Source::Left if split_member(name).is_some() => {
            let ends = entries_under(&scope.player.timers, group_of(name)).map(|(_, ms)| *ms);
            return Some(ends.fold(NEVER, i64::min))
                .filter(|ms| *ms == NEVER || source == Source::During);
        }
        Source::Uses => next_edge_ms(scope, &scope.economy.actions.get(name)?.limit.as_ref()?.per),
        Source::Left | Source::Elapsed if scope.stretch(name).is_open => {
            return None;
        }
        Source::During | Source::Left | Source::Elapsed => scope.stretch(name).until_ms,
        Source::Day => start_ms("day"),
        Source::Week => start_ms("week"),
        Source::Month => start_ms("month"),
        Source::Period => start_ms(name),
        Source::Age | Source::PeriodLeft | Source::PeriodElapsed => return None,
    })
}

fn next_reset_ms(scope: Scope, stat: &str) -> i64 {
    let reset = scope.economy.reset_of(stat);
    reset.map_or(NEVER, |(per, _)| scope.economy.periods().next_reset_ms(per, scope.at_ms))
}

/// When a period next starts, or a window next opens or closes.
fn next_edge_ms(scope: Scope, per: &str) -> i64 {
    match scope.economy.window(per) {
        Some(window) => window.stretch(scope.at_ms).until_ms,
        None => scope.economy.periods().next_end_ms(per, scope.at_ms),
    }
}
