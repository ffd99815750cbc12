//! Automatic actions that may not run when their designer expects them to.

use statledger_shared::{AUTO_STEPS, Action, Auto, Economy, Formula};

use crate::{
    game::{DAY_MS, Game, SOME_MONDAY_MS},
    words::duration,
};

/// Steps that last for an absence of this length are enough.
const LONGEST_ABSENCE_MS: i64 = 365 * DAY_MS;

/// An absence after which automatic actions pause, if every try were a run.
pub fn pause(game: &Game) -> Option<String> {
    let economy = game.economy();
    let steps_of = |action: &Action, auto: &Auto| auto.try_steps + action.steps + auto.run_steps;
    let on_change = economy.automatic_actions().filter(|(.., auto)| auto.is_on_change());
    let settling: i64 = on_change.map(|(_, action, auto)| auto.try_steps + action.steps).sum();
    let mut repeating = Vec::new();
    for (name, action, auto) in economy.automatic_actions() {
        let steps = steps_of(action, auto) + if auto.has_follow_ups { settling } else { 0 };
        repeating.extend(interval_ms(economy, auto).map(|ms| (name, ms, auto.away_ms, steps)));
    }
    let tries = |absence_ms: i64, every_ms: i64, away_ms: Option<i64>| {
        absence_ms.min(away_ms.unwrap_or(absence_ms)) / every_ms
    };
    let uses_up = |absence_ms: i64| {
        let tries = repeating.iter().map(|it| (tries(absence_ms, it.1, it.2), it.3));
        // Actions mostly share their instants.
        let instants = tries.clone().map(|(tries, _)| tries).max().unwrap_or(0);
        let steps = tries.map(|(tries, steps)| tries.saturating_mul(steps));
        steps.fold(instants * economy.automatic.instant_steps, i64::saturating_add) > AUTO_STEPS
    };
    if !uses_up(LONGEST_ABSENCE_MS) {
        return None;
    }
    let (mut enough_ms, mut too_long_ms) = (0, LONGEST_ABSENCE_MS);
    while too_long_ms - enough_ms > 1000 {
        let middle_ms = (enough_ms + too_long_ms) / 2;
        *(if uses_up(middle_ms) { &mut too_long_ms } else { &mut enough_ms }) = middle_ms;
    }
    let share = |it: &&(&String, i64, Option<i64>, i64)| tries(too_long_ms, it.1, it.2) * it.3;
    let (name, ..) = repeating.iter().max_by_key(share)?;
    Some(format!(
        "automatic actions can use up their steps after {} away, and then all of them pause until the \
         player's next command: give `{name}` a shorter `away`, or let it run less often",
        duration(enough_ms)
    ))
}

/// The least time between two tries while the player is away, if there can be two.
fn interval_ms(economy: &Economy, auto: &Auto) -> Option<i64> {
    let Some(timer) = economy.awaited_timer(auto) else {
        return auto.every_ms.or_else(|| economy.span_ms(auto.after.as_ref()?, SOME_MONDAY_MS));
    };
    let starts = economy.automatic_actions().flat_map(|(_, action, _)| {
        action.loot.iter().map(|entry| &entry.start_ms).chain([&action.start_ms])
    });
    // Of a formula's time the file tells nothing.
    let fixed = |time: &Formula| if let Formula::Fixed(ms) = time { Some(*ms) } else { None };
    starts.filter_map(|start_ms| fixed(start_ms.get(timer)?)).min()
}

pub fn stopped_timers(game: &Game) -> impl Iterator<Item = String> {
    let economy = game.economy();
    game.actions().filter_map(|(name, action)| {
        let (waiter, timer) = economy.automatic_actions().find_map(|(waiter, _, auto)| {
            Some((waiter, economy.awaited_timer(auto).filter(|it| action.stop.contains(it))?))
        })?;
        Some(format!(
            "the action `{name}` has a `stop` of the timer `{timer}`, which cancels it, so that \
             `{waiter}` does not run: to hurry it, write `finish` in place of `stop`"
        ))
    })
}
