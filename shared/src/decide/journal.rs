//! The facts as one command after another changes them, with a record that can be taken back.

use std::{collections::BTreeMap, sync::Arc};

use uuid::Uuid;

use super::{
    Account, Effects, Facts, Needs, PoolChange, ReceiptLookup, Standing, Stock, StockHold, Stored,
    Write,
};
use crate::{Actor, Player, PlayerId};

/// Whatever is asked of it and was not loaded is noted in `lacking`. The judge then takes the
/// request back, and it is decided again on facts that have those too.
pub(super) struct Journal {
    facts: Facts,
    entries: Vec<Entry>,
    pub lacking: Needs,
}

enum Entry {
    Receipt { before: Standing, stored: Stored },
    Erasure { player: PlayerId, before: Standing, actor: Actor },
    Link { account: PlayerId, before: Standing },
    Stock { pool: String, change: PoolChange },
    Claim(Uuid),
}

impl Journal {
    pub fn new(facts: Facts) -> Self {
        Self { facts, entries: Vec::new(), lacking: Needs::default() }
    }

    pub fn now_ms(&self) -> i64 {
        self.facts.now_ms
    }

    /// A request's own player, who is always loaded, or one for whom `spans` was true.
    pub fn account(&self, player: &PlayerId) -> &Account {
        &self.facts.accounts[player]
    }

    /// Whether this player is loaded for a commit that is all or nothing.
    pub fn spans(&mut self, player: &PlayerId) -> bool {
        let loaded = self.facts.atomic && self.facts.accounts.contains_key(player);
        if !loaded {
            self.lacking.players.insert(player.clone());
        }
        loaded
    }

    pub fn stock(&self, pool: &str) -> Option<&Stock> {
        self.facts.pools.get(pool)
    }

    /// Whether the pool is locked until the commit.
    pub fn locks(&mut self, pool: &str) -> bool {
        let locked = self.facts.pools.contains_key(pool);
        if !locked {
            self.lacking.pools.insert(pool.into());
        }
        locked
    }

    pub fn is_claimed(&mut self, claim: Uuid) -> bool {
        let claimed = self.facts.claims.get(&claim).copied();
        if claimed.is_none() {
            self.lacking.claims.insert(claim);
        }
        claimed.unwrap_or(false)
    }

    pub fn claim(&mut self, claim: Uuid) {
        if let Some(claimed) = self.facts.claims.get_mut(&claim) {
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
    pub fn add(&mut self, stored: Stored, state: Player) {
        let receipt = &stored.receipt;
        let account = self.account_mut(&receipt.player);
        account.receipts.insert(receipt.id, ReceiptLookup::Stored(stored.clone()));
        account.reversed.extend(receipt.reversed());
        let before = std::mem::replace(&mut account.standing, Standing::Active(Arc::new(state)));
        self.entries.push(Entry::Receipt { before, stored });
    }

    pub fn erase(&mut self, player: &PlayerId, actor: &Actor) {
        let before = std::mem::replace(&mut self.account_mut(player).standing, Standing::Erased);
        self.entries.push(Entry::Erasure { player: player.clone(), before, actor: actor.clone() });
    }

    pub fn link(&mut self, account: &PlayerId, guest: &PlayerId) {
        let standing = &mut self.account_mut(account).standing;
        let before = std::mem::replace(standing, Standing::Linked(guest.clone()));
        self.entries.push(Entry::Link { account: account.clone(), before });
    }

    /// A point to [`Self::rewind`] to.
    pub fn mark(&self) -> usize {
        self.entries.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        for entry in self.entries.split_off(mark).into_iter().rev() {
            match entry {
                Entry::Receipt { before, stored: Stored { receipt, .. } } => {
                    let account = self.account_mut(&receipt.player);
                    account.receipts.remove(&receipt.id);
                    account.reversed.retain(|id| Some(*id) != receipt.reversed());
                    account.standing = before;
                }
                Entry::Erasure { player, before, .. } | Entry::Link { account: player, before } => {
                    self.account_mut(&player).standing = before
                }
                Entry::Stock { pool, change } => self.add_stock(&pool, -change.remaining),
                Entry::Claim(claim) => drop(self.facts.claims.insert(claim, false)),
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
                    next_write(&mut writes, &self.facts, player, &before).receipts.push(stored);
                }
                Entry::Erasure { player, before, actor } => {
                    next_write(&mut writes, &self.facts, &player, &before).erased_by = Some(actor);
                }
                Entry::Link { account, before } => {
                    next_write(&mut writes, &self.facts, &account, &before);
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
        self.facts.pools.get_mut(pool).expect("the pool is locked").remaining += more;
    }

    fn account_mut(&mut self, player: &PlayerId) -> &mut Account {
        self.facts.accounts.get_mut(player).expect("the player was read before being changed")
    }
}

/// The player's write, one version further. `before` matters only for their first entry.
fn next_write<'w>(
    writes: &'w mut BTreeMap<PlayerId, Write>,
    facts: &Facts,
    player: &PlayerId,
    before: &Standing,
) -> &'w mut Write {
    let write = writes.entry(player.clone()).or_insert_with(|| {
        let account = &facts.accounts[player];
        let (read, state) = (before.active(player).ok(), account.standing.active(player).ok());
        let stock_of = |state: Option<&Arc<Player>>| {
            state.map(|state| StockHold::all_of(state)).unwrap_or_default()
        };
        let read_version = read.map_or(0, |read| read.version);
        Write {
            player: player.clone(),
            read_version,
            horizon_ms: account.horizon_ms,
            version: read_version,
            standing: account.standing.clone(),
            erased_by: None,
            receipts: Vec::new(),
            stock_holds: Some(stock_of(state)).filter(|stock| *stock != stock_of(read)),
        }
    });
    write.version += 1;
    write
}
