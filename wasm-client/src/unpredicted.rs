//! The view of a client that cannot read the rules: the server's own, with countdowns running down.

use serde_json::Value;

use crate::{
    json::from_value,
    state::State,
    view::{Connection, HoldView, StatView, TimerView, View},
};

/// Rules of a higher level may let time change things that no countdown announces.
const LONGEST_UNREAD_MS: i64 = 15_000;

pub(crate) fn view(state: &State, now_ms: i64, connection: Connection) -> View {
    let now_ms = now_ms.max(state.now_ms);
    let left = |at_ms: &Value| Some((at_ms.as_i64()? - now_ms).max(0));
    // Online, a countdown rests at 0 until the next read. Otherwise what follows it is not known.
    let running = |at_ms: &Value| left(at_ms).filter(|ms| *ms > 0 || connection.is_online());
    let frozen = state.view["frozen"].as_bool().unwrap_or(false);
    let mut view = View::empty(state.version, state.economy, frozen, connection);
    // `predicted` is false only for rules that are too new, which an erased player's are not.
    (view.erased, view.predicted) = (state.is_erased(), state.is_erased());
    view.members_tag = state.members_tag.unwrap_or(0);
    for (name, stat) in entries(state, "stats") {
        let stat = StatView {
            amount: stat["amount"].as_i64().unwrap_or(0),
            held: stat["held"].as_i64().unwrap_or(0),
            cap: stat["cap"].as_i64(),
            max: stat["max"].as_i64(),
            rate_per_s: stat["rate_per_s"].as_f64(),
            next_in_ms: running(&stat["next_at_ms"]),
            full_in_ms: running(&stat["full_at_ms"]),
            free_for_ms: left(&stat["free_until_ms"]).filter(|ms| *ms > 0),
        };
        view.stats.push((name.clone(), stat));
    }
    // What release 0.1.0 stored has only the amounts to offer, until the player has been read.
    if let Some(player) = state.player.as_ref().filter(|_| state.view.is_null()) {
        for name in player.stats.keys() {
            let (amount, held) = (player.amount(name), player.held(name));
            view.stats.push((name.clone(), StatView { amount, held, ..StatView::default() }));
        }
    }
    for (name, value) in entries(state, "values") {
        view.values.push((name.clone(), value.as_f64()));
    }
    let mut add_timers = |owner: &str, timers: &Value| {
        for (name, timer) in timers.as_object().into_iter().flatten() {
            if let ends_in_ms @ Some(1..) = left(&timer["until_ms"]) {
                view.timers.push(([owner, name].concat(), TimerView { ends_in_ms }));
            }
        }
    };
    add_timers("", &state.view["timers"]);
    for (kind, all) in entries(state, "instances") {
        for instance in all.as_array().into_iter().flatten() {
            let id = instance["id"].as_str().unwrap_or_default();
            add_timers(&[kind, ".", id, "."].concat(), &instance["timers"]);
            view.busy.extend((instance["busy"] == true).then(|| id.into()));
        }
    }
    view.holds.extend(holds_of(state).filter_map(|hold| {
        let (id, action) = (from_value(&hold["id"])?, hold["action"].as_str()?);
        let expires_at_ms = hold["expires_at_ms"].as_i64().filter(|at_ms| *at_ms > now_ms)?;
        let args = from_value(&hold["args"]).unwrap_or_default();
        Some(HoldView::new(id, action, args, hold["ready_at_ms"].as_i64(), expires_at_ms, now_ms))
    }));
    view
}

/// The server's time from which the state may be out of date.
pub(crate) fn stale_at_ms(state: &State) -> i64 {
    let gains = entries(state, "stats").map(|(_, stat)| &stat["next_at_ms"]);
    let timers = entries(state, "timers").map(|(_, timer)| &timer["until_ms"]);
    let timeouts = holds_of(state).map(|hold| &hold["expires_at_ms"]);
    let ends = gains.chain(timers).chain(timeouts).filter_map(Value::as_i64);
    ends.fold(state.now_ms + LONGEST_UNREAD_MS, i64::min)
}

fn entries<'s>(state: &'s State, field: &str) -> impl Iterator<Item = (&'s String, &'s Value)> {
    state.view[field].as_object().into_iter().flatten()
}

fn holds_of(state: &State) -> impl Iterator<Item = &Value> {
    state.view["holds"].as_array().into_iter().flatten()
}
