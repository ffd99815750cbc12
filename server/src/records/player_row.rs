//! The stored form of a player.
//!
//! Their inventory lies beside the rest of their state, in the column `holdings`, and only the latest
//! changes to it are in the state. Each write of that column gets a new random stamp. A read says which stamp this server has
//! in memory, and the database sends the column only if the row has another. So the memory is never
//! trusted on its own, not even after a restore has given a version to another history.

use std::sync::Arc;

use statledger_shared::{Inventory, Player, PlayerId, api::Checkpoint, decide::PlayerStatus};
use uuid::Uuid;

use super::player_cache::PlayerCache;
use crate::{
    database::from_json,
    error::{Error, Result},
    json::to_json,
};

#[derive(Clone, Debug, Default)]
pub struct PlayerRow {
    pub version: i64,
    pub status: PlayerStatus,
    pub horizon_ms: i64,
    pub checkpoint: Option<Checkpoint>,
}

/// What a write puts in a player's row.
#[derive(Default)]
pub struct Encoded {
    /// The player without the packed part of their inventory, and their JSON.
    pub state: Option<(Arc<Player>, String)>,
    pub inventory_stamp: Option<Uuid>,
    /// Left out if the row has that stamp already.
    pub inventory: Option<String>,
}

/// If the write then fails, no row has the new stamp, and the next read sends the inventory.
pub fn encode_player(cache: &PlayerCache, id: &PlayerId, status: &PlayerStatus) -> Encoded {
    let PlayerStatus::Active(player) = status else {
        cache.forget(id);
        return Encoded::default();
    };
    let (mut rest, mut inventory_stamp, mut inventory) = (player.clone(), None, None);
    if player.inventory.needs_packing() {
        Arc::make_mut(&mut rest).inventory = Inventory::default();
        if !player.inventory.is_empty() {
            let packed = player.inventory.stamped(Uuid::new_v4());
            cache.note_inventory(id, &packed);
            (inventory_stamp, inventory) = (packed.stamp(), Some(to_json(&packed.as_column())));
        }
    } else if let stamp @ Some(_) = player.inventory.stamp() {
        Arc::make_mut(&mut rest).inventory = player.inventory.changes();
        inventory_stamp = stamp;
    }
    let json = to_json(&rest);
    Encoded { state: Some((rest, json)), inventory_stamp, inventory }
}

/// The inventory of a row that was read with the stamp of `known`.
pub fn stamped_inventory(
    cache: &PlayerCache,
    id: &PlayerId,
    known: Option<Inventory>,
    (stamp, json): (Option<Uuid>, Option<String>),
) -> Result<Inventory> {
    let Some(stamp) = stamp else { return Ok(Inventory::default()) };
    if let Some(known) = known.filter(|known| known.stamp() == Some(stamp)) {
        return Ok(known);
    }
    let json = json.ok_or_else(|| Error::Damaged(format!("{id}: the inventory is missing")))?;
    let inventory = decode_inventory(id.as_str(), Some(&json))?.stamped(stamp);
    cache.note_inventory(id, &inventory);
    Ok(inventory)
}

pub fn decode_inventory(id: &str, json: Option<&str>) -> Result<Inventory> {
    json.map_or(Ok(Inventory::default()), |json| from_json(json, id))
}

pub fn decode_player(id: &str, state: &str, inventory: Inventory) -> Result<Player> {
    Ok(with_inventory(from_json(state, id)?, inventory))
}

pub fn with_inventory(rest: Player, packed: Inventory) -> Player {
    Player { inventory: packed.with_changes(rest.inventory), ..rest }
}

/// A row without a state is that of an erasure which is not finished.
pub fn decode_status(
    id: &str,
    state: Option<String>,
    inventory: Inventory,
) -> Result<PlayerStatus> {
    let active = |state: String| decode_player(id, &state, inventory).map(Arc::new);
    Ok(state.map(active).transpose()?.map_or(PlayerStatus::Erased, PlayerStatus::Active))
}

pub fn decode_checkpoint(id: &str, json: Option<String>) -> Result<Option<Checkpoint>> {
    json.map(|json| from_json(&json, id)).transpose()
}
