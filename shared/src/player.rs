//! Everything that the rules know of a player.
//!
//! The database stores this as JSON, so a field may be added, with a default, but never renamed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    Amounts, Args, Economy, End, HoldTerms, Members, PlayerId,
    collections::BTreeMap,
    family::split_member,
    formula::{Exact, Source},
    members::Sum,
    values::is_default,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Player {
    /// The `seq` of the latest receipt.
    pub version: i64,
    /// The economy version in force at `at_ms`.
    pub economy: i64,
    /// The instant that the rest describes. It never moves backwards.
    pub at_ms: i64,
    /// When the latest receipt arrived, if that was after `at_ms`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arrived_ms: Option<i64>,
    /// A player from format 1 has none, and is as old as the ledger.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_ms: Option<i64>,
    /// The time from the player's own latest command, or their creation, to `at_ms`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub idle_ms: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub frozen: bool,
    /// The other name of a guest who has been linked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<PlayerId>,
    /// Every stat that the player ever had, also those that have left the economy, unless it rests.
    pub stats: BTreeMap<String, Balance>,
    /// A client gets these among the other stats. The database keeps them with the members.
    #[cfg(feature = "decide")]
    #[serde(default, skip_serializing_if = "crate::Resting::is_empty")]
    pub resting: crate::Resting,
    /// The database keeps these apart from the rest.
    #[serde(default, skip_serializing_if = "Members::is_empty")]
    pub members: Members,
    /// Only actions with a cooldown or a limit are listed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub uses: BTreeMap<String, Use>,
    /// Shared, since each command copies the player and a hold may carry a long table of loot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<Arc<Hold>>,
    /// The stock that the player keeps or holds, by pool.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub taken: Amounts,
    /// The end of each timer that runs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub timers: Amounts,
    /// What keys have given after `at_ms`, oldest first. It joins the amounts as time passes it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gains: Vec<Gain>,
}

/// An amount that waits beside the player, so that what they did offline before it still counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gain {
    pub at_ms: i64,
    /// The version under which the stat has this name.
    pub economy: i64,
    pub stat: String,
    pub amount: i64,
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
    /// What a rate has earned of the next unit: trillionths, and of the next trillionth so many
    /// parts out of the rate's `per_ms`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fraction: (i64, i64),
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
    /// For how long after that a command which was made in time may still arrive. With 0 its end is
    /// judged on arrival.
    #[serde(default, skip_serializing_if = "is_default")]
    pub grace_ms: i64,
    /// It cannot be committed before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready_at_ms: Option<i64>,
    pub terms: HoldTerms,
    pub held: Amounts,
    pub take: Amounts,
    /// Has only the quantity if the payout is deferred.
    pub payout: Payout,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deferred: Option<Deferred>,
    /// The rewards that the commit gives whole. Room is kept for them until then.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub promised: Amounts,
    /// How it ends, once a `set` or a `reset` has taken some of its cost. That end follows at once,
    /// so no stored hold has one.
    #[serde(skip)]
    pub broken: Option<End>,
}

/// A payout with formulas, which the commit takes from the version that the hold started with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferred {
    pub economy: i64,
    /// The action's name in that version.
    pub action: String,
    pub args: Args,
    /// What the formulas read at the start. Absent where they are read at the commit.
    pub readings: Option<Vec<Reading>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading(pub(crate) Source, pub(crate) String, pub(crate) Exact);

