//! What the player is shown, and when its countdowns next change a page.

use serde::{Deserialize, Serialize};
use serde_json::Number;
use statledger_shared::{
    Amounts, Args, Away, Draft, Economy, Formula, Hold, MAX_AMOUNT,
    rules::{rested_at_ms, show},
};
use uuid::Uuid;

const SECOND_MS: i64 = 1_000;
/// Rates wake listeners at most ten times a second, however fast stats grow.
const FASTEST_RATE_MS: i64 = 100;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct View {
    pub stats: Vec<(String, StatView)>,
    /// Stands for `families` and `instances`, which may be long and seldom change.
    pub members_tag: i64,
    /// The ids of the instances that open holds name.
    pub busy: Vec<String>,
    pub values: Vec<(String, Option<f64>)>,
    /// Also those of instances, as `gear.ID.repair`.
    pub timers: Vec<(String, TimerView)>,
    pub windows: Vec<(String, WindowView)>,
    pub periods: Vec<(String, PeriodView)>,
    pub away: Option<Box<AwayView>>,
    /// Until an automatic action is next tried, which is when listeners may have to hear.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    pub next_run_in_ms: Option<i64>,
    pub holds: Vec<HoldView>,
    pub timed_out: Vec<HoldView>,
    pub cooldowns: Vec<(String, Option<i64>)>,
    pub pending: usize,
    pub version: i64,
    pub economy: i64,
    pub predicted: bool,
    pub frozen: bool,
    pub erased: bool,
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
    /// Those of the action that started it.
    #[cfg_attr(test, ts(type = "Record<string, number | string>"))]
    pub args: Args,
    pub expires_in_ms: Option<i64>,
    /// Until it can be committed, and 0 from then on. Null also if it times out before that.
    pub ready_in_ms: Option<i64>,
}

impl HoldView {
    pub(crate) fn of(hold: &Hold, economy: &Economy, now_ms: i64) -> Self {
        let Hold { id, ready_at_ms, expires_at_ms, .. } = *hold;
        Self::new(
            id,
            &hold.action,
            show::hold_args(economy, hold),
            ready_at_ms,
            expires_at_ms,
            now_ms,
        )
    }

