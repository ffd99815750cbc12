//! One published version of the rules, with every default filled in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Amounts, Calendar, Period};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Economy {
    pub version: i64,
    /// When this version was published. Earlier time accrues under earlier versions.
    pub since_ms: i64,
    pub timezone: String,
    pub day_starts: String,
    pub calendar: Calendar,
    pub stats: BTreeMap<String, Stat>,
    pub actions: BTreeMap<String, Action>,
    pub pools: BTreeMap<String, Pool>,
    pub counters: BTreeMap<String, Counter>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Stat {
    pub initial: i64,
    pub cap: Option<Scaled>,
    pub max: i64,
    pub regen: Option<Regen>,
    pub refill: Option<Period>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Regen {
    pub amount: Scaled,
    pub every_ms: i64,
}

/// An amount that may depend on another stat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Scaled {
    Fixed(i64),
    Steps {
        by: String,
        /// Pairs of a threshold and a value, by rising threshold.
        #[cfg_attr(feature = "openapi", schema(value_type = Vec<Vec<i64>>))]
        steps: Vec<(i64, i64)>,
    },
}

impl Scaled {
    /// The value for a player who owns `total_of(stat)` of each stat.
    pub(crate) fn value(&self, total_of: &dyn Fn(&str) -> i64) -> i64 {
        match self {
            Self::Fixed(amount) => *amount,
            Self::Steps { by, steps } => {
                let total = total_of(by);
                let reached = steps.iter().rfind(|(threshold, _)| *threshold <= total);
                reached.or(steps.first()).map_or(0, |(_, value)| *value)
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Action {
    pub cost: BTreeMap<String, Scaled>,
    pub reward: BTreeMap<String, Scaled>,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub requires: Amounts,
    pub cooldown_ms: Option<i64>,
    pub limit: Option<Limit>,
    pub max_quantity: i64,
    pub caller: Caller,
    pub refill: Vec<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub free_ms: Amounts,
    pub loot: Vec<Loot>,
    pub hold: Option<HoldTerms>,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub take: Amounts,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub count: Amounts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Limit {
    pub times: i64,
    pub per: Period,
}

/// Who asks, or who may: a player's token, or the game's backend with an API key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Caller {
    Player,
    Server,
}

impl Caller {
    /// A key may do whatever a player may.
    pub(crate) fn admits(self, asking: Self) -> bool {
        self == Self::Player || asking == Self::Server
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Loot {
    pub weight: i64,
    pub reward: BTreeMap<String, Scaled>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HoldTerms {
    pub timeout_ms: i64,
    pub on_timeout: OnTimeout,
    pub settled_by: Caller,
    pub refund: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum OnTimeout {
    Release,
    Forfeit,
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
