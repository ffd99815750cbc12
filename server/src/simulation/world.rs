//! What all the tasks of one run share.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use rand::{RngExt, rngs::StdRng};
use statledger_shared::{PlayerId, decide::Request};
use tokio::{task::AbortHandle, time::Instant};

use super::{
    check::Told,
    tables::{Locks, Tables},
};
use crate::{commands::group::CommittedReply, economy::versions::VersionCache, lane::Lane};

pub const PLAYERS: usize = 4;
pub const SERVERS: usize = 3;
pub const STORMY_FOR: Duration = Duration::from_secs(90);

/// Everything in one run. All its randomness comes from one generator, on one thread.
pub struct World {
    pub started: Instant,
    pub random: Mutex<StdRng>,
    pub memory: Mutex<Tables>,
    pub locks: Locks,
    pub servers: Servers,
    pub told: Mutex<Vec<Told>>,
}

impl World {
    pub fn pick(&self, range: Range<i64>) -> i64 {
        self.random.lock().unwrap().random_range(range)
    }

    pub fn choose<'a, T>(&self, among: &'a [T]) -> &'a T {
        &among[self.pick(0..among.len() as i64) as usize]
    }

    pub fn is_stormy(&self) -> bool {
        self.started.elapsed() < STORMY_FOR
    }

    /// Faults stop with the storm, so that everything can come to rest.
    pub fn fault(&self, percent: i64) -> bool {
        self.is_stormy() && self.pick(0..100) < percent
    }

    pub async fn pause(&self, ms: Range<i64>) {
        tokio::time::sleep(Duration::from_millis(self.pick(ms) as u64)).await;
    }

    pub fn elapsed_ms(&self) -> i64 {
        self.started.elapsed().as_millis() as i64
    }

    pub fn memory(&self) -> MutexGuard<'_, Tables> {
        let mut memory = self.memory.lock().unwrap();
        memory.elapsed_ms = self.elapsed_ms();
        memory
    }
}

pub fn player(number: usize) -> PlayerId {
    PlayerId::parse(&format!("p{number}")).unwrap()
}

pub type Server = (Arc<Lane<Request, CommittedReply>>, AbortHandle);

#[derive(Default)]
pub struct Servers {
    pub running: Mutex<BTreeMap<usize, Server>>,
    /// For showing players. Each committer has its own.
    pub versions: VersionCache,
    /// Misses writes and takes late ones, so it is staler than Redis may be.
    pub cache: Mutex<BTreeMap<PlayerId, CommittedReply>>,
}
