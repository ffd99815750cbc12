//! A database in memory that is slow, loses races, and fails before or after it commits.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::Arc,
};

use statledger_shared::{
    PlayerId, Receipt,
    decide::{
        Effects, PlayerRecord, PlayerStatus, ReceiptLookup, Records, Stock, StockHold, Write,
        expire,
    },
};
use tokio::sync::{Mutex, OwnedMutexGuard, OwnedRwLockWriteGuard, RwLock};
use uuid::Uuid;

use super::{World, feed::MemoryFeed};
use crate::{
    clock::DbNow,
    json::to_json,
    ledger::versions::{Outline, parse},
    store::{Error, LoadKeys, Loaded, Mode, Result, Store, VersionStore},
};

/// 2026-01-05T23:59:00Z, so that a day starts during the run.
const START_MS: i64 = 1_767_657_540_000;
pub const SEATS: i64 = 3;
pub const ENERGY_CAP: i64 = 20;
pub const OFFLINE_S: i64 = 6;

/// What a quest costs under a version.
pub fn quest_price(version: i64) -> i64 {
    2 + version % 3
}

fn economy(version: i64) -> String {
    let (price, every) = (quest_price(version), 1 + version % 2);
    format!(
        r#"offline = "{OFFLINE_S}s"
        stats.energy = {{ initial = 20, cap = {ENERGY_CAP}, regen = {{ amount = 3, every = "{every}s" }} }}
        stats.gold = {{ initial = 5 }}
        stats.mills = {{}}
        stats.flour = {{ rate = {{ amount = "(1 + mills) * (1 + during(wind))", per = "1s" }} }}
        timers.wind = {{}}
        actions.mill = {{ when = "not during(wind)", cost = {{ flour = "2 + mills" }}, reward = {{ mills = 1 }}, start = {{ wind = "1s" }} }}
        families.gem.members = {{ red = {{}}, blue = {{}} }}
        actions.dig = {{ when = "total(gem) < 9", loot = [{{ each = {{ g = "gem" }}, weight = 1, reward = {{ "gem.$g" = 1 }} }}] }}
        actions.melt = {{ cost = {{ "gem.red" = 1, "gem.blue" = 1 }}, reward = {{ gold = 1 }} }}
        pools.seats = {{ initial = {SEATS} }}
        counters.quests = {{}}
        actions.quest = {{ cost = {{ energy = {price} }}, reward = {{ gold = 1 }}, count = {{ quests = 1 }} }}
        actions.gift = {{ reward = {{ gold = 5 }}, limit = {{ times = 1, per = "day" }} }}
        actions.chest = {{ cost = {{ gold = 2 }}, loot = [{{ weight = 1 }}, {{ weight = 1, reward = {{ gold = 3 }} }}] }}
        actions.nap = {{ cost = {{ energy = 1 }}, hold = {{ timeout = "2s" }} }}
        actions.sit = {{ cost = {{ energy = 1 }}, take = {{ seats = 1 }}, hold = {{ timeout = "2s", refund = true }} }}
        "#
    )
}

#[derive(Default)]
pub struct Memory {
    pub elapsed_ms: i64,
    /// How far the clock has been stepped.
    pub stepped_ms: i64,
    /// The outline of each version of the economy.
    pub versions: Vec<String>,
    pub accounts: BTreeMap<PlayerId, PlayerRecord>,
    pub seats: i64,
    pub quests: i64,
    /// Every receipt that was ever committed, in order, whether or not it was pruned since.
    pub history: Vec<Arc<Receipt>>,
    /// The position of each in the history.
    pub positions: BTreeMap<(PlayerId, Uuid), usize>,
    pub feed: MemoryFeed,
}

impl Memory {
    pub fn new() -> Self {
        let mut memory = Self { seats: SEATS, ..Self::default() };
        memory.publish();
        memory
    }

    pub fn now(&self) -> DbNow {
        let real_ms = START_MS + self.elapsed_ms + self.stepped_ms;
        DbNow { real_ms, dev_clock_ms: None, economy: self.versions.len() as i64 }
    }

    pub fn publish(&mut self) {
        let version = self.versions.len() as i64 + 1;
        let last = self.versions.last().map(|json| Outline::from_json(json).unwrap());
        let since_ms =
            self.now().real_ms.max(last.as_ref().map_or(0, |last| last.economy.since_ms));
        let economy = parse(version, &economy(version)).unwrap();
        self.versions.push(to_json(&Outline::published(economy, since_ms, last)));
    }

    pub fn prune(&mut self, before_ms: i64) {
        for PlayerRecord { receipts, horizon_ms, .. } in self.accounts.values_mut() {
            receipts.retain(|id, known| {
                if !matches!(known, ReceiptLookup::Stored(stored) if stored.receipt.at_ms < before_ms) {
                    return true;
                }
                *known = ReceiptLookup::Pruned;
                !expire(*id, before_ms, horizon_ms)
            });
        }
    }

