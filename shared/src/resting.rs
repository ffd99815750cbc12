//! Stats that a player has and does not use at present.
//!
//! An economy may have hundreds of stats, of which a command touches a few. Where a player has many
//! that are no more than an amount, those are put to rest: they are shared between copies of the
//! player, and the database does not write them again. A change wakes the one stat.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Balance, Economy, Player, Stat};

/// Up to so many stats that could rest cost a command less than looking them up elsewhere would.
const MOST_AWAKE: usize = 32;

/// In the order of the names.
type SortedAmounts = Arc<[(Box<str>, i64)]>;

/// An entry counts only while [`Player::stats`] has none of that name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Resting {
    amounts: Option<SortedAmounts>,
    /// What the store calls these very amounts.
    #[serde(skip)]
    pub stamp: Option<Uuid>,
}

impl Resting {
    pub fn is_empty(&self) -> bool {
        self.amounts.is_none()
    }

    /// About the memory that the amounts take.
    pub fn size_bytes(&self) -> usize {
        self.iter().map(|(name, _)| size_of::<(Box<str>, i64)>() + name.len().max(16)).sum()
    }

    pub(crate) fn get(&self, stat: &str) -> Option<i64> {
        let amounts = self.amounts.as_ref()?;
        Some(amounts[amounts.binary_search_by_key(&stat, |(name, _)| name).ok()?].1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        self.amounts.iter().flat_map(|all| all.iter()).map(|(name, amount)| (&**name, *amount))
    }
}

impl PartialEq for Resting {
    fn eq(&self, other: &Self) -> bool {
        self.amounts == other.amounts
    }
}

impl Eq for Resting {}

impl Player {
    /// `economy` is the player's version. Time changes no stat that rests under it, and the next
    /// version wakes them all.
    pub(crate) fn put_stats_to_rest(&mut self, economy: &Economy) {
        let can_rest = |name: &String, balance: &Balance| {
            *balance == Balance { amount: balance.amount, ..Balance::default() }
                && !economy.stats.get(name).is_some_and(Stat::changes_with_time)
        };
        let idle = self.stats.iter().filter(|(name, balance)| can_rest(name, balance));
        if self.stats.len() <= MOST_AWAKE || idle.count() <= MOST_AWAKE {
            return;
        }
        self.wake_stats();
        let mut amounts = Vec::new();
        self.stats.retain(|name, balance| {
            let rests = can_rest(name, balance);
            amounts.extend(rests.then(|| (name.as_str().into(), balance.amount)));
            !rests
        });
        self.resting.amounts = Some(amounts.into());
    }

    pub(crate) fn wake_stats(&mut self) {
        if self.resting.is_empty() {
            return;
        }
        for (name, amount) in std::mem::take(&mut self.resting).iter() {
            if !self.stats.contains_key(name) {
                self.stats.insert(name.into(), Balance { amount, ..Balance::default() });
            }
        }
    }
}
