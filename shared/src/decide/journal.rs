//! The facts as one command after another changes them, with a record that can be taken back.

use std::{collections::BTreeMap, sync::Arc};

use uuid::Uuid;

use super::{
    Effects, MissingRecords, PlayerRecord, PlayerStatus, PoolChange, ReceiptLookup, Records, Stock,
    StockHold, StoredReceipt, Write,
};
use crate::{Actor, Player, PlayerId};

/// Whatever is asked of it and was not loaded is noted in `lacking`. The judge then takes the
/// request back, and it is decided again on facts that have those too.
pub(super) struct Journal {
    records: Records,
    entries: Vec<Entry>,
    pub lacking: MissingRecords,
}

enum Entry {
    Receipt { before: PlayerStatus, stored: StoredReceipt },
    Erasure { player: PlayerId, before: PlayerStatus, actor: Actor },
    Link { account: PlayerId, before: PlayerStatus },
    Stock { pool: String, change: PoolChange },
    Claim(Uuid),
}

impl Journal {
    pub fn new(records: Records) -> Self {
        Self { records, entries: Vec::new(), lacking: MissingRecords::default() }
    }

    pub fn now_ms(&self) -> i64 {
        self.records.now_ms
    }

    /// A request's own player, who is always loaded, or one for whom `spans` was true.
    pub fn account(&self, player: &PlayerId) -> &PlayerRecord {
        &self.records.players[player]
    }

    /// Whether this player is loaded for a commit that is all or nothing.
    pub fn spans(&mut self, player: &PlayerId) -> bool {
        let loaded = self.records.atomic && self.records.players.contains_key(player);
        if !loaded {
            self.lacking.players.insert(player.clone());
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
            self.lacking.pools.insert(pool.into());
        }
        locked
    }

    pub fn is_claimed(&mut self, claim: Uuid) -> bool {
        let claimed = self.records.claims.get(&claim).copied();
        if claimed.is_none() {
            self.lacking.claims.insert(claim);
        }
        claimed.unwrap_or(false)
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
        let account = self.account_mut(&receipt.player);
        account.receipts.insert(receipt.id, ReceiptLookup::Stored(stored.clone()));
        account.reversed.extend(receipt.reversed());
        let before = std::mem::replace(&mut account.status, PlayerStatus::Active(Arc::new(state)));
        self.entries.push(Entry::Receipt { before, stored });
    }

    pub fn erase(&mut self, player: &PlayerId, actor: &Actor) {
        let before = std::mem::replace(&mut self.account_mut(player).status, PlayerStatus::Erased);
        self.entries.push(Entry::Erasure { player: player.clone(), before, actor: actor.clone() });
    }

    pub fn link(&mut self, account: &PlayerId, guest: &PlayerId) {
        let status = &mut self.account_mut(account).status;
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
                    let account = self.account_mut(&receipt.player);
                    account.receipts.remove(&receipt.id);
                    account.reversed.retain(|id| Some(*id) != receipt.reversed());
                    account.status = before;
                }
                Entry::Erasure { player, before, .. } | Entry::Link { account: player, before } => {
                    self.account_mut(&player).status = before
                }
                Entry::Stock { pool, change } => self.add_stock(&pool, -change.remaining),
                Entry::Claim(claim) => drop(self.records.claims.insert(claim, false)),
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
            }
        }
        Effects { writes: writes.into_values().collect(), ..effects }
    }

    fn add_stock(&mut self, pool: &str, more: i64) {
        self.records.pools.get_mut(pool).expect("the pool is locked").remaining += more;
    }

    fn account_mut(&mut self, player: &PlayerId) -> &mut PlayerRecord {
        self.records.players.get_mut(player).expect("the player was read before being changed")
    }
}

/// The player's write, one version further. `before` matters only for their first entry.
fn next_write<'w>(
    writes: &'w mut BTreeMap<PlayerId, Write>,
    records: &Records,
    player: &PlayerId,
    before: &PlayerStatus,
) -> &'w mut Write {
    let write = writes.entry(player.clone()).or_insert_with(|| {
        let account = &records.players[player];
        let (read, state) = (before.active(player).ok(), account.status.active(player).ok());
        let stock_of = |state: Option<&Arc<Player>>| {
            state.map(|state| StockHold::all_of(state)).unwrap_or_default()
        };
        let read_version = read.map_or(0, |read| read.version);
        Write {
            player: player.clone(),
            read_version,
            horizon_ms: account.horizon_ms,
            version: read_version,
            status: account.status.clone(),
            erased_by: None,
            receipts: Vec::new(),
            stock_holds: Some(stock_of(state)).filter(|stock| *stock != stock_of(read)),
        }
    });
    write.version += 1;
    write
}
