//! The feed in memory, a reader who follows it with the real code, and the check of what it got.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use statledger_shared::Receipt;

use super::{
    store::Flaky,
    tables::Tables,
    world::{STORMY_FOR, World},
};
use crate::{
    error::{Error, Result},
    feed::{
        page::FeedPage,
        queries::{Entry, FeedStore, Listed, Listing},
    },
};

/// By then the last late copy of a request and the last timeout have been committed.
const QUIET_AFTER: Duration = STORMY_FOR.saturating_add(Duration::from_secs(300));

impl FeedStore for Flaky {
    async fn entries(&self, after: Option<i64>, count: usize) -> Result<Listing> {
        self.delay_or_fail().await?;
        let feed = &self.0.memory().feed;
        let start = after.map_or(feed.trimmed, |position| position as usize);
        let positions = start.max(feed.trimmed + 1)..=feed.listed.len().min(start + count);
        let entry = |at| Entry {
            position: at as i64,
            alias: feed.listed[at - 1] as i64,
            seq: 0,
            arrived_ms: 0,
        };
        Ok(Listing { trimmed: feed.trimmed as i64, entries: positions.map(entry).collect() })
    }

    async fn look_up(&self, entries: &[Entry]) -> Result<Vec<Listed>> {
        self.delay_or_fail().await?;
        let memory = self.0.memory();
        let indexes = entries.iter().map(|entry| entry.alias as usize);
        let shown = indexes.take_while(|index| memory.feed.shown_ms[*index] <= memory.elapsed_ms);
        let look_up = |receipt: &Receipt| match () {
            () if memory.is_withdrawn(receipt) => Listed::Withdrawn,
            () if memory.is_pruned(receipt) => Listed::Pruned,
            () => Listed::Receipt(receipt.clone().into()),
        };
        Ok(shown.map(|index| look_up(&memory.ledger.receipts[index])).collect())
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
    let store = Flaky::new(&world);
    let (mut readings, mut cursor) = (Vec::<Reading>::new(), None);
    loop {
        let is_quiet = world.started.elapsed() > QUIET_AFTER + Duration::from_secs(10);
        match FeedPage::read(&store, cursor, None, world.pick(1..100) as usize).await {
            Ok(_) if world.fault(5) => {}
            Ok(page) => {
                let memory = world.memory();
                if cursor.replace(page.next).is_none() {
                    readings.push(Reading {
                        committed: memory.ledger.receipts.len(),
                        receipts: vec![],
                    });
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
                let mut unread =
                    memory.feed.listed[read..].iter().map(|at| &memory.ledger.receipts[*at]);
                let is_fair = memory.feed.trimmed > read || unread.any(|r| memory.is_pruned(r));
                assert!(is_fair, "a cursor expired although nothing after it was removed");
            }
            Err(_) => {}
        }
        world.pause(0..if world.fault(99) { 200 } else { 10_000 }).await;
    }
}

pub fn check(memory: &Tables, readings: &[Reading]) {
    let mut next_seqs = BTreeMap::new();
    for Reading { committed, receipts } in readings {
        next_seqs.clear();
        for receipt in receipts.iter().map(|index| &memory.ledger.receipts[*index]) {
            let expected = next_seqs.insert(&receipt.player, receipt.seq + 1);
            assert!(expected.is_none_or(|seq| seq == receipt.seq), "out of order: {receipt:?}");
            let before =
                || memory.ledger.receipts[*committed..].iter().find(|r| r.player == receipt.player);
            let skipped = expected.is_none() && before().is_some_and(|r| r.seq < receipt.seq);
            assert!(!skipped, "the feed skipped what came before {receipt:?}");
        }
    }
    let since_last_start = &memory.ledger.receipts[readings.last().unwrap().committed..];
    for receipt in since_last_start.iter().filter(|receipt| !memory.is_withdrawn(receipt)) {
        let was_read = next_seqs.get(&receipt.player).is_some_and(|next| *next > receipt.seq);
        assert!(was_read, "the feed lacks {receipt:?}");
    }
}