/// What an action gives, with its amounts read and the quantity multiplied in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
        match split_member(stat) {
            Some(_) => self.members.get(stat),
            None => self.stats.get(stat).map_or_else(|| self.at_rest(stat), |it| it.amount),
        }
    }

    #[cfg(feature = "decide")]
    fn at_rest(&self, stat: &str) -> i64 {
        self.resting.get(stat).unwrap_or(0)
    }

    #[cfg(not(feature = "decide"))]
    fn at_rest(&self, _: &str) -> i64 {
        0
    }

    /// Wakes the stat, or gives the player a balance of it.
    pub(crate) fn balance_mut(&mut self, stat: &str) -> &mut Balance {
        let amount = self.amount(stat);
        let balance = self.stats.entry(stat.into()).or_default();
        balance.amount = amount;
        balance
    }

    pub fn set_amount(&mut self, stat: &str, amount: i64) {
        match split_member(stat) {
            Some(_) => self.members.set(stat, amount),
            // Only a stat that rests or is new needs a copy of its name.
            None => match self.stats.get_mut(stat) {
                Some(balance) => balance.amount = amount,
                None => self.balance_mut(stat).amount = amount,
            },
        }
    }

    /// Of the family's members that are in the economy, with what is held.
    pub(crate) fn sum(&self, economy: &Economy, family: &str) -> Sum {
        let mut sum = self.members.sum(economy, family);
        let mut seen = Vec::new();
        for stat in self.held_stats().filter(|stat| economy.is_of(family, stat)) {
            if !seen.contains(&stat) {
                seen.push(stat);
                sum.change(self.amount(stat), self.total(stat));
            }
        }
        sum
    }

    /// Every stat of which the player has or had a balance, and every member that they can spend or
    /// hold. A name may come more than once.
    pub fn stat_names(&self) -> impl Iterator<Item = &str> {
        let members = self.members.iter().map(|(stat, _)| stat);
        #[cfg(feature = "decide")]
        let members = members.chain(self.resting.iter().map(|(stat, _)| stat));
        let waiting = self.gains.iter().map(|gain| gain.stat.as_str());
        self.stats.keys().map(String::as_str).chain(members).chain(self.held_stats()).chain(waiting)
    }

    pub(crate) fn held_stats(&self) -> impl Iterator<Item = &str> {
        self.holds.iter().flat_map(|hold| hold.held.keys()).map(String::as_str)
    }

    pub fn held(&self, stat: &str) -> i64 {
        self.holds.iter().filter_map(|hold| hold.held.get(stat)).sum()
    }

    /// What counts toward `cap` and `max`, and scales other amounts.
    pub fn total(&self, stat: &str) -> i64 {
        self.amount(stat) + self.held(stat)
    }

    /// The sum of the stat's gains that wait.
    pub fn waiting(&self, stat: &str) -> i64 {
        self.gains.iter().filter(|gain| gain.stat == stat).map(|gain| gain.amount).sum()
    }

    /// What the player's receipts add up to.
    pub fn balance(&self, stat: &str) -> i64 {
        self.amount(stat) + self.waiting(stat)
    }

    /// What is sure to be added to the total, and so takes room under `max` already.
    pub(crate) fn owed(&self, stat: &str) -> i64 {
        let by_commit = |hold: &Arc<Hold>| {
            let spent = hold.held.get(stat).filter(|_| !hold.terms.refund).unwrap_or(&0);
            Some((hold.promised.get(stat)? - spent).max(0))
        };
        self.waiting(stat) + self.holds.iter().filter_map(by_commit).sum::<i64>()
    }

    /// When the latest receipt arrived.
    pub fn latest_ms(&self) -> i64 {
        self.arrived_ms.unwrap_or(0).max(self.at_ms)
    }

    /// The end of the stat's free time, if that is running.
    pub fn free_until_ms(&self, stat: &str) -> Option<i64> {
        self.stats.get(stat)?.free_until_ms.filter(|until_ms| *until_ms > self.at_ms)
    }

    /// When the first open hold times out, or the present if one is broken.
    pub(crate) fn due_ms(&self) -> Option<i64> {
        let due_ms = |hold: &Arc<Hold>| hold.broken.map_or(hold.expires_at_ms, |_| self.at_ms);
        self.holds.iter().map(due_ms).min()
    }

    /// When the first `timeout` receipt can wait no longer.
    pub fn receipt_due_ms(&self) -> Option<i64> {
        self.holds.iter().map(|hold| hold.expires_at_ms + hold.grace_ms).min()
    }
}
