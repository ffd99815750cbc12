//! Which ids of commands this server has seen lately.
//!
//! Redis has a receipt only once its command has been repeated, so asking it about every command
//! would cost each a round trip and nearly always find nothing. A wrong answer here costs only that
//! trip or a visit to the database.

use std::{
    hash::{BuildHasher, RandomState},
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use uuid::Uuid;

/// At the peak rate an id keeps its slot for about as long as Redis keeps a receipt.
const SLOTS: usize = 1 << 19;

pub struct SeenIds {
    hasher: RandomState,
    slots: Box<[AtomicU32]>,
}

impl Default for SeenIds {
    fn default() -> Self {
        Self { hasher: RandomState::new(), slots: (0..SLOTS).map(|_| AtomicU32::new(0)).collect() }
    }
}

impl SeenIds {
    /// Remembers the id, and says whether it was remembered already.
    pub fn note(&self, id: Uuid) -> bool {
        let hash = self.hasher.hash_one(id);
        let mark = (hash >> 32) as u32;
        self.slots[hash as usize % SLOTS].swap(mark, Relaxed) == mark
    }
}
