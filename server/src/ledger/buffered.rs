//! Flushes buffered counters: find the marked keys, read their totals, store those, unmark.
//!
//! A flusher may die after any step. The marks stay until the totals are stored, and storing a
//! total again adds nothing.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use futures_util::future::try_join_all;

use super::{Ledger, Result};

impl Ledger {
    /// A counter that was ever buffered may still have increments in Redis.
    pub(super) fn flush_every(&self, counter: &str) -> Option<Duration> {
        let economies = self.economies();
        let every_ms =
            economies.newest_first().find_map(|e| e.counters.get(counter)?.flush_every_ms);
        every_ms.map(|ms| Duration::from_millis(ms as u64))
    }

    /// Flushes each counter whose interval has passed, whether or not it still gets traffic.
    pub(super) async fn flush_counters(&self) -> Result<()> {
        let Some(cache) = &self.cache else { return Ok(()) };
        let economies = self.economies();
        let names: BTreeSet<_> = economies.newest_first().flat_map(|e| e.counters.keys()).collect();
        for name in names {
            let Some(every) = self.flush_every(name) else { continue };
            let mut cursor = cache.take_lease(name, every).await.then_some(0);
            while let Some(page) = cursor {
                let Ok((next, marks)) = cache.marked(name, page).await else { break };
                let stored = self.flush_keys(name, marks.iter().map(|(key, _)| key)).await?;
                let unmarked = stored && cache.unmark(name, &marks).await.is_ok();
                cursor = Some(next).filter(|next| unmarked && *next != 0);
            }
        }
        Ok(())
    }

    /// False if Redis did not give the totals.
    pub(super) async fn flush_keys(
        &self,
        counter: &str,
        keys: impl IntoIterator<Item = &String>,
    ) -> Result<bool> {
        let Some(cache) = &self.cache else { return Ok(false) };
        let keys: Vec<_> = keys.into_iter().collect();
        let reads = try_join_all(keys.iter().map(|key| cache.buffered(counter, key)));
        let Ok(buffered) = reads.await else { return Ok(false) };
        let mut totals = BTreeMap::new();
        for (key, epochs) in keys.into_iter().zip(buffered) {
            totals.extend(epochs.into_iter().map(|(epoch, total)| ((key.clone(), epoch), total)));
        }
        if !totals.is_empty() {
            self.database.flush_counter(counter, &totals).await?;
        }
        Ok(true)
    }
}
