//! One published version of the rules, with every default filled in.

use serde::{Deserialize, Serialize};

use crate::{
    Action, Amounts, Calendar, Family, Formula, Inherited, Meta, Per, Period, Schedule, Window,
    calendar::{DAY_MS, WEEKDAYS},
    collections::BTreeMap,
    values::is_default,
};

/// The highest level of rules that this build can predict. A release that adds a key to the
/// economy file raises it, and a file has the level of the newest key that it uses.
pub const RULES_LEVEL: i64 = 2;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Economy {
    pub version: i64,
    /// When this version was published. Earlier time accrues under earlier versions.
    pub since_ms: i64,
    /// The lowest level of client that can predict these rules.
    #[serde(default = "first_level")]
    pub level: i64,
    pub timezone: String,
    pub day_starts: String,
    #[serde(default = "first_weekday")]
    pub week_starts: String,
    pub calendar: Calendar,
    /// How far in the past a player may place a command. With 0 each is judged when it arrives.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offline_ms: i64,
    #[serde(default)]
    pub values: BTreeMap<String, Formula>,
    #[serde(default)]
    pub windows: BTreeMap<String, Window>,
    #[serde(default)]
    pub timers: BTreeMap<String, Timer>,
    pub stats: BTreeMap<String, Stat>,
    #[serde(default)]
    pub families: BTreeMap<String, Family>,
    /// For each stat and family whose `max` is a formula, its place in the order in which amounts
    /// are given, from 1. One comes after those that its `max` reads.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub max_order: Amounts,
    pub actions: BTreeMap<String, Action>,
    pub pools: BTreeMap<String, Pool>,
    pub counters: BTreeMap<String, Counter>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherited: Inherited,
    /// The rules ignore it, and the browser package reads it apart from them.
    #[serde(skip_deserializing)]
    pub order: FileOrder,
}

/// Names in the order of the economy file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FileOrder {
    pub stats: Vec<String>,
    pub families: Vec<String>,
    pub actions: Vec<String>,
}

impl Economy {
    /// The action that a caller means by this name, which may be a former one.
    pub fn action(&self, name: &str) -> Option<&Action> {
        self.actions.get(self.action_name(name))
    }

    pub fn window(&self, name: &str) -> Option<Schedule<'_>> {
        Some(Schedule { window: self.windows.get(name)?, calendar: &self.calendar })
    }

    /// The rules with only the part of each calendar that a client needs.
    pub fn excerpt(&self) -> Self {
        let mut economy = self.clone();
        economy.inherited.unchanged = Default::default();
        // Rules above level 1 look back to the start of a month, or of an opening up to a year long.
        let from_ms = self.since_ms - if self.level > 1 { 400 * DAY_MS } else { 0 };
        let repeats = economy.windows.values_mut().filter_map(|window| window.repeat.as_mut());
        for calendar in
            repeats.filter_map(|repeat| repeat.starts.as_mut()).chain([&mut economy.calendar])
        {
            *calendar = calendar.excerpt(from_ms);
        }
        economy
    }
}

// A browser may have stored rules that a server of level 1 sent.
fn first_level() -> i64 {
    1
}

fn first_weekday() -> String {
    WEEKDAYS[0].into()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Stat {
    pub initial: i64,
    pub cap: Option<Formula>,
    pub max: Formula,
    #[serde(default)]
    pub overflow: Overflow,
    /// Unless the file has `overflow`, what happens to a reward depends on how it was paid for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overflow_written: bool,
    pub regen: Option<Regen>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
    pub refill: Option<Period>,
    /// The stat goes back to `initial` when this ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reset: Option<Per>,
    /// The windows and timers that the stat's formulas read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub during: Vec<String>,
    /// The name that the stat had in an earlier version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

impl Stat {
    pub(crate) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let regen = self.regen.iter().map(|regen| &regen.amount);
        let rate = self.rate.iter().map(|rate| &rate.amount);
        self.cap.iter().chain([&self.max]).chain(regen).chain(rate)
    }

    pub(crate) fn changes_with_time(&self) -> bool {
        self.regen.is_some() || self.rate.is_some() || self.refill.is_some() || self.reset.is_some()
    }
}

/// What happens to a reward that does not fit whole under `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Overflow {
    #[default]
    Cut,
    Refuse,
}

impl Overflow {
    /// Rules that a browser has kept from format 2 do not say so, but `refuse` is never a default.
    pub(crate) fn if_written(self, is_written: bool) -> Option<Self> {
        (is_written || self == Self::Refuse).then_some(self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Regen {
    pub amount: Formula,
    pub every_ms: i64,
}

/// Continuous growth, or with a negative amount continuous loss.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rate {
    pub amount: Formula,
    pub per_ms: i64,
    /// It runs only for this long after the player's own latest command.
    pub away_ms: Option<i64>,
}

/// A running time that each player has for themselves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Timer {
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Pool {
    pub initial: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Counter {
    pub caller: CounterCaller,
    /// Who may read it. Without this, anyone if anyone may count, and otherwise any player.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_by: Option<CounterCaller>,
    pub mode: CounterMode,
    /// Only a buffered counter is flushed.
    pub flush_every_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum CounterCaller {
    Anyone,
    Player,
    Server,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum CounterMode {
    Exact,
    Buffered,
}
