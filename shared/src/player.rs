//! Everything that the rules know of a player.
//!
//! The database stores this as JSON, so a field may be added, with a default, but never renamed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Amounts, HoldTerms, values::is_default};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Player {
    /// The `seq` of the latest receipt.
    pub version: i64,
    /// The economy version in force at `at_ms`.
    pub economy: i64,
    /// The instant that the rest describes. It never moves backwards.
    pub at_ms: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub frozen: bool,
    /// Every stat that the player ever had, also those that have left the economy.
    pub stats: BTreeMap<String, Balance>,
    /// Only actions with a cooldown or a limit are listed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub uses: BTreeMap<String, Use>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<Hold>,
    /// The stock that the player keeps or holds, by pool.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub taken: Amounts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Balance {
    /// What can be spent, so without what is held.
    pub amount: i64,
    /// When the running regeneration tick began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tick_ms: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub free_until_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    pub last_ms: i64,
    /// Uses of the limit in the period that `last_ms` lies in.
    pub times: i64,
}

/// An open hold, with the terms that it started with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub id: Uuid,
    pub action: String,
    pub expires_at_ms: i64,
    pub terms: HoldTerms,
    pub held: Amounts,
    pub take: Amounts,
    pub payout: Payout,
}

/// What an action gives, with scaled amounts read and the quantity multiplied in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payout {
    pub quantity: i64,
    pub reward: Amounts,
    /// Weights and rewards. It is rolled `quantity` times.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loot: Vec<(i64, Amounts)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refill: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub free_ms: Amounts,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub count: Amounts,
}

impl Player {
    pub fn amount(&self, stat: &str) -> i64 {
        self.stats.get(stat).map_or(0, |balance| balance.amount)
    }

    pub fn held(&self, stat: &str) -> i64 {
        self.holds.iter().filter_map(|hold| hold.held.get(stat)).sum()
    }

    /// What counts toward `cap` and `max`, and scales other amounts.
    pub fn total(&self, stat: &str) -> i64 {
        self.amount(stat) + self.held(stat)
    }

    /// The end of the stat's free time, if that is running.
    pub fn free_until_ms(&self, stat: &str) -> Option<i64> {
        self.stats.get(stat)?.free_until_ms.filter(|until_ms| *until_ms > self.at_ms)
    }

    /// When the first open hold times out.
    pub fn due_ms(&self) -> Option<i64> {
        self.holds.iter().map(|hold| hold.expires_at_ms).min()
    }
}
