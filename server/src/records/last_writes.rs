//! Players as this server last wrote them, so that their next command need not load them.
//!
//! A copy may be stale at any moment. Whatever is decided on one must therefore be written under the
//! version guard, or be decided again.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicI32, Ordering::Relaxed},
    },
    time::Duration,
};

use statledger_shared::{Player, PlayerId, api::LoadKeys, decide::made_at_ms};
use uuid::Uuid;

use crate::memo::Memo;

/// Enough for about 25,000 players with a few stats each.
const BYTES: usize = 48 << 20;
/// About the longest pause within one sitting of a game.
const LIFETIME: Duration = Duration::from_secs(600);
/// A stale copy costs about as much as so many current ones save.
const COST_OF_STALE: i32 = 8;
/// Bounds how long it takes to notice that players have begun or ceased to stay with one server.
const MOST_TRUST: i32 = 1000;

/// What a player's row has for the server's own use, which their next write carries on.
#[derive(Clone, Default)]
pub struct Bookkeeping {
    /// Random, and new with each write. It tells two histories apart that reach the same version, as
    /// after a restore.
    pub stamp: i64,
    pub feed_alias: Option<i64>,
    pub newest_id_ms: Option<i64>,
    /// See `receipt_lists.rs`.
    pub latest_ids: Vec<u8>,
}

pub struct LastWrite {
    /// Without the packed part of their inventory, which has this stamp.
    pub player: Arc<Player>,
    pub inventory_stamp: Option<Uuid>,
    pub horizon_ms: i64,
    pub bookkeeping: Bookkeeping,
}

pub struct LastWrites {
    players: Memo<PlayerId, Arc<LastWrite>>,
    /// Below 0 while other servers write to this one's players too often.
    trust: AtomicI32,
}

impl Default for LastWrites {
    fn default() -> Self {
        Self { players: Memo::new(BYTES, LIFETIME), trust: AtomicI32::new(MOST_TRUST) }
    }
}

impl LastWrites {
    pub fn are_worth_trying(&self) -> bool {
        self.trust.load(Relaxed) >= 0
    }

    /// The players of whom the keys ask nothing but ids that are later than all of theirs.
    pub fn recall<'k>(&self, keys: &LoadKeys<'k>) -> BTreeMap<&'k PlayerId, Arc<LastWrite>> {
        let mut found = BTreeMap::new();
        for (player, id) in &keys.receipts {
            let last = found.entry(*player).or_insert_with(|| self.players.get(player));
            last.take_if(|last| {
                let newest_ms = last.bookkeeping.newest_id_ms;
                newest_ms.is_none() || made_at_ms(*id) <= newest_ms
            });
        }
        keys.reversals.iter().for_each(|(player, _)| drop(found.remove(player)));
        found.into_iter().filter_map(|(player, last)| Some((player, last?))).collect()
    }

    /// For a write that has committed. `replaced` is the stamp that it found on the row.
    pub fn note(&self, id: &PlayerId, replaced: i64, last: LastWrite, json_bytes: usize) {
        // A map's first entry takes the room of eleven.
        let bytes = 1200 + 4 * json_bytes;
        if let Some(before) = self.players.insert_weighing(id.clone(), Arc::new(last), bytes) {
            let gain = if before.bookkeeping.stamp == replaced { 1 } else { -COST_OF_STALE };
            let trust = self.trust.load(Relaxed) + gain;
            self.trust.store(trust.clamp(-MOST_TRUST, MOST_TRUST), Relaxed);
        }
    }

    pub fn forget(&self, id: &PlayerId) {
        self.players.remove(id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_are_tried_only_while_few_are_stale() {
        let (writes, id) = (LastWrites::default(), PlayerId::parse("alice").unwrap());
        for (stale_every, is_worth_it) in [(20, true), (2, false), (5, false), (20, true)] {
            for stamp in 0..5000 {
                let bookkeeping = Bookkeeping { stamp: stamp + 1, ..Bookkeeping::default() };
                let (player, inventory_stamp, horizon_ms) = Default::default();
                let last = LastWrite { player, inventory_stamp, horizon_ms, bookkeeping };
                writes.note(&id, if stamp % stale_every == 0 { -1 } else { stamp }, last, 0);
            }
            assert_eq!(writes.are_worth_trying(), is_worth_it, "one in {stale_every}");
        }
    }
}
