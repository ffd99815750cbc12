//! What the simulated database holds: a ledger in memory, a clock that steps, and a feed.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use statledger_shared::{
    PlayerId, Receipt,
    decide::{Effects, PlayerRecord, PlayerStatus, ReceiptLookup, Write, expire},
    memory::Memory,
};
use tokio::sync::{Mutex, RwLock};
use uuid::Uuid;

use crate::{
    clock::DbNow,
    economy::outline::{Outline, parse_version},
    json::to_json,
    records::load::newest_id_after,
};

/// 2026-01-05T23:59:00Z, so that a day starts during the run.
const START_MS: i64 = 1_767_657_540_000;
pub const SEATS: i64 = 3;
pub const ENERGY_CAP: i64 = 20;
pub const OFFLINE_S: i64 = 6;

/// Only an order gives a loom, so none but the traders have any of this.
const TRADING: &str = r#"
stats.coins = {}
stats.looms = {}
stats.cloth = { max = 50 }
instances.gear = { max = 4, stats = { level = { initial = 1 } } }
leaderboards.rich = { score = "coins" }
actions.purse = { product = true, reward = { coins = 20, looms = 1 } }
actions.weave = { auto = { every = "1s", away = "20s" }, requires = { looms = 1 }, reward = { cloth = 1 } }
actions.tailor = { cost = { cloth = 3 }, make = { gear = {} } }
actions.give = { args = { to = "player" }, send = { to = "$to", contents = { coins = 3 }, expires = "2s" } }
actions.sell = { args = { g = "gear" }, send = { to = "anyone", contents = { "$g" = 1 }, price = { coins = 4 }, fee = 0.25, expires = "2s" } }
"#;

/// What a quest costs under a version.
pub fn quest_price(version: i64) -> i64 {
    2 + version % 3
}

pub fn economy_text(version: i64) -> String {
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
        actions.drill = {{ max_quantity = 400, when = "mills < 1000", reward = {{ mills = "0 * mills" }} }}
        actions.nap = {{ cost = {{ energy = 1 }}, hold = {{ timeout = "2s" }} }}
        actions.sit = {{ cost = {{ energy = 1 }}, take = {{ seats = 1 }}, hold = {{ timeout = "2s", refund = true }} }}
        {TRADING}        "#
    )
}

#[derive(Default)]
pub struct Tables {
    /// Its list of receipts is the history, which keeps those that were pruned too.
    pub ledger: Memory,
    pub elapsed_ms: i64,
    /// How far the clock has been stepped.
    pub stepped_ms: i64,
    /// The outline of each version of the economy.
    pub versions: Vec<String>,
    /// The position of each receipt in the history.
    pub positions: BTreeMap<(PlayerId, Uuid), usize>,
    pub newest_id_ms: BTreeMap<PlayerId, i64>,
    pub feed: MemoryFeed,
}

impl Tables {
    pub fn new() -> Self {
        let mut tables = Self::default();
        tables.ledger.pools.insert("seats".into(), SEATS);
        tables.publish();
        tables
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
        let economy = parse_version(version, &economy_text(version)).unwrap();
        self.versions.push(to_json(&Outline::published(economy, since_ms, last)));
    }

    pub fn prune(&mut self, before_ms: i64) {
        for PlayerRecord { receipts, horizon_ms, .. } in self.ledger.players.values_mut() {
            receipts.retain(|id, known| {
                if !matches!(known, ReceiptLookup::Stored(stored) if stored.receipt.at_ms < before_ms) {
                    return true;
                }
                *known = ReceiptLookup::Pruned;
                !expire(*id, before_ms, horizon_ms)
            });
        }
    }

    /// The version guard.
    pub fn wins(&self, write: &Write) -> bool {
        let record = self.ledger.players.get(&write.player);
        let version = match record.map(|record| &record.status) {
            None | Some(PlayerStatus::Absent) => 0,
            Some(PlayerStatus::Active(player)) => player.version,
            Some(PlayerStatus::Erased | PlayerStatus::Linked(_)) => return false,
        };
        version == write.read_version && record.map_or(0, |a| a.horizon_ms) == write.horizon_ms
    }

    /// Gives the positions of the receipts that it adds to the history.
    pub fn commit(&mut self, effects: Effects) -> Range<usize> {
        let first = self.ledger.receipts.len();
        for write in &effects.writes {
            let before = self.newest_id_ms.get(&write.player).copied();
            self.newest_id_ms
                .extend(newest_id_after(write, before).map(|ms| (write.player.clone(), ms)));
        }
        self.ledger.commit(effects);
        for (position, receipt) in self.ledger.receipts.iter().enumerate().skip(first) {
            self.positions.insert((receipt.player.clone(), receipt.id), position);
        }
        first..self.ledger.receipts.len()
    }

    pub fn trim_feed(&mut self, before_ms: i64) {
        let Self { feed, ledger, .. } = self;
        feed.relay(usize::MAX);
        let last = feed.listed.iter().rposition(|index| ledger.receipts[*index].at_ms < before_ms);
        feed.trimmed = feed.trimmed.max(last.map_or(0, |last| last + 1));
    }

    pub fn is_withdrawn(&self, receipt: &Receipt) -> bool {
        !matches!(self.ledger.players[&receipt.player].status, PlayerStatus::Active(_))
    }

    pub fn is_pruned(&self, receipt: &Receipt) -> bool {
        let known = self.ledger.players[&receipt.player].receipts.get(&receipt.id);
        !matches!(known, Some(ReceiptLookup::Stored(_)))
    }
}

/// One lock for all pools and one for all players: coarser than rows, and with the same effect.
#[derive(Default)]
pub struct Locks {
    pub pools: Arc<Mutex<()>>,
    pub players: Arc<RwLock<()>>,
}

/// It names a receipt by its index in the history.
#[derive(Default)]
pub struct MemoryFeed {
    batches: u64,
    outbox: BTreeMap<u64, Range<usize>>,
    /// The receipt at position 1 comes first.
    pub listed: Vec<usize>,
    pub trimmed: usize,
    /// When a reader can see each receipt, which on Citus may be after it is listed.
    pub shown_ms: Vec<i64>,
}

impl MemoryFeed {
    pub fn next_batch(&mut self) -> u64 {
        self.batches += 1;
        self.batches
    }

    pub fn add(&mut self, batch: u64, receipts: Range<usize>, shown_ms: i64) {
        self.shown_ms.resize(receipts.end, shown_ms);
        self.outbox.insert(batch, receipts);
    }

    pub fn relay(&mut self, batches: usize) {
        let moved = std::iter::from_fn(|| self.outbox.pop_first()).take(batches);
        self.listed.extend(moved.flat_map(|(_, receipts)| receipts));
    }
}
