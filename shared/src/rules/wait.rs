//! When a refused action will pass, if waiting is enough and the answer is certain.
//!
//! Instants here are `Option<i64>`: `None` is "cannot tell", and [`NEVER`] is "not by waiting".

use super::{
    call::{ActionCall, Perform, Unseen, World},
    checks,
    draft::Draft,
    growth::gained_at_ms,
    meter::UNIT_STEPS,
    scope::Scope,
    time,
};
use crate::{
    base::{Argument, Caller, NEVER, split_member},
    economy::{Action, Per, Period, Stat, TimerKind},
    formula::{Formula, MAX_COMMAND_STEPS, Source},
    player::{Refusal, RefusalCode as Code},
};

/// How many edges of windows, timers and periods the search passes: two weeks of a daily window.
const MAX_EDGES: i64 = 32;

/// Adds the end of its wait to the refusal that the request has just met.
pub(super) fn add_end(
    draft: &Draft,
    request: &Perform,
    caller: Caller,
    world: &dyn World,
    refusal: &mut Refusal,
) {
    let request = request.with_present_names(draft.economy);
    if let Ok(call) = ActionCall::admit(draft, &request, caller, world) {
        refusal.ready_at_ms = ready_at_ms(draft, &call, world, refusal);
    }
}

/// When a player can perform an action again, if its cooldown or its limit is what they wait
/// for. Whatever else stands in the way may depend on the arguments, so for an action that has
/// any only these two are judged, with each argument at its lowest.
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
    let call = ActionCall { action: if action.args.is_empty() { action } else { &bare }, ..call };
    let refusal = checks::afford(draft, &call, &Unseen).err()?;
    let is_rest = matches!(refusal.code, Code::CoolingDown | Code::LimitReached);
    is_rest.then(|| ready_at_ms(draft, &call, &Unseen, &refusal))?
}

/// Steps to the first instant at which the obstacle could be gone, and judges again there. So a wait
/// that outlasts a sale, or a hold that times out meanwhile, is accounted for.
pub(super) fn ready_at_ms(
    now: &Draft,
    call: &ActionCall,
    world: &dyn World,
    first: &Refusal,
) -> Option<i64> {
    let steps = UNIT_STEPS.saturating_add(call.steps(now));
    let tries = (MAX_EDGES + now.player.holds.len() as i64).min(1 + MAX_COMMAND_STEPS / steps);
    let (mut later, mut next): (Option<Draft>, _) = (None, None);
    for _ in 0..tries {
        let draft @ Draft { economy, player, .. } = later.as_ref().unwrap_or(now);
        let gain_ms = player.gains.first().map_or(NEVER, |gain| gain.at_ms);
        let due_ms = player.due_ms().unwrap_or(NEVER).min(time::next_break_ms(economy, player));
        let refusal = next.as_ref().unwrap_or(first);
        let next_ms = stands_until_ms(draft, call, refusal)?.min(due_ms).min(gain_ms);
        if next_ms >= NEVER || next_ms <= player.at_ms || !now.meter.take(steps) {
            return None;
        }
        let player = later.take().map_or_else(|| now.player.clone(), |later| later.player);
        let passed = later.insert(time::pass(now.versions, now.meter, player, next_ms));
        next = checks::afford(passed, call, world).err();
        if next.is_none() {
            return Some(next_ms);
        }
    }
    None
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
    let mut until_ms = NEVER;
    for stat in action.payout_stats().filter_map(|name| scope.economy.stats.get(name)) {
        if stat.rate.is_some() {
            return None;
        }
        formulas.extend(&stat.cap);
        until_ms = until_ms.min(next_reset_ms(scope, stat));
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
    let start_ms = |period| next_edge_ms(scope, &Per::Period(period));
    Some(match source {
        Source::Stat => {
            let Some(stat) = scope.economy.stats.get(name) else { return Some(NEVER) };
            if stat.regen.is_some() || stat.rate.is_some() {
                return None;
            }
            stat.refill.map_or(NEVER, start_ms).min(next_reset_ms(scope, stat))
        }
        Source::Value | Source::Argument | Source::Number | Source::Total | Source::Kinds => NEVER,
        Source::Uses => next_edge_ms(scope, &scope.economy.actions.get(name)?.limit.as_ref()?.per),
        Source::Left | Source::Elapsed if scope.stretch(name).is_open => {
            return None;
        }
        Source::During | Source::Left | Source::Elapsed => scope.stretch(name).until_ms,
        Source::Day => start_ms(Period::Day),
        Source::Week => start_ms(Period::Week),
        Source::Month => start_ms(Period::Month),
        Source::Age => return None,
    })
}

fn next_reset_ms(scope: Scope, stat: &Stat) -> i64 {
    stat.reset.as_ref().map_or(NEVER, |per| scope.economy.periods().next_reset_ms(per, scope.at_ms))
}

/// When a period next starts, or a window next opens or closes.
fn next_edge_ms(scope: Scope, per: &Per) -> i64 {
    match per {
        Per::Period(_) => scope.economy.periods().next_end_ms(per, scope.at_ms),
        Per::Window(name) => scope.stretch(name).until_ms,
    }
}
