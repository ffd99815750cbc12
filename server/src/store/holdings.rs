//! A player's holdings: their inventory, which lies beside their state in a column
//! that few commands touch.
//!
//! Each write of that column gets a new random stamp. A read says which stamp this server has in
//! memory, and the database sends the column only if the row has another. So the memory is never
//! trusted on its own, not even after a restore has given a version to another history.

use std::time::Duration;

use moka::sync::Cache;
use statledger_shared::{Inventory, Player, PlayerId};
use uuid::Uuid;

use super::{Error, Result, from_json, to_json};

/// Enough for about 17,000 players who own 500 kinds each.
const MAX_BYTES: u64 = 256 << 20;
/// About the longest pause within one sitting of a game.
const KEPT_FOR: Duration = Duration::from_secs(600);

#[derive(Clone, Default)]
pub(super) struct Holdings(Inventory);

impl Holdings {
    pub fn parse(json: Option<&str>, player: &str) -> Result<Self> {
        json.map_or(Ok(Inventory::default()), |it| from_json(it, player)).map(Self)
    }

    /// The whole player, from these and the rest of their state.
    pub fn join(self, state: &str, player: &str) -> Result<Player> {
        Ok(Player { inventory: self.0, ..from_json(state, player)? })
    }

    /// `None` once an amount has changed.
    pub fn stamp(&self) -> Option<Uuid> {
        self.0.stamp()
    }

    fn stamped(self, stamp: Uuid) -> Self {
        Self(self.0.stamped(stamp))
    }
}

/// The holdings of the players who were lately read or written.
#[derive(Clone)]
pub(super) struct RecentHoldings(Cache<PlayerId, Holdings>);

/// What a write puts in a player's row.
#[derive(Default)]
pub(super) struct Encoded {
    pub state: Option<String>,
    pub stamp: Option<Uuid>,
    /// Left out if the row has this stamp already.
    pub holdings: Option<String>,
}

impl Default for RecentHoldings {
    fn default() -> Self {
        // The constant stands for the key and the cache's own records.
        let weigh = |_: &PlayerId, holdings: &Holdings| (400 + holdings.0.size_bytes()) as u32;
        Self(Cache::builder().max_capacity(MAX_BYTES).weigher(weigh).time_to_idle(KEPT_FOR).build())
    }
}

impl RecentHoldings {
    pub fn get(&self, player: &PlayerId) -> Option<Holdings> {
        self.0.get(player)
    }

    /// The holdings of a row, which was read with the stamp of `known`.
    pub fn decode(
        &self,
        player: &PlayerId,
        known: Option<Holdings>,
        (stamp, json): (Option<Uuid>, Option<String>),
    ) -> Result<Holdings> {
        let Some(stamp) = stamp else { return Ok(Holdings::default()) };
        if let Some(known) = known.filter(|known| known.stamp() == Some(stamp)) {
            return Ok(known);
        }
        let json = json.ok_or_else(|| Error::Damaged(format!("{player}: holdings are missing")))?;
        let holdings = Holdings::parse(Some(&json), player.as_str())?.stamped(stamp);
        self.0.insert(player.clone(), holdings.clone());
        Ok(holdings)
    }

    /// If the write then fails, no row has the new stamp, and the next read sends the holdings.
    pub fn encode(&self, player: &PlayerId, state: Option<&Player>) -> Encoded {
        let Some(state) = state else {
            self.0.invalidate(player);
            return Encoded::default();
        };
        if state.inventory.is_empty() {
            return Encoded { state: Some(to_json(state)), ..Encoded::default() };
        }
        let mut rest = state.clone();
        let holdings = Holdings(std::mem::take(&mut rest.inventory));
        let state = Some(to_json(&rest));
        if let stamp @ Some(_) = holdings.stamp() {
            return Encoded { state, stamp, holdings: None };
        }
        let holdings = holdings.stamped(Uuid::new_v4());
        self.0.insert(player.clone(), holdings.clone());
        let json = to_json(&holdings.0.as_column());
        Encoded { state, stamp: holdings.stamp(), holdings: Some(json) }
    }
}
