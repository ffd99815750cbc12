//! The players and instants at which loops are looked for, the likeliest first.

use std::{collections::BTreeSet, iter};

use statledger_shared::{Economy, Player, Runs};

use super::budget::Budget;
use crate::{
    game::{DAY_MS, Game, SOME_MONDAY_MS},
    simulation::sample_players,
    words::{counted, list},
};

/// How many openings and closings are followed from each window's start, to find those that overlap.
const MAX_EDGES: usize = 64;
/// The part of the budget that the simulated players may take.
const SAMPLE_WORK: u64 = 100_000;

pub struct Situation {
    pub player: Player,
    /// Empty, or words with a space before them, such as " during `sale`".
    pub when: String,
}

pub fn all<'a>(game: &'a Game, budget: &'a Budget) -> impl Iterator<Item = Situation> {
    let new = move |at_ms| Situation {
        player: game.new_player(at_ms),
        when: during(&open_windows(game.economy(), at_ms)),
    };
    // Each later kind is worked out only if the search gets that far.
    let later = iter::once_with(move || {
        let instants = instants(game.economy(), budget);
        let in_windows = instants.clone().into_iter().skip(1).map(new);
        let veterans = iter::once_with(move || veterans(game, instants, budget)).flatten();
        in_windows.chain(with_running_times(game)).chain(veterans)
    });
    iter::once(new(SOME_MONDAY_MS)).chain(later.flatten())
}

fn open_windows(economy: &Economy, at_ms: i64) -> Vec<String> {
    let is_open = |name: &&String| {
        let opening = economy.window(name).and_then(|window| window.opening(at_ms));
        opening.is_some_and(|(from_ms, _)| from_ms <= at_ms)
    };
    economy.windows.keys().filter(is_open).map(|name| format!("`{name}`")).collect()
}

fn during(windows: &[String]) -> String {
    if windows.is_empty() { String::new() } else { format!(" during {}", list(windows, 3)) }
}

/// One instant for each set of windows that are open together, past ones too.
fn instants(economy: &Economy, budget: &Budget) -> Vec<i64> {
    let windows = || economy.windows.keys().filter_map(|name| economy.window(name));
    let starts = windows().zip(economy.windows.values()).filter_map(|(window, rules)| {
        let last_week_ms = rules.until_ms.map_or(SOME_MONDAY_MS, |until_ms| until_ms - 7 * DAY_MS);
        let near_ms = rules.from_ms.unwrap_or(last_week_ms.clamp(0, SOME_MONDAY_MS));
        Some(window.opening(near_ms)?.0.max(near_ms).max(0))
    });
    let next_edge = |at_ms: i64| {
        let openings = windows().filter_map(|window| window.opening(at_ms));
        openings.filter_map(|(from, until)| if from > at_ms { Some(from) } else { until }).min()
    };
    let mut front: Vec<_> = iter::once(SOME_MONDAY_MS).chain(starts).collect();
    let (mut visited, mut sets, mut instants) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    let (each, mut work) = (1 + economy.windows.len() as u64 / 4, 0);
    for _ in 0..MAX_EDGES {
        front.retain(|at_ms| visited.insert(*at_ms));
        for at_ms in &front {
            work += each;
            if work > SAMPLE_WORK || budget.spend(each).is_none() {
                budget.leave_out();
                return instants;
            }
            instants.extend(sets.insert(open_windows(economy, *at_ms)).then_some(*at_ms));
        }
        front = front.into_iter().filter_map(next_edge).collect();
    }
    instants
}

/// A new player with each timer that an action starts, and each free time that one gives.
fn with_running_times(game: &Game) -> impl Iterator<Item = Situation> {
    let until_ms = SOME_MONDAY_MS + 60_000;
    let timers: BTreeSet<_> = game.actions().flat_map(|(_, of)| of.start_ms.keys()).collect();
    let waived: BTreeSet<_> = game.actions().flat_map(|(_, of)| of.free_ms.keys()).collect();
    let with_timer = move |timer: &String| {
        let mut player = game.new_player(SOME_MONDAY_MS);
        player.timers.insert(timer.clone(), until_ms);
        Situation { player, when: format!(" while the timer `{timer}` runs") }
    };
    let with_free_time = move |stat: &String| {
        let mut player = game.new_player(SOME_MONDAY_MS);
        player.stats.entry(stat.clone()).or_default().free_until_ms = Some(until_ms);
        Situation { player, when: format!(" while `{stat}` is free") }
    };
    timers.into_iter().map(with_timer).chain(waived.into_iter().map(with_free_time))
}

/// Players as a short simulation leaves them, and the last of them inside each later window.
fn veterans<'a>(
    game: &'a Game,
    instants: Vec<i64>,
    budget: &Budget,
) -> impl Iterator<Item = Situation> + use<'a> {
    let (players, work) = sample_players(game, SAMPLE_WORK);
    budget.spend(work);
    let last = players.last().cloned();
    let in_windows = instants.into_iter().filter_map(move |at_ms| {
        let (days, player) = last.clone()?;
        // A window that repeats is open again a whole number of weeks later.
        let weeks = (player.at_ms - at_ms).div_euclid(7 * DAY_MS).max(-1) + 1;
        let rules = game.rules().with_runs(Runs::Skipped);
        Some((days, rules.draft(player, at_ms + weeks * 7 * DAY_MS).into_player()))
    });
    players.into_iter().chain(in_windows).map(|(days, player)| {
        let windows = during(&open_windows(game.economy(), player.at_ms));
        Situation { when: format!(" after {} of play{windows}", counted(days, "day")), player }
    })
}
