//! A database in memory that is slow, loses races, and fails before or after it commits.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use statledger_shared::{
    PlayerId,
    api::LoadKeys,
    decide::{Effects, PlayerRecord, PlayerStatus, Records},
};
use tokio::sync::{OwnedMutexGuard, OwnedRwLockWriteGuard};

use super::{tables::economy_text, world::World};
use crate::{
    commands::store::{Loaded, Mode, Store},
    economy::queries::VersionStore,
    error::{Error, Result},
    records::last_writes::{Bookkeeping, LastWrite, LastWrites},
};

/// It has no unique keys, so that a duplicate which the ledger lets through reaches the checker.
#[derive(Clone)]
pub struct Flaky(pub Arc<World>, pub Arc<LastWrites>);

fn unavailable<T>() -> Result<T> {
    Err(Error::Unavailable("simulated".into()))
}

impl Flaky {
    /// For a server that remembers no player yet.
    pub fn new(world: &Arc<World>) -> Self {
        Self(world.clone(), Arc::default())
    }

    /// The way of a read to the database.
    pub async fn delay_or_fail(&self) -> Result<()> {
        self.0.pause(0..10).await;
        if self.0.fault(2) { unavailable() } else { Ok(()) }
    }
}

impl Store for Flaky {
    type PendingCommit = (Mode, Option<OwnedMutexGuard<()>>, Option<OwnedRwLockWriteGuard<()>>);

    async fn load(&self, keys: &LoadKeys<'_>, mode: Mode) -> Result<(Loaded, Self::PendingCommit)> {
        let Self(world, last_writes) = self;
        let mut pending = (mode, None, None);
        if !(keys.shared.pools.is_empty()
            && keys.shared.parcels.is_empty()
            && keys.shared.codes.is_empty()
            && keys.shared.orders.is_empty())
        {
            pending.1 = Some(world.locks.pools.clone().lock_owned().await);
        }
        if mode == Mode::Exclusive {
            pending.2 = Some(world.locks.players.clone().write_owned().await);
        }
        self.delay_or_fail().await?;
        let mut memory = world.memory();
        let now = memory.now();
        memory.ledger.now_ms = now.real_ms;
        let mut records = Records { atomic: mode.is_atomic(), ..memory.ledger.load(keys) };
        // A real server would soon give up copies that are so often stale.
        let mut recalled = BTreeSet::new();
        for (id, last) in last_writes.recall(keys).into_iter().filter(|_| mode == Mode::Recalling) {
            let (status, horizon_ms) = (PlayerStatus::Active(last.player.clone()), last.horizon_ms);
            records
                .players
                .insert(id.clone(), PlayerRecord { status, horizon_ms, ..PlayerRecord::default() });
            recalled.insert(id.clone());
        }
        Ok((Loaded { records, now, recalled }, pending))
    }

    async fn commit(
        &self,
        (mode, _pools, players): Self::PendingCommit,
        effects: &Effects,
    ) -> Result<BTreeSet<PlayerId>> {
        let Self(world, last_writes) = self;
        // As with a sequence, commits end in another order than that of their numbers.
        let batch = world.memory().feed.next_batch();
        world.pause(0..30).await;
        let _turn = if players.is_none() { Some(world.locks.players.read().await) } else { None };
        if world.fault(3) {
            return if world.fault(50) { unavailable() } else { Err(Error::Conflict) };
        }
        let lost = {
            let mut memory = world.memory();
            let (won, lost): (Vec<_>, Vec<_>) =
                effects.writes.iter().partition(|write| memory.wins(write));
            if mode.is_atomic() && !lost.is_empty() {
                return Err(Error::Conflict);
            }
            let writes = won.iter().copied().cloned().collect();
            let written = memory.commit(Effects { writes, ..effects.clone() });
            for write in won {
                let PlayerStatus::Active(player) = write.status.clone() else { continue };
                let newest_id_ms = Some(memory.newest_id_ms[&write.player]);
                let bookkeeping = Bookkeeping { newest_id_ms, ..Bookkeeping::default() };
                let last = LastWrite {
                    player,
                    inventory_stamp: None,
                    horizon_ms: write.horizon_ms,
                    bookkeeping,
                };
                last_writes.note(&write.player, 0, last, 0);
            }
            let shown_ms = memory.elapsed_ms + world.pick(0..40);
            memory.feed.add(batch, written, shown_ms);
            lost.into_iter().map(|write| write.player.clone()).collect()
        };
        world.pause(0..5).await;
        if world.fault(3) { unavailable() } else { Ok(lost) }
    }

    async fn confirm_loaded(&self) -> Result<()> {
        if self.0.fault(2) { unavailable() } else { Ok(()) }
    }

    fn versions(&self) -> &impl VersionStore {
        self
    }
}

impl VersionStore for Flaky {
    async fn outlines(&self, versions: Range<i64>) -> Result<Vec<String>> {
        self.0.pause(0..5).await;
        let memory = self.0.memory();
        Ok(versions.map(|version| memory.versions[version as usize - 1].clone()).collect())
    }

    async fn source_and_outline(&self, version: i64) -> Result<(String, String)> {
        Ok((economy_text(version), self.outlines(version..version + 1).await?.remove(0)))
    }
}
