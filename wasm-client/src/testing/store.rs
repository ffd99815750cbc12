//! What a server keeps in its database: `load` gives the facts, and `commit` stores the effects.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use statledger_shared::{
    PlayerId, Receipt,
    decide::{
        Effects, MissingRecords, PlayerRecord, PlayerStatus, ReceiptLookup, Records, Request, Stock,
    },
};
use uuid::Uuid;

use super::totals::Totals;

#[derive(Default)]
pub(super) struct Store {
    pub totals: Totals,
    players: BTreeMap<PlayerId, Record>,
    claims: BTreeSet<Uuid>,
    changed: BTreeSet<PlayerId>,
}

#[derive(Default)]
struct Record {
    /// With every receipt, of which a load copies only those that a request names.
    account: PlayerRecord,
    /// Oldest first.
    history: Vec<Arc<Receipt>>,
}

impl Store {
    pub fn load(&self, request: &Request, missing: &MissingRecords, now_ms: i64) -> Records {
        let players = missing.players.iter().chain([&request.player]);
        // No stock is ever out in a lapsed hold, since each move of the clock ends those at once.
        let stock =
            |pool: &str| Stock { remaining: self.totals.remaining(pool), ..Stock::default() };
        Records {
            now_ms,
            players: players.map(|id| (id.clone(), self.account(id, request))).collect(),
            pools: missing.pools.iter().map(|pool| (pool.clone(), stock(pool))).collect(),
            claims: missing.claims.iter().map(|hash| (*hash, self.claims.contains(hash))).collect(),
            atomic: true,
        }
    }

    fn account(&self, player: &PlayerId, request: &Request) -> PlayerRecord {
        let Some(Record { account: whole, .. }) = self.players.get(player) else {
            return PlayerRecord::default();
        };
        let mut account = PlayerRecord { status: whole.status.clone(), ..PlayerRecord::default() };
        for command in &request.commands {
            for id in command.op.earlier_receipt().into_iter().chain([command.id]) {
                account.receipts.extend(whole.receipts.get(&id).map(|found| (id, found.clone())));
                account.reversed.extend(whole.reversed.get(&id));
            }
        }
        account
    }

    pub fn commit(&mut self, Effects { writes, pools, claims }: Effects) {
        self.claims.extend(claims);
        for (pool, change) in pools {
            self.totals.restock(&pool, change.remaining);
        }
        for write in writes {
            self.changed.insert(write.player.clone());
            self.changed.extend(write.state().and_then(|state| state.account.clone()));
            let record = self.players.entry(write.player).or_default();
            record.account.status = write.status;
            for stored in write.receipts {
                let receipt = stored.receipt.clone();
                for (counter, delta) in &receipt.detail.counts {
                    self.totals.count(counter, "", *delta);
                }
                record.account.reversed.extend(receipt.reversed());
                record.account.receipts.insert(receipt.id, ReceiptLookup::Stored(stored));
                record.history.push(receipt);
            }
        }
    }

    pub fn take_changed(&mut self) -> BTreeSet<PlayerId> {
        std::mem::take(&mut self.changed)
    }

    /// Oldest first.
    pub fn history(&self, player: &PlayerId) -> &[Arc<Receipt>] {
        self.players.get(player).map_or(&[], |record| &record.history)
    }

    /// The players who are owed the receipt of a timeout.
    pub fn due(&self, now_ms: i64) -> Vec<PlayerId> {
        let is_due = |record: &Record| match &record.account.status {
            PlayerStatus::Active(player) => player.receipt_due_ms().is_some_and(|ms| ms <= now_ms),
            PlayerStatus::Absent | PlayerStatus::Erased | PlayerStatus::Linked(_) => false,
        };
        self.players.iter().filter(|(_, record)| is_due(record)).map(|(id, _)| id.clone()).collect()
    }
}
