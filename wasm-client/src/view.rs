//! What the player is shown.

use serde::{Deserialize, Serialize};
use serde_json::Number;
use statledger_shared::{Draft, Economy, Formula, Hold, MAX_AMOUNT, Refusal, RefusalCode};
use uuid::Uuid;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct View {
    pub stats: Vec<(String, StatView)>,
    /// Stands for `families`, which may be long and seldom changes.
    pub members_tag: i64,
    pub values: Vec<(String, Option<f64>)>,
    pub timers: Vec<(String, TimerView)>,
    pub windows: Vec<(String, WindowView)>,
    pub holds: Vec<HoldView>,
    pub cooldowns: Vec<(String, Option<i64>)>,
    pub pending: usize,
    pub version: i64,
    pub economy: i64,
    pub predicted: bool,
    pub frozen: bool,
    pub status: Status,
    pub durable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StatView {
    /// What can be spent.
    pub amount: i64,
    /// What open holds have set aside.
    pub held: i64,
    pub cap: Option<i64>,
    /// The most that the player can have, with what is held.
    pub max: Option<i64>,
    /// What a rate adds in a second, or takes if it is negative. Null for a stat without one.
    pub rate_per_s: Option<f64>,
    /// Until time next adds something.
    pub next_in_ms: Option<i64>,
    /// Until the stat reaches its cap, or a rate brings it to `max`.
    pub full_in_ms: Option<i64>,
    /// For how long costs in this stat are waived.
    pub free_for_ms: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HoldView {
    pub id: Uuid,
    pub action: String,
    pub expires_in_ms: Option<i64>,
    /// Until it can be committed, and 0 from then on. Null also if it times out before that.
    pub ready_in_ms: Option<i64>,
}

impl HoldView {
    pub(crate) fn new(
        id: Uuid,
        action: &str,
        ready_at_ms: Option<i64>,
        expires_at_ms: i64,
        now_ms: i64,
    ) -> Self {
        let ready_at_ms = ready_at_ms.unwrap_or(now_ms).max(now_ms);
        Self {
            id,
            action: action.into(),
            expires_in_ms: Some(expires_at_ms - now_ms),
            ready_in_ms: (ready_at_ms < expires_at_ms).then_some(ready_at_ms - now_ms),
        }
    }
}

/// A timer that runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TimerView {
    pub ends_in_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct WindowView {
    pub open: bool,
    /// Null while it is open, or if it will not open again.
    pub opens_in_ms: Option<i64>,
    /// Until the present opening ends, or else the next one. Null if there is no such end.
    pub closes_in_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Status {
    Online,
    Offline,
    Unauthenticated,
}

/// Why an action would be refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Check {
    pub code: RefusalCode,
    /// Until the action would pass, or null if it is not certain that waiting is enough.
    pub ready_in_ms: Option<i64>,
    /// The stat that stands in the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub stat: Option<String>,
    /// How much is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub short: Option<i64>,
    /// The name in `when` of the condition that is not met.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub condition: Option<String>,
    /// The argument that is missing, unknown or out of range.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub argument: Option<String>,
    /// The formula that has no value.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub formula: Option<String>,
}

impl Check {
    pub(crate) fn new(refusal: Refusal, now_ms: i64) -> Self {
        let ready_in_ms = refusal.ready_at_ms.map(|at_ms| at_ms - now_ms);
        let Refusal { code, stat, short, condition, argument, formula, .. } = refusal;
        Self { code, ready_in_ms, stat, short, condition, argument, formula }
    }
}

/// The part of a view that describes the client and not the player.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub pending: usize,
    pub status: Status,
    pub durable: bool,
}

impl Link {
    pub fn is_online(self) -> bool {
        self.status == Status::Online
    }
}

impl View {
    /// A view with nothing in its lists yet.
    pub(crate) fn empty(version: i64, economy: i64, frozen: bool, link: Link) -> Self {
        Self {
            stats: Vec::new(),
            members_tag: 0,
            values: Vec::new(),
            timers: Vec::new(),
            windows: Vec::new(),
            holds: Vec::new(),
            cooldowns: Vec::new(),
            pending: link.pending,
            version,
            economy,
            predicted: false,
            frozen,
            status: link.status,
            durable: link.durable,
        }
    }

    pub(crate) fn new(draft: &Draft, economy: &Economy, link: Link) -> Self {
        let player = draft.player();
        let until = |at_ms: i64| at_ms - player.at_ms;
        let mut view = Self::empty(player.version, economy.version, player.frozen, link);
        (view.predicted, view.members_tag) = (true, player.members.tag(economy));
        for ((name, stat), rules) in draft.stat_views().zip(economy.stats.values()) {
            let stat = StatView {
                amount: stat.amount,
                held: stat.held,
                cap: stat.cap,
                max: match rules.max {
                    Formula::Fixed(max) if max < MAX_AMOUNT => Some(max),
                    _ => stat.max,
                },
                rate_per_s: stat.rate_per_s.as_ref().and_then(Number::as_f64),
                next_in_ms: stat.next_at_ms.map(until),
                full_in_ms: stat.full_at_ms.map(until),
                free_for_ms: stat.free_until_ms.map(until),
            };
            view.stats.push((name, stat));
        }
        for (name, value) in draft.value_views() {
            view.values.push((name, value.as_ref().and_then(Number::as_f64)));
        }
        for (name, timer) in draft.timer_views() {
            view.timers.push((name, TimerView { ends_in_ms: Some(until(timer.until_ms)) }));
        }
        for (name, window) in draft.window_views() {
            let opens_in_ms = window.from_ms.filter(|_| !window.open).map(until);
            let closes_in_ms = window.until_ms.map(until);
            view.windows.push((name, WindowView { open: window.open, opens_in_ms, closes_in_ms }));
        }
        for hold in &player.holds {
            let Hold { id, action, ready_at_ms, expires_at_ms, .. } = &**hold;
            view.holds.push(HoldView::new(*id, action, *ready_at_ms, *expires_at_ms, player.at_ms));
        }
        for action in player.uses.keys() {
            if let Some(rested_at_ms) = draft.rested_at_ms(action) {
                view.cooldowns.push((action.clone(), Some(until(rested_at_ms))));
            }
        }
        view
    }
}
