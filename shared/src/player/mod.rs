//! Everything that the rules know of a player, and the forms in which others get to see it.
//!
//! The database stores a [`Player`] as JSON, so a field may be added, with a default, but never
//! renamed.

mod automatic;
mod client_state;
mod hold;
mod instances;
mod inventory;
mod kept_sums;
mod receipt;
mod refusal;
mod view;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use self::{
    automatic::*, client_state::*, hold::*, instances::*, inventory::*, receipt::*, refusal::*,
    view::*,
};
use crate::{
    base::{Amounts, BTreeMap, NEVER, PlayerId, is_default, split_member},
    economy::{Economy, TimerKind},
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
    /// How many links support has undone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unlinks: i64,
    /// Set while the latest receipts say nothing of the player, as a gift to all players does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_activity: Option<Activity>,
    /// Every stat that the player ever had, also those that have left the economy, unless it is
    /// packed in the inventory. An entry here takes the place of a packed one.
    pub stats: BTreeMap<String, Balance>,
    /// The database keeps this apart from the rest.
    #[serde(flatten)]
    pub inventory: Inventory,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub automatic: AutoState,
    /// The number of the latest instance that the player has got.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_instance: i64,
    /// How many parcels the game had sent to all players when this one was created.
    #[serde(default, skip_serializing_if = "is_default")]
    pub missed_parcels: i64,
    /// The latest game day on which a command of the player's own arrived.
    #[serde(default, skip_serializing_if = "is_default")]
    pub active_date: i64,
    /// What each leaderboard was last told of the player.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scores: BTreeMap<String, Score>,
}

/// A board's edition, a round of it, and the number by which the score sorts there, best first. The
/// last is `None` for a player who is not listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score(pub i64, pub i64, pub Option<i64>);

/// One of a player's receipts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    pub seq: i64,
    pub arrived_ms: i64,
}

/// An amount that waits beside the player, so that what they did offline before it still counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gain {
    pub at_ms: i64,
    /// The version under which the stat has this name.
    pub economy: i64,
    pub stat: String,
    pub amount: i64,
    /// What another player has accepted of this stat, or of this kind of instance. It has left the
    /// player, and still counts toward `cap` and `max` until this instant.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sold: i64,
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

impl Player {
    pub fn amount(&self, stat: &str) -> i64 {
        match split_member(stat) {
            Some(_) => self.inventory.member(stat),
            None => self.stats.get(stat).map_or_else(|| self.inventory.stat(stat), |it| it.amount),
        }
    }

    /// Unpacks the stat, or gives the player a balance of it.
    fn balance_mut(&mut self, stat: &str) -> &mut Balance {
        let amount = self.amount(stat);
        let balance = self.stats.entry(stat.into()).or_default();
        balance.amount = amount;
        balance
    }

    pub fn set_amount(&mut self, stat: &str, amount: i64) {
        match split_member(stat) {
            Some(_) => self.inventory.set_member(stat, amount),
            // Only a stat that is packed or is new needs a copy of its name.
            None => match self.stats.get_mut(stat) {
                Some(balance) => balance.amount = amount,
                None => self.balance_mut(stat).amount = amount,
            },
        }
    }

    /// Gives the new amount. Most of what a run does is this, so it looks the stat up only once.
    pub(crate) fn add_amount(&mut self, stat: &str, delta: i64) -> i64 {
        if let Some(balance) = self.stats.get_mut(stat).filter(|_| split_member(stat).is_none()) {
            balance.amount += delta;
            return balance.amount;
        }
        let amount = self.amount(stat) + delta;
        self.set_amount(stat, amount);
        amount
    }

    /// Of the family's members that are in the economy, with what is held.
    pub(crate) fn sum(&self, economy: &Economy, family: &str) -> Sum {
        let mut sum = self.inventory.sum(economy, family);
        let mut seen = Vec::new();
        for stat in self.held_stats().filter(|stat| economy.is_of(family, stat)) {
            if !seen.contains(&stat) {
                seen.push(stat);
                sum.change(self.amount(stat), self.total(stat));
            }
        }
        sum
    }

    /// The total of each of the family's members that the player owns, in the order of their names.
    pub(crate) fn owned(&self, economy: &Economy, family: &str) -> Amounts {
        let names = self.inventory.under(family).map(|(stat, _)| stat).chain(self.held_stats());
        let members = names.filter(|stat| economy.is_of(family, stat));
        members.map(|stat| (stat.into(), self.total(stat))).collect()
    }