    pub(crate) fn new(
        id: Uuid,
        action: &str,
        args: Args,
        ready_at_ms: Option<i64>,
        expires_at_ms: i64,
        now_ms: i64,
    ) -> Self {
        let ready_at_ms = ready_at_ms.unwrap_or(now_ms).max(now_ms);
        Self {
            id,
            action: action.into(),
            args,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PeriodView {
    pub number: i64,
    /// Null for the last of a list, which never ends.
    pub ends_in_ms: Option<i64>,
}

/// What has happened by itself since the player's own latest command, on any device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AwayView {
    /// How long ago that command was.
    pub for_ms: i64,
    /// How often each automatic action has run.
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub ran: Amounts,
    /// How often their loot has given each prize that has a `name`.
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub won: Amounts,
    /// What each stat has gained or lost in all, also by regeneration, rates and resets.
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub changes: Amounts,
    /// The server has yet to draw the dice of a run, so the figures may change.
    pub may_change: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Status {
    Online,
    Offline,
    Unauthenticated,
}

/// The part of a view that describes the client and not the player.
#[derive(Clone, Copy)]
pub(crate) struct Connection {
    pub pending: usize,
    pub status: Status,
    pub durable: bool,
    /// Pending commands are not getting through.
    pub is_held_up: bool,
}

impl Connection {
    pub fn is_online(self) -> bool {
        self.status == Status::Online
    }
}

struct Countdown<'v> {
    /// The field, and the name or id of what has it.
    key: (&'static str, &'v [u8]),
    ms: &'v mut Option<i64>,
}

impl View {
    /// A view with nothing in its lists yet.
    pub(crate) fn empty(version: i64, economy: i64, frozen: bool, connection: Connection) -> Self {
        Self {
            stats: Vec::new(),
            members_tag: 0,
            busy: Vec::new(),
            values: Vec::new(),
            timers: Vec::new(),
            windows: Vec::new(),
            periods: Vec::new(),
            away: None,
            next_run_in_ms: None,
            holds: Vec::new(),
            timed_out: Vec::new(),
            cooldowns: Vec::new(),
            pending: connection.pending,
            version,
            economy,
            predicted: false,
            frozen,
            erased: false,
            status: connection.status,
            durable: connection.durable,
        }
    }

    pub(crate) fn new(draft: &Draft, economy: &Economy, connection: Connection) -> Self {
        let player = draft.player();
        let until = |at_ms: i64| at_ms - player.at_ms;
        let mut view = Self::empty(player.version, economy.version, player.frozen, connection);
        (view.predicted, view.members_tag) = (true, player.inventory.tag(economy));
        for ((name, stat), rules) in show::stats(draft).zip(economy.stats.values()) {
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
        for (name, value) in show::values(draft) {
            view.values.push((name, value.as_ref().and_then(Number::as_f64)));
        }
        for (name, timer) in show::timers(draft) {
            view.timers.push((name, TimerView { ends_in_ms: Some(until(timer.until_ms)) }));
        }
        for (name, window) in show::windows(draft) {
            let opens_in_ms = window.from_ms.filter(|_| !window.open).map(until);
            let closes_in_ms = window.until_ms.map(until);
            view.windows.push((name, WindowView { open: window.open, opens_in_ms, closes_in_ms }));
        }
        for (name, period) in show::periods(draft) {
            let ends_in_ms = period.until_ms.map(until);
            view.periods.push((name, PeriodView { number: period.number, ends_in_ms }));
        }
        if economy.has_automatic_actions() {
            let Away { ran, won, changes } = player.automatic.away.clone();
            let (for_ms, may_change) = (player.idle_ms, player.automatic.is_unrolled);
            view.away = Some(Box::new(AwayView { for_ms, ran, won, changes, may_change }));
            view.next_run_in_ms = show::next_run_ms(draft).map(until);
        }
        for hold in &player.holds {
            view.holds
                .extend(hold.parcel.is_none().then(|| HoldView::of(hold, economy, player.at_ms)));
            view.busy.extend(hold.instances().map(String::from));
        }
        for action in player.uses.keys() {
            if let Some(rested_at_ms) = rested_at_ms(draft, action) {
                view.cooldowns.push((action.clone(), Some(until(rested_at_ms))));
            }
        }
        view
    }

    /// The view as a page shows it, with countdowns rounded up to seconds, and the time until that
    /// next changes.
    pub(crate) fn in_seconds(mut self) -> (Self, i64) {
        let mut turn_ms = self.next_run_in_ms.take().map_or(SECOND_MS, |ms| ms.min(SECOND_MS));
        // It grows all the time, and is no reason to draw a page again.
        self.away.iter_mut().for_each(|away| away.for_ms = 0);
        for (_, stat) in &mut self.stats {
            if let Some(rate) = stat.rate_per_s {
                let unit_ms = round_up(&mut stat.next_in_ms).min(round_up(&mut stat.full_in_ms));
                // No countdown announces a loss, so look again as often as a unit is lost.
                let drains = rate < 0.0 && stat.amount > 0;
                let loss_ms = if drains { (-1_000.0 / rate) as i64 } else { SECOND_MS };
                turn_ms = turn_ms.min(unit_ms.min(loss_ms).max(FASTEST_RATE_MS));
            }
        }
        for countdown in self.countdowns() {
            turn_ms = turn_ms.min(round_up(countdown.ms));
        }
        (self, turn_ms)
    }

    /// Blanks each countdown that is just as long in the view of another instant.
    pub(crate) fn blank_stalled(&mut self, mut other: Self) {
        let others = other.countdowns();
        for Countdown { key, ms } in self.countdowns() {
            ms.take_if(|ms| others.iter().any(|other| *other.ms == Some(*ms) && other.key == key));
        }
    }

    /// Those that have time left.
    fn countdowns<'v>(&'v mut self) -> Vec<Countdown<'v>> {
        let mut all = Vec::new();
        let mut add = |field, owner: &'v [u8], ms: &'v mut Option<i64>| {
            if *ms > Some(0) {
                all.push(Countdown { key: (field, owner), ms });
            }
        };
        for (name, StatView { next_in_ms, full_in_ms, free_for_ms, .. }) in &mut self.stats {
            add("next", name.as_bytes(), next_in_ms);
            add("full", name.as_bytes(), full_in_ms);
            add("free", name.as_bytes(), free_for_ms);
        }
        for (name, timer) in &mut self.timers {
            add("ends", name.as_bytes(), &mut timer.ends_in_ms);
        }
        for (name, window) in &mut self.windows {
            add("opens", name.as_bytes(), &mut window.opens_in_ms);
            add("closes", name.as_bytes(), &mut window.closes_in_ms);
        }
        for (name, period) in &mut self.periods {
            add("period", name.as_bytes(), &mut period.ends_in_ms);
        }
        for HoldView { id, expires_in_ms, ready_in_ms, .. } in &mut self.holds {
            add("expires", (*id).as_bytes(), expires_in_ms);
            add("ready", (*id).as_bytes(), ready_in_ms);
        }
        for (name, ms) in &mut self.cooldowns {
            add("cooldown", name.as_bytes(), ms);
        }
        all
    }
}

/// Rounds a countdown up to whole seconds, and gives the time until it turns over.
fn round_up(countdown: &mut Option<i64>) -> i64 {
    let Some(ms) = countdown else { return SECOND_MS };
    let turn_ms = (*ms - 1).rem_euclid(SECOND_MS) + 1;
    *ms += SECOND_MS - turn_ms;
    turn_ms
}