    fn records(&self, keys: &LoadKeys) -> Records {
        let now_ms = self.now().real_ms;
        let mut records =
            Records { now_ms, atomic: keys.mode != Mode::Independent, ..Records::default() };
        for player in &keys.players {
            let mut copy = PlayerRecord::default();
            if let Some(account) = self.accounts.get(*player) {
                let own = |ids: &[(&PlayerId, Uuid)]| -> Vec<Uuid> {
                    ids.iter().filter(|(of, _)| of == player).map(|(_, id)| *id).collect()
                };
                (copy.status, copy.horizon_ms) = (account.status.clone(), account.horizon_ms);
                let known = |id| Some((id, account.receipts.get(&id)?.clone()));
                copy.receipts.extend(own(&keys.receipts).into_iter().filter_map(known));
                copy.reversed.extend(
                    own(&keys.reversals).into_iter().filter(|id| account.reversed.contains(id)),
                );
            }
            records.players.insert((*player).clone(), copy);
        }
        for pool in &keys.pools {
            let lapsed = self.accounts.iter().filter(|(id, account)| {
                let holds = account.status.active(id).map(|player| StockHold::all_of(player));
                holds.unwrap_or_default().iter().any(|hold| hold.expires_at_ms <= now_ms)
            });
            let lapsed = lapsed.map(|(id, _)| id.clone()).collect();
            records.pools.insert((*pool).into(), Stock { remaining: self.seats, lapsed });
        }
        records
    }

    /// The version guard.
    fn wins(&self, write: &Write) -> bool {
        let account = self.accounts.get(&write.player);
        let version = match account.map(|account| &account.status) {
            None | Some(PlayerStatus::Absent) => 0,
            Some(PlayerStatus::Active(player)) => player.version,
            Some(PlayerStatus::Erased | PlayerStatus::Linked(_)) => return false,
        };
        version == write.read_version && account.map_or(0, |a| a.horizon_ms) == write.horizon_ms
    }

    fn write(&mut self, write: &Write) {
        let account = self.accounts.entry(write.player.clone()).or_default();
        account.status = write.status.clone();
        for stored in &write.receipts {
            let (receipt, detail) = (&stored.receipt, &stored.receipt.detail);
            account.receipts.insert(receipt.id, ReceiptLookup::Stored(stored.clone()));
            account.reversed.extend(detail.reverses.filter(|_| detail.refusal.is_none()));
            self.quests += detail.counts.get("quests").unwrap_or(&0);
            self.positions.insert((write.player.clone(), receipt.id), self.history.len());
            self.history.push(receipt.clone());
        }
    }
}

/// One lock for all pools and one for all players: coarser than rows, and with the same effect.
#[derive(Default)]
pub struct Locks {
    pools: Arc<Mutex<()>>,
    players: Arc<RwLock<()>>,
}

/// It has no unique keys, so that a duplicate which the ledger lets through reaches the checker.
pub struct Flaky(pub Arc<World>);

fn unavailable<T>() -> Result<T> {
    Err(Error::Unavailable("simulated".into()))
}

impl Flaky {
    /// The way of a read to the database.
    pub async fn delay_or_fail(&self) -> Result<()> {
        self.0.pause(0..10).await;
        if self.0.fault(2) { unavailable() } else { Ok(()) }
    }
}

impl Store for Flaky {
    type Open = (Mode, Option<OwnedMutexGuard<()>>, Option<OwnedRwLockWriteGuard<()>>);

    async fn load(&self, keys: &LoadKeys<'_>) -> Result<(Loaded, Self::Open)> {
        let Self(world) = self;
        let mut open = (keys.mode, None, None);
        if !keys.pools.is_empty() {
            open.1 = Some(world.locks.pools.clone().lock_owned().await);
        }
        if keys.mode == Mode::Exclusive {
            open.2 = Some(world.locks.players.clone().write_owned().await);
        }
        self.delay_or_fail().await?;
        let memory = world.memory();
        Ok((Loaded { records: memory.records(keys), now: memory.now() }, open))
    }

    async fn commit(
        &self,
        (mode, _pools, players): Self::Open,
        effects: &Effects,
    ) -> Result<BTreeSet<PlayerId>> {
        let Self(world) = self;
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
            if mode != Mode::Independent && !lost.is_empty() {
                return Err(Error::Conflict);
            }
            let first = memory.history.len();
            won.into_iter().for_each(|write| memory.write(write));
            let (written, shown_ms) = (first..memory.history.len(), world.pick(0..40));
            let shown_ms = memory.elapsed_ms + shown_ms;
            memory.feed.add(batch, written, shown_ms);
            memory.seats += effects.pools.get("seats").map_or(0, |change| change.remaining);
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
        Ok((economy(version), self.outlines(version..version + 1).await?.remove(0)))
    }
}
