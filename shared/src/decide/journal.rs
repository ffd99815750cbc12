//! The records as one command after another changes them, in steps that can be taken back.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use uuid::Uuid;

use super::records::{
    Effects, MissingRecords, ParcelRecord, PlayerRecord, PlayerStatus, PoolChange, ReceiptLookup,
    Records, Stock, StockHold, StoredReceipt, Write,
};
use super::{game_parcel::ParcelUses, order::OrderRecord};
use crate::{
    base::{Actor, PlayerId},
    player::Player,
};

/// Whatever is asked of it and was not loaded is noted in `missing`. The judge then takes the
/// request back, and it is decided again on records that have those too.
pub(super) struct Journal {
    records: Records,
    entries: Vec<Entry>,
    pub missing: MissingRecords,
}

enum Entry {
    Receipt { before: PlayerStatus, stored: StoredReceipt },
    Erasure { player: PlayerId, before: PlayerStatus, actor: Actor },
    Link { account: PlayerId, before: PlayerStatus },
    Stock { pool: String, change: PoolChange },
    Claim(Uuid),
    ParcelUse { parcel: Uuid, uses: ParcelUses },
    Order { name: String, before: Option<Box<OrderRecord>> },
}

impl Journal {
    pub fn new(records: Records) -> Self {
        Self { records, entries: Vec::new(), missing: MissingRecords::default() }
    }

    pub fn now_ms(&self) -> i64 {
        self.records.now_ms
    }

    /// A request's own player, who is always loaded, or one for whom `spans` was true.
    pub fn player(&self, player: &PlayerId) -> &PlayerRecord {
        &self.records.players[player]
    }

    /// Whether this player is loaded for a commit that is all or nothing.
    pub fn spans(&mut self, player: &PlayerId) -> bool {
        let loaded = self.records.atomic && self.records.players.contains_key(player);
        if !loaded {
            self.missing.players.insert(player.clone());
        }
        loaded
    }

    pub fn stock(&self, pool: &str) -> Option<&Stock> {
        self.records.pools.get(pool)
    }

    /// Whether the pool is locked until the commit.
    pub fn locks(&mut self, pool: &str) -> bool {
        let locked = self.records.pools.contains_key(pool);
        if !locked {
            self.missing.pools.insert(pool.into());
        }
        locked
    }

    pub fn is_claimed(&mut self, claim: Uuid) -> bool {
        found(&self.records.claims, &mut self.missing.claims, &claim)
    }

    pub fn tag_of(&mut self, player: &PlayerId) -> String {
        found(&self.records.tags, &mut self.missing.tags, player)
    }

    pub fn owner_of(&mut self, tag: &String) -> Option<PlayerId> {
        found(&self.records.owners, &mut self.missing.owners, tag)
    }

    pub fn parcel(&mut self, id: Uuid) -> Option<ParcelRecord> {
        found(&self.records.parcels, &mut self.missing.parcels, &id)
    }

    pub fn parcel_of(&mut self, code: &str) -> Option<Uuid> {
        found(&self.records.codes, &mut self.missing.codes, &code.to_owned())
    }

    pub fn parcels_to_all(&self) -> i64 {
        self.records.parcels_to_all
    }

    pub fn use_parcel(&mut self, parcel: Uuid, uses: ParcelUses) {
        self.add_uses(parcel, uses, 1);
        self.entries.push(Entry::ParcelUse { parcel, uses });
    }

    pub fn order(&mut self, name: &String) -> Option<OrderRecord> {
        found(&self.records.orders, &mut self.missing.orders, name)
    }

    pub fn put_order(&mut self, record: OrderRecord) {
        let name = record.order.order.clone();
        let before = self.records.orders.insert(name.clone(), Some(record)).flatten().map(Box::new);
        self.entries.push(Entry::Order { name, before });
    }

    /// For each player who has got a receipt since the mark, the latest instant at which one was judged.
    pub fn judged_since(&self, mark: usize) -> BTreeMap<PlayerId, i64> {
        let mut latest = BTreeMap::new();
        for entry in &self.entries[mark..] {
            if let Entry::Receipt { stored: StoredReceipt { receipt, .. }, .. } = entry {
                let at_ms = latest.entry(receipt.player.clone()).or_insert(receipt.at_ms);
                *at_ms = receipt.at_ms.max(*at_ms);
            }
        }
        latest
    }

    /// The state that a player's latest receipt has left. A change to it is taken back with that receipt.
    pub fn amend(&mut self, player: &PlayerId) -> Option<&mut Player> {
        match &mut self.player_mut(player).status {
            PlayerStatus::Active(state) => Some(Arc::make_mut(state)),
            _ => None,
        }
    }

    pub fn claim(&mut self, claim: Uuid) {
        if let Some(claimed) = self.records.claims.get_mut(&claim) {
            *claimed = true;
            self.entries.push(Entry::Claim(claim));
        }
    }

    pub fn restock(&mut self, pool: &str, change: PoolChange) {
        if self.locks(pool) {
            self.add_stock(pool, change.remaining);
            self.entries.push(Entry::Stock { pool: pool.into(), change });
        }
    }

