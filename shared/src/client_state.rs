//! A player as the browser package gets them, keeps them and predicts from them.
//!
//! Released packages read this JSON, so a field may be added, with a default, but never renamed or
//! removed. The stored form, [`Player`], is free of that promise, and this one is free of the
//! database's. Both conversions name every field, so a new one must be placed on purpose.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Amounts, Balance, Economy, Hold, Members, Player, Use, collections::BTreeMap,
    values::is_default,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientState {
    version: i64,
    economy: i64,
    at_ms: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    created_ms: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    idle_ms: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    frozen: bool,
    stats: BTreeMap<String, Balance>,
    /// Also left out for a client that has said that it holds those with this tag.
    #[serde(default, skip_serializing_if = "Members::is_empty")]
    pub(crate) members: Members,
    /// Only where the economy has families.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) members_tag: Option<i64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    uses: BTreeMap<String, Use>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    holds: Vec<Arc<Hold>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    taken: Amounts,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    timers: Amounts,
}

impl ClientState {
    /// Leaves out the stats and timers that have left the economy.
    #[cfg_attr(not(feature = "decide"), allow(unused_mut))]
    pub(crate) fn new(mut player: Player, rules: &Economy) -> Self {
        #[cfg(feature = "decide")]
        player.wake_stats();
        let Player {
            version,
            economy,
            at_ms,
            // A client gets the player as of an instant at which no gain waits any more.
            arrived_ms: _,
            gains: _,
            created_ms,
            idle_ms,
            frozen,
            account: _,
            mut stats,
            #[cfg(feature = "decide")]
                resting: _,
            members,
            uses,
            holds,
            taken,
            mut timers,
        } = player;
        stats.retain(|name, _| rules.has_stat(name));
        timers.retain(|name, _| rules.timers.contains_key(name));
        Self {
            version,
            economy,
            at_ms,
            created_ms,
            idle_ms,
            frozen,
            stats,
            members_tag: (!rules.families.is_empty()).then(|| members.tag(rules)),
            members,
            uses,
            holds,
            taken,
            timers,
        }
    }
}

impl From<ClientState> for Player {
    fn from(state: ClientState) -> Self {
        let ClientState {
            version,
            economy,
            at_ms,
            created_ms,
            idle_ms,
            frozen,
            stats,
            members,
            members_tag: _,
            uses,
            holds,
            taken,
            timers,
        } = state;
        Self {
            version,
            economy,
            at_ms,
            created_ms,
            idle_ms,
            frozen,
            account: None,
            arrived_ms: None,
            gains: Vec::new(),
            stats,
            #[cfg(feature = "decide")]
            resting: crate::Resting::default(),
            members,
            uses,
            holds,
            taken,
            timers,
        }
    }
}
