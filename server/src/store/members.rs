//! A player's members, which lie beside their state in a column that few commands touch.
//!
//! Each write of that column gets a new random stamp. A read says which stamp this server has in
//! memory, and the database sends the members only if the row has another. So the memory is never
//! trusted on its own, not even after a restore has given a version to another history.

use std::time::Duration;

use moka::sync::Cache;
use statledger_shared::{Members, Player, PlayerId};
use uuid::Uuid;

use super::{Error, Result, from_json, to_json};

/// The first schema with the columns `members` and `members_stamp`.
pub(super) const MEMBERS_SCHEMA: i64 = 4;
/// Enough for about 17,000 players who own 500 kinds each.
const MAX_BYTES: u64 = 256 << 20;
/// About the longest pause within one sitting of a game.
const KEPT_FOR: Duration = Duration::from_secs(600);

/// The members of the players who were lately read or written.
#[derive(Clone)]
pub(super) struct RecentMembers(Cache<PlayerId, Members>);

/// What a write puts in a player's row.
#[derive(Default)]
pub(super) struct Encoded {
    pub state: Option<String>,
    pub stamp: Option<Uuid>,
    /// Left out if the row has this stamp already.
    pub members: Option<String>,
}

impl Default for RecentMembers {
    fn default() -> Self {
        // The constant stands for the key and the cache's own records.
        let weigh = |_: &PlayerId, members: &Members| 400 + members.size_bytes() as u32;
        Self(Cache::builder().max_capacity(MAX_BYTES).weigher(weigh).time_to_idle(KEPT_FOR).build())
    }
}

impl RecentMembers {
    pub fn get(&self, player: &PlayerId) -> Option<Members> {
        self.0.get(player)
    }

    /// The members of a row, which was read with the stamp of `known`.
    pub fn decode(
        &self,
        player: &PlayerId,
        known: Option<Members>,
        (stamp, json): (Option<Uuid>, Option<String>),
    ) -> Result<Members> {
        let Some(stamp) = stamp else { return Ok(Members::default()) };
        if let Some(known) = known.filter(|known| known.stamp() == Some(stamp)) {
            return Ok(known);
        }
        let json = json.ok_or_else(|| Error::Damaged(format!("{player}: members are missing")))?;
        let members = from_json::<Members>(&json, player.as_str())?.stamped(stamp);
        self.0.insert(player.clone(), members.clone());
        Ok(members)
    }

    /// If the write then fails, no row has the new stamp, and the next read sends the members.
    pub fn encode(&self, player: &PlayerId, state: Option<&Player>) -> Encoded {
        let Some(state) = state else {
            self.0.invalidate(player);
            return Encoded::default();
        };
        if state.members.is_empty() {
            return Encoded { state: Some(to_json(state)), ..Encoded::default() };
        }
        let rest = Some(to_json(&Player { members: Members::default(), ..state.clone() }));
        if let stamp @ Some(_) = state.members.stamp() {
            return Encoded { state: rest, stamp, members: None };
        }
        let members = state.members.stamped(Uuid::new_v4());
        self.0.insert(player.clone(), members.clone());
        Encoded { state: rest, stamp: members.stamp(), members: Some(to_json(&members)) }
    }
}