    /// Adds a receipt, and the state that it leaves.
    pub fn add(&mut self, stored: StoredReceipt, state: Player) {
        let receipt = &stored.receipt;
        let record = self.player_mut(&receipt.player);
        record.receipts.insert(receipt.id, ReceiptLookup::Stored(stored.clone()));
        record.reversed.extend(receipt.reversed());
        let before = std::mem::replace(&mut record.status, PlayerStatus::Active(Arc::new(state)));
        let version = before.active(&receipt.player).map_or(0, |before| before.version);
        assert_eq!(receipt.seq, version + 1, "a receipt did not raise its player's version by one");
        self.entries.push(Entry::Receipt { before, stored });
    }

    pub fn erase(&mut self, player: &PlayerId, actor: &Actor) {
        let before = std::mem::replace(&mut self.player_mut(player).status, PlayerStatus::Erased);
        self.entries.push(Entry::Erasure { player: player.clone(), before, actor: actor.clone() });
    }

    pub fn link(&mut self, account: &PlayerId, guest: &PlayerId) {
        let status = &mut self.player_mut(account).status;
        let before = std::mem::replace(status, PlayerStatus::Linked(guest.clone()));
        self.entries.push(Entry::Link { account: account.clone(), before });
    }

    /// A point to [`Self::rewind`] to.
    pub fn mark(&self) -> usize {
        self.entries.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        for entry in self.entries.split_off(mark).into_iter().rev() {
            match entry {
                Entry::Receipt { before, stored: StoredReceipt { receipt, .. } } => {
                    let record = self.player_mut(&receipt.player);
                    record.receipts.remove(&receipt.id);
                    record.reversed.retain(|id| Some(*id) != receipt.reversed());
                    record.status = before;
                }
                Entry::Erasure { player, before, .. } | Entry::Link { account: player, before } => {
                    self.player_mut(&player).status = before
                }
                Entry::Stock { pool, change } => self.add_stock(&pool, -change.remaining),
                Entry::Claim(claim) => drop(self.records.claims.insert(claim, false)),
                Entry::ParcelUse { parcel, uses } => self.add_uses(parcel, uses, -1),
                Entry::Order { name, before } => {
                    drop(self.records.orders.insert(name, before.map(|it| *it)))
                }
            }
        }
    }

    pub fn into_effects(self) -> Effects {
        let mut effects = Effects::default();
        let mut writes = BTreeMap::new();
        for entry in self.entries {
            match entry {
                Entry::Receipt { before, stored } => {
                    let player = &stored.receipt.player;
                    next_write(&mut writes, &self.records, player, &before).receipts.push(stored);
                }
                Entry::Erasure { player, before, actor } => {
                    next_write(&mut writes, &self.records, &player, &before).erased_by =
                        Some(actor);
                }
                Entry::Link { account, before } => {
                    next_write(&mut writes, &self.records, &account, &before);
                }
                Entry::Stock { pool, change } => {
                    let sum = effects.pools.entry(pool).or_default();
                    sum.remaining += change.remaining;
                    sum.erased += change.erased;
                }
                Entry::Claim(claim) => drop(effects.claims.insert(claim)),
                Entry::ParcelUse { parcel, uses } => {
                    effects.parcel_uses.entry(parcel).or_default().add(uses, 1)
                }
                Entry::Order { name, .. } => {
                    let record = self.records.orders[&name].clone();
                    effects.orders.extend(record.map(|record| (name, record)));
                }
            }
        }
        Effects { writes: writes.into_values().collect(), ..effects }
    }

    fn add_uses(&mut self, parcel: Uuid, uses: ParcelUses, sign: i64) {
        let Some(Some(ParcelRecord::FromGame(parcel))) = self.records.parcels.get_mut(&parcel)
        else {
            unreachable!("the parcel was read before being used")
        };
        Arc::make_mut(parcel).uses.add(uses, sign);
    }

    fn add_stock(&mut self, pool: &str, more: i64) {
        let stock = self.records.pools.get_mut(pool).expect("the pool is locked");
        stock.remaining += more;
        assert!(more >= 0 || stock.remaining >= 0, "more was taken from a pool than it had");
    }

    fn player_mut(&mut self, player: &PlayerId) -> &mut PlayerRecord {
        self.records.players.get_mut(player).expect("the player was read before being changed")
    }
}

/// The record, or its default after noting that it was not loaded.
fn found<K: Ord + Clone, V: Clone + Default>(
    loaded: &BTreeMap<K, V>,
    missing: &mut BTreeSet<K>,
    key: &K,
) -> V {
    loaded.get(key).cloned().unwrap_or_else(|| {
        missing.insert(key.clone());
        V::default()
    })
}

/// The player's write, one version further. `before` matters only for their first entry.
fn next_write<'w>(
    writes: &'w mut BTreeMap<PlayerId, Write>,
    records: &Records,
    player: &PlayerId,
    before: &PlayerStatus,
) -> &'w mut Write {
    let write = writes.entry(player.clone()).or_insert_with(|| {
        let record = &records.players[player];
        let (read, state) = (before.active(player).ok(), record.status.active(player).ok());
        let stock_of = |state: Option<&Arc<Player>>| {
            state.map(|state| StockHold::all_of(state)).unwrap_or_default()
        };
        let read_version = read.map_or(0, |read| read.version);
        Write {
            player: player.clone(),
            read_version,
            read: read.cloned(),
            horizon_ms: record.horizon_ms,
            version: read_version,
            status: record.status.clone(),
            erased_by: None,
            receipts: Vec::new(),
            stock_holds: Some(stock_of(state)).filter(|stock| *stock != stock_of(read)),
        }
    });
    write.version += 1;
    write
}
