//! The feed in memory, a reader who follows it with the real code, and the check of what it got.

use std::{collections::BTreeMap, ops::Range, sync::Arc, time::Duration};

use statledger_shared::{
    Receipt,
    decide::{PlayerStatus, ReceiptLookup},
};

use super::{
    STORMY_FOR, World,
    store::{Flaky, Memory},
};
use crate::{
    ledger::{Error, FeedFilter, FeedPage},
    store::{self, Entry, FeedStore, Listed, Listing},
};

/// By then the last late copy of a request and the last timeout have been committed.
const QUIET_AFTER: Duration = STORMY_FOR.saturating_add(Duration::from_secs(300));

/// It names a receipt by its index in the history.
#[derive(Default)]
pub struct MemoryFeed {
    batches: u64,
    outbox: BTreeMap<u64, Range<usize>>,
    /// The receipt at position 1 comes first.
    listed: Vec<usize>,
    trimmed: usize,
    /// When a reader can see each receipt, which on Citus may be after it is listed.
    shown_ms: Vec<i64>,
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

    fn relay(&mut self, batches: usize) {
        let moved = std::iter::from_fn(|| self.outbox.pop_first()).take(batches);
        self.listed.extend(moved.flat_map(|(_, receipts)| receipts));
    }
}

impl Memory {
    pub fn trim_feed(&mut self, before_ms: i64) {
        let Self { feed, history, .. } = self;
        feed.relay(usize::MAX);
        let last = feed.listed.iter().rposition(|index| history[*index].at_ms < before_ms);
        feed.trimmed = feed.trimmed.max(last.map_or(0, |last| last + 1));
    }

    fn is_withdrawn(&self, receipt: &Receipt) -> bool {
        !matches!(self.accounts[&receipt.player].status, PlayerStatus::Active(_))
    }

    fn is_pruned(&self, receipt: &Receipt) -> bool {
        let known = self.accounts[&receipt.player].receipts.get(&receipt.id);
        !matches!(known, Some(ReceiptLookup::Stored(_)))
    }
}

impl FeedStore for Flaky {
    async fn entries(&self, after: Option<i64>, count: usize) -> store::Result<Listing> {
        self.delay_or_fail().await?;
        let feed = &self.0.memory().feed;
        let start = after.map_or(feed.trimmed, |position| position as usize);
        let positions = start.max(feed.trimmed + 1)..=feed.listed.len().min(start + count);
        let entry = |at| Entry { position: at as i64, alias: feed.listed[at - 1] as i64, seq: 0 };
        Ok(Listing { trimmed: feed.trimmed as i64, entries: positions.map(entry).collect() })
    }

    async fn look_up(&self, entries: &[Entry]) -> store::Result<Vec<Listed>> {
        self.delay_or_fail().await?;
        let memory = self.0.memory();
        let indexes = entries.iter().map(|entry| entry.alias as usize);
        let shown = indexes.take_while(|index| memory.feed.shown_ms[*index] <= memory.elapsed_ms);
        let look_up = |receipt: &Receipt| match () {
            () if memory.is_withdrawn(receipt) => Listed::Withdrawn,
            () if memory.is_pruned(receipt) => Listed::Pruned,
            () => Listed::Receipt(receipt.clone().into()),
        };
        Ok(shown.map(|index| look_up(&memory.history[index])).collect())
    }
}

pub async fn relay(world: Arc<World>) {
    while world.started.elapsed() < QUIET_AFTER {
        let batches = world.pick(1..200) as usize;
        world.memory().feed.relay(batches);
        world.pause(0..if world.is_stormy() { 300 } else { 10_000 }).await;
    }
    world.memory().feed.relay(usize::MAX);
}

/// What a reader got from its start without a cursor until its cursor expired.
#[derive(Default)]
pub struct Reading {
    /// The length of the history when the first page came.
    committed: usize,
    /// By their indexes in the history.
    receipts: Vec<usize>,
}

/// Reads to the end, loses some pages on the way, and now and then falls behind a prune.
pub async fn follow(world: Arc<World>) -> Vec<Reading> {
    let (store, filter) = (Flaky(world.clone()), FeedFilter::default());
    let (mut readings, mut cursor) = (Vec::<Reading>::new(), None);
    loop {
        let is_quiet = world.started.elapsed() > QUIET_AFTER + Duration::from_secs(10);
        match FeedPage::read(&store, cursor, &filter, world.pick(1..100) as usize).await {
            Ok(_) if world.fault(5) => {}
            Ok(page) => {
                let memory = world.memory();
                if cursor.replace(page.next).is_none() {
                    readings.push(Reading { committed: memory.history.len(), receipts: vec![] });
                }
                let index = |r: &Receipt| memory.positions[&(r.player.clone(), r.id)];
                let indexes = page.receipts.iter().map(|(_, receipt)| index(receipt));
                readings.last_mut().unwrap().receipts.extend(indexes);
                if page.is_last && is_quiet {
                    return readings;
                }
            }
            Err(Error::CursorExpired) => {
                let read = cursor.take().map_or(0, |it| it.to_string()[..15].parse().unwrap());
                let memory = world.memory();
                let mut unread = memory.feed.listed[read..].iter().map(|at| &memory.history[*at]);
                let is_fair = memory.feed.trimmed > read || unread.any(|r| memory.is_pruned(r));
                assert!(is_fair, "a cursor expired although nothing after it was removed");
            }
            Err(_) => {}
        }
        world.pause(0..if world.fault(99) { 200 } else { 10_000 }).await;
    }
}

pub fn check(memory: &Memory, readings: &[Reading]) {
    let mut next_seqs = BTreeMap::new();
    for Reading { committed, receipts } in readings {
        next_seqs.clear();
        for receipt in receipts.iter().map(|index| &memory.history[*index]) {
            let expected = next_seqs.insert(&receipt.player, receipt.seq + 1);
            assert!(expected.is_none_or(|seq| seq == receipt.seq), "out of order: {receipt:?}");
            let before =
                || memory.history[*committed..].iter().find(|r| r.player == receipt.player);
            let skipped = expected.is_none() && before().is_some_and(|r| r.seq < receipt.seq);
            assert!(!skipped, "the feed skipped what came before {receipt:?}");
        }
    }
    let since_last_start = &memory.history[readings.last().unwrap().committed..];
    for receipt in since_last_start.iter().filter(|receipt| !memory.is_withdrawn(receipt)) {
        let was_read = next_seqs.get(&receipt.player).is_some_and(|next| *next > receipt.seq);
        assert!(was_read, "the feed lacks {receipt:?}");
    }
}
