//! A player as the browser package gets them, keeps them and predicts from them.
//!
//! Released packages read this JSON, so a field may be added, with a default, but never renamed or
//! removed. The stored form, [`Player`], is free of that promise, and this one is free of the
//! database's. Both conversions name every field, so a new one must be placed on purpose.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use uuid::Uuid;

use super::{AutoState, Balance, Hold, MemberMap, Player, Use};
use crate::{
    base::{Amounts, BTreeMap, is_default},
    economy::Economy,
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
    #[serde(default, skip_serializing_if = "MemberMap::is_empty")]
    pub(crate) members: MemberMap,
    /// Only where the economy has families or instances.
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
    #[serde(default, skip_serializing_if = "is_default")]
    automatic: AutoState,
    #[serde(default, skip_serializing_if = "is_default")]
    last_instance: i64,
    /// What the ids of the player's instances and parcels follow from. Only where the economy has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub salt: Option<Uuid>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) dev_clock: bool,
}

impl ClientState {
    /// Leaves out the stats and timers that have left the economy.
    pub(crate) fn new(mut player: Player, rules: &Economy, salt: Uuid) -> Self {
        player.unpack_stats();
        #[rustfmt::skip]
        let Player {
            version, economy, at_ms, created_ms, idle_ms, frozen, mut stats, inventory, uses, holds,
            taken, mut timers, automatic, last_instance, account: _, unlinks: _, earlier_activity: _, missed_parcels: _, active_date: _, scores: _,
            // A client gets the player as of an instant at which no gain waits any more.
            arrived_ms: _, gains: _,
        } = player;
        let has_instances = !rules.instances.is_empty();
        stats.retain(|name, _| rules.has_stat(name));
        timers.retain(|name, _| rules.has_timer(name));
        Self {
            version,
            economy,
            at_ms,
            created_ms,
            idle_ms,
            frozen,
            stats,
            members_tag: (!rules.families.is_empty() || has_instances)
                .then(|| inventory.tag(rules)),
            members: MemberMap(inventory),
            uses,
            holds,
            taken,
            timers,
            automatic,
            last_instance,
            salt: rules.needs_salt().then_some(salt),
            dev_clock: false,
        }
    }
}

impl From<ClientState> for Player {
    #[rustfmt::skip]
    fn from(state: ClientState) -> Self {
        let ClientState {
            version, economy, at_ms, created_ms, idle_ms, frozen, stats, uses, holds, taken, timers,
            automatic, last_instance, salt: _, members: MemberMap(inventory), members_tag: _, dev_clock: _,
        } = state;
        Self {
            version, economy, at_ms, created_ms, idle_ms, frozen, stats, uses, holds, taken, timers,
            automatic, last_instance, inventory, account: None, arrived_ms: None, gains: Vec::new(), unlinks: 0,
            earlier_activity: None,
            missed_parcels: 0, active_date: 0, scores: BTreeMap::new(),
        }
    }
}