    /// When what goes on for `away_ms` after their own latest command comes to rest.
    pub(crate) fn away_until_ms(&self, away_ms: Option<i64>) -> i64 {
        away_ms.map_or(NEVER, |away_ms| self.at_ms - self.idle_ms + away_ms)
    }

    /// Every stat of which the player has or had a balance, and every member that they can spend or
    /// hold. A name may come more than once.
    pub fn stat_names(&self) -> impl Iterator<Item = &str> {
        let packed = self.inventory.members().chain(self.inventory.stats()).map(|(stat, _)| stat);
        let waiting =
            self.gains.iter().filter(|gain| gain.amount > 0).map(|gain| gain.stat.as_str());
        self.stats.keys().map(String::as_str).chain(packed).chain(self.held_stats()).chain(waiting)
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

    /// What was sold of it after `at_ms`.
    pub(crate) fn sold(&self, stat: &str) -> i64 {
        self.gains.iter().filter(|gain| gain.stat == stat).map(|gain| gain.sold).sum()
    }

    /// The open holds that are parcels.
    pub fn parcels(&self) -> impl Iterator<Item = (&Hold, &Parcel)> {
        self.holds.iter().filter_map(|hold| Some((&**hold, hold.parcel.as_deref()?)))
    }

    /// What the player's receipts add up to.
    pub fn balance(&self, stat: &str) -> i64 {
        self.amount(stat) + self.waiting(stat)
    }

    /// What is sure to be added to the total, and so takes room under `max` already.
    pub(crate) fn owed(&self, stat: &str) -> i64 {
        let by_commit = |hold: &Arc<Hold>| {
            let promised = hold.promised.get(stat)?;
            let spent = hold.held.get(stat).filter(|_| !hold.terms.refund).unwrap_or(&0);
            Some((promised - spent).max(0))
        };
        self.waiting(stat) + self.sold(stat) + self.holds.iter().filter_map(by_commit).sum::<i64>()
    }

    /// When the latest receipt arrived.
    pub fn latest_ms(&self) -> i64 {
        self.arrived_ms.unwrap_or(0).max(self.at_ms)
    }

    /// The latest receipt that came about because of this very player.
    pub fn last_activity(&self) -> Activity {
        self.earlier_activity
            .unwrap_or(Activity { seq: self.version, arrived_ms: self.latest_ms() })
    }

    /// The end of the timer, if that is running. The stored form and the client's keep the end of
    /// a free time beside its stat, which only this type has to know.
    pub(crate) fn timer_end_ms(&self, kind: TimerKind, name: &str) -> Option<i64> {
        let end_ms = match kind {
            TimerKind::Named => self.timers.get(name).copied(),
            TimerKind::Free => self.stats.get(name)?.free_until_ms,
        };
        end_ms.filter(|end_ms| *end_ms > self.at_ms)
    }

    pub(crate) fn set_timer_end(&mut self, kind: TimerKind, name: &str, end_ms: i64) {
        match kind {
            TimerKind::Named if end_ms > self.at_ms => _ = self.timers.insert(name.into(), end_ms),
            TimerKind::Named => _ = self.timers.remove(name),
            TimerKind::Free => self.balance_mut(name).free_until_ms = Some(end_ms),
        }
    }

    /// Moves all that runs for a stat, but not its amount, to the stat's new name.
    pub(crate) fn rename_running_times(&mut self, from: &str, to: &str) {
        if let Some(Balance { tick_ms, free_until_ms, fraction, amount: _ }) =
            self.stats.remove(from)
        {
            let balance = self.stats.entry(to.into()).or_default();
            (balance.tick_ms, balance.fraction) = (tick_ms, fraction);
            balance.free_until_ms = balance.free_until_ms.max(free_until_ms);
        }
    }

    /// Brings the player back from the future. Every field is named, so that a new instant cannot
    /// be forgotten.
    #[cfg(feature = "decide")]
    pub(crate) fn move_back_to(&mut self, now_ms: i64) {
        #[rustfmt::skip]
        let Self {
            at_ms, arrived_ms, created_ms, stats, uses, holds, timers,
            version: _, economy: _, idle_ms: _, frozen: _, account: _, inventory: _, taken: _,
            unlinks: _, earlier_activity: _, automatic: _, last_instance: _,
            missed_parcels: _, active_date, scores: _,
            // The player is at the latest arrival, by which every gain has joined.
            gains: _,
        } = self;
        (*arrived_ms, *active_date) = (None, (*active_date).min(now_ms / 86_400_000));
        let ahead_ms = (*at_ms - now_ms).max(0);
        // What is running keeps the time that it has left.
        let mut running: Vec<_> = timers.values_mut().chain([at_ms]).collect();
        for Balance { tick_ms, free_until_ms, amount: _, fraction: _ } in stats.values_mut() {
            running.extend(tick_ms.iter_mut().chain(free_until_ms));
        }
        for hold in holds.iter_mut().map(Arc::make_mut) {
            running.extend(hold.ready_at_ms.iter_mut().chain([&mut hold.expires_at_ms]));
        }
        running.into_iter().for_each(|ms| *ms -= ahead_ms);
        // What happened before the jump stays when it was, so that no limit opens again.
        for past_ms in uses.values_mut().map(|last| &mut last.last_ms).chain(created_ms) {
            *past_ms = now_ms.min(*past_ms);
        }
    }

    /// Where a player has many stats that are no more than an amount, packs those in the inventory.
    /// `economy` is the player's version: time changes no stat that is packed under it, and the next
    /// version unpacks them all.
    #[cfg(feature = "decide")]
    pub(crate) fn pack_stats(&mut self, economy: &Economy) {
        /// Up to so many such stats cost a command less than looking them up elsewhere would.
        const MOST_UNPACKED: usize = 32;
        let is_plain = |name: &String, balance: &Balance| {
            *balance == Balance { amount: balance.amount, ..Balance::default() }
                && !economy.stats.get(name).is_some_and(|stat| stat.changes_with_time())
        };
        let plain = self.stats.iter().filter(|(name, balance)| is_plain(name, balance));
        if self.stats.len() > MOST_UNPACKED && plain.count() > MOST_UNPACKED {
            self.unpack_stats();
            let plain = self.stats.iter().filter(|(name, balance)| is_plain(name, balance));
            self.inventory.pack_stats(plain.map(|(name, balance)| (&**name, balance.amount)));
            self.stats.retain(|name, balance| !is_plain(name, balance));
        }
    }

    pub(crate) fn unpack_stats(&mut self) {
        // Only a server packs any, so a browser needs no code for this.
        if cfg!(not(feature = "decide")) {
            return;
        }

        for (name, amount) in self.inventory.stats() {
            if !self.stats.contains_key(name) {
                self.stats.insert(name.into(), Balance { amount, ..Balance::default() });
            }
        }
        self.inventory.drop_stats();
    }

    /// Whether the end of this open hold is judged only on arrival.
    pub fn hold_needs_network(&self, id: Uuid) -> bool {
        self.holds.iter().any(|hold| hold.id == id && (hold.grace_ms == 0 || hold.parcel.is_some()))
    }

    /// Whether an open hold's arguments name the instance with this id.
    pub(crate) fn is_busy(&self, id: &str) -> bool {
        self.holds.iter().any(|hold| hold.names(id))
    }

    pub(crate) fn has_broken_hold(&self) -> bool {
        self.holds.iter().any(|hold| hold.broken.is_some())
    }

    /// When the first open hold times out, or the present if one is broken.
    pub(crate) fn due_ms(&self) -> Option<i64> {
        let due_ms = |hold: &Arc<Hold>| hold.broken.map_or(hold.expires_at_ms, |_| self.at_ms);
        self.holds.iter().map(due_ms).min()
    }

    /// When a reset will next take from what the holds contain.
    pub(crate) fn next_break_ms(&self, economy: &Economy) -> i64 {
        let mut break_ms = NEVER;
        let mut last = "";
        // The search for the end of a wait asks this at each hold's deadline, so it must be quick.
        for stat in self.held_stats().filter(|stat| std::mem::replace(&mut last, stat) != *stat) {
            if let Some((per, initial)) = economy.reset_of(stat)
                && self.held(stat) > initial
            {
                break_ms = break_ms.min(economy.periods().next_reset_ms(per, self.at_ms));
            }
        }
        break_ms
    }

    /// When the first `timeout` receipt can wait no longer.
    pub fn receipt_due_ms(&self) -> Option<i64> {
        self.holds.iter().map(|hold| hold.expires_at_ms + hold.grace_ms).min()
    }
}
