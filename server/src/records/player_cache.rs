//! What this server remembers of players. Any of it may be missing, which costs a query. Each kind
//! has a bound of its own, so that a flood of one pushes out no other.

use std::{
    hash::{BuildHasher, RandomState},
    sync::{
        OnceLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use statledger_shared::{
    Inventory, Kind, PlayerId,
    decide::{Credential, Write},
};
use uuid::Uuid;

use super::last_writes::LastWrites;
use crate::memo::Memo;

/// Enough for about 17,000 players who own 500 kinds each.
const INVENTORY_BYTES: u64 = 256 << 20;
/// About the longest pause within one sitting of a game.
const INVENTORY_IDLE: Duration = Duration::from_secs(600);

const LINKS: usize = 200_000;
const PASSES: usize = 50_000;
/// About the longest pause within one sitting of a game.
const LINK_LIFETIME: Duration = Duration::from_secs(600);
/// How long a freeze, an erasure or a link on another server may go unnoticed by a counter, and a
/// link that was undone there by a read. A query for each count would cost more than the count does.
const PASS_LIFETIME: Duration = Duration::from_secs(5);
/// At the peak rate an id keeps its slot for about as long as Redis keeps a receipt.
const ID_SLOTS: usize = 1 << 19;

pub struct PlayerCache {
    pub last_writes: LastWrites,
    /// The guest of each linked account, so that a linked player costs no more queries than another.
    guests: Memo<PlayerId, PlayerId>,
    /// Players who were found to be neither frozen nor erased, with the kind of token that they had.
    passes: Memo<PlayerId, Credential>,
    /// As they were last read or written. One is used only if the player's row has its stamp.
    inventories: moka::sync::Cache<PlayerId, Inventory>,
    /// The ids of recent commands, in a table of fixed size that takes no lock. Only a server with
    /// Redis makes it.
    recent_ids: OnceLock<(RandomState, Box<[AtomicU32]>)>,
}

impl Default for PlayerCache {
    fn default() -> Self {
        // The constant stands for the key and the cache's own records.
        let weigh = |_: &PlayerId, inventory: &Inventory| (400 + inventory.size_bytes()) as u32;
        let inventories = moka::sync::Cache::builder().max_capacity(INVENTORY_BYTES).weigher(weigh);
        Self {
            last_writes: LastWrites::default(),
            guests: Memo::new(LINKS, LINK_LIFETIME),
            passes: Memo::new(PASSES, PASS_LIFETIME),
            inventories: inventories.time_to_idle(INVENTORY_IDLE).build(),
            recent_ids: OnceLock::new(),
        }
    }
}

impl PlayerCache {
    /// The name itself, unless this server has found it linked a moment ago.
    pub fn id_of(&self, name: &PlayerId) -> PlayerId {
        self.guests.get_within(name, PASS_LIFETIME).unwrap_or_else(|| name.clone())
    }

    /// For a request, whose judge notices if the link has been undone.
    pub fn likely_guest_of(&self, name: &PlayerId) -> Option<PlayerId> {
        self.guests.get(name)
    }

    pub fn forget_link(&self, account: &PlayerId) {
        self.guests.remove(account);
    }

    pub fn note_link(&self, account: PlayerId, guest: PlayerId) {
        self.guests.insert(account, guest);
    }

    pub fn has_passed(&self, name: &PlayerId, credential: Credential) -> bool {
        self.passes.get(&self.id_of(name)) == Some(credential)
    }

    pub fn note_pass(&self, name: &PlayerId, credential: Credential) {
        self.passes.insert(self.id_of(name), credential);
    }

    /// Makes this server's own freezes, erasures and links count at once.
    pub fn note_commit(&self, writes: &[Write]) {
        for write in writes {
            if write.state().is_none_or(|state| state.frozen)
                || write.receipts.iter().any(|stored| stored.receipt.kind == Kind::Link)
            {
                self.passes.remove(&write.player);
            }
            let unlinked = write.receipts.iter().filter_map(|stored| stored.receipt.unlinked());
            unlinked.for_each(|account| self.forget_link(account));
        }
    }

    pub fn inventory(&self, id: &PlayerId) -> Option<Inventory> {
        self.inventories.get(id)
    }

    pub fn note_inventory(&self, id: &PlayerId, inventory: &Inventory) {
        self.inventories.insert(id.clone(), inventory.clone());
    }

    /// For a name that no longer has a state.
    pub fn forget(&self, id: &PlayerId) {
        self.last_writes.forget(id);
        self.inventories.invalidate(id);
    }

    /// Remembers the id of a command that has just arrived, and says whether it did so already.
    ///
    /// Redis has a receipt only once its command has been repeated, so asking it about every
    /// command would cost each a round trip and nearly always find nothing. A wrong answer here
    /// costs only that trip or a visit to the database.
    pub fn may_be_a_repeat(&self, id: Uuid) -> bool {
        let new = || (RandomState::new(), (0..ID_SLOTS).map(|_| AtomicU32::new(0)).collect());
        let (hasher, slots) = self.recent_ids.get_or_init(new);
        let hash = hasher.hash_one(id);
        let mark = (hash >> 32) as u32;
        slots[hash as usize % ID_SLOTS].swap(mark, Relaxed) == mark
    }
}
