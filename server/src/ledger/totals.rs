//! Pools and counters: the totals that belong to no one player.

use std::{sync::Arc, time::Duration};

use statledger_shared::{
    CounterMode, MAX_AMOUNT, Refusal,
    decide::{Rejection, fingerprint},
};
use uuid::Uuid;

use super::{Ledger, Result, lane::Queue};
use crate::{
    cache::Failure,
    store::{Count, Total, TotalAdjustment, Writer},
};

/// Half of the promised second, which leaves the other half for the query.
pub(super) fn counter_values() -> moka::future::Cache<(String, String), i64> {
    let lifetime = Duration::from_millis(500);
    moka::future::Cache::builder().max_capacity(10_000).time_to_live(lifetime).build()
}

impl Ledger {
    /// `None` if the economy has no such pool.
    pub async fn pool(&self, name: &str) -> Result<Option<i64>> {
        let (pulse, economies) = self.refresh().await?;
        if !economies.current().pools.contains_key(name) {
            return Ok(None);
        }
        Ok(Some(self.database.pool_remaining(name, pulse.now_ms()).await?))
    }

    /// Says whether the id had been counted before.
    pub async fn count(
        &self,
        (counter, mode): (&str, CounterMode),
        key: String,
        delta: i64,
        id: Option<Uuid>,
    ) -> Result<bool> {
        if let Some(cache) = self.cache.as_ref().filter(|_| mode == CounterMode::Buffered) {
            // An increment that may have run is let go: sending it again could count it twice.
            if cache.buffer(counter, &key, delta).await != Err(Failure::NotRun) {
                return Ok(false);
            }
        }
        let once = id.map(|id| (id, fingerprint(&(&key, delta))));
        let count = Count { counter: counter.into(), key, delta, once };
        is_repeat(once, self.counts.submit(count, 1).await?)
    }

    pub(super) async fn run_counts(
        self: Arc<Self>,
        mut queue: Queue<Count, Option<i64>>,
        store: Writer,
    ) {
        while let Some(jobs) = queue.next_group().await {
            let counts: Vec<_> = jobs.iter().map(|job| &job.request).collect();
            let stored = store.count(&counts).await;
            for (index, job) in jobs.into_iter().enumerate() {
                job.answer(
                    stored.as_ref().map(|stored| stored[index]).map_err(|e| e.clone().into()),
                );
            }
        }
    }

    pub async fn counter_value(&self, name: &str, key: &str, current: bool) -> Result<i64> {
        let read = async {
            let mut stripes = self.database.counter_stripes(name, key).await?;
            if let Some(cache) = self.cache.as_ref().filter(|_| self.flush_every(name).is_some()) {
                for (epoch, total) in cache.buffered(name, key).await.unwrap_or_default() {
                    let flushed = stripes.entry(epoch).or_default();
                    *flushed = total.max(*flushed);
                }
            }
            Ok(stripes.into_values().fold(0, i64::saturating_add).min(MAX_AMOUNT))
        };
        if current {
            return read.await;
        }
        let value = self.counter_values.try_get_with((name.into(), key.into()), read);
        value.await.map_err(Arc::unwrap_or_clone)
    }

    /// The new total or the refusal, and whether that is a repeat.
    pub async fn adjust_total(
        &self,
        adjustment: &TotalAdjustment,
    ) -> Result<(std::result::Result<i64, Refusal>, bool)> {
        let key = match &adjustment.total {
            Total::Pool { .. } => "",
            Total::Counter { name, key } => {
                // What is still buffered counts too, when checking that the value stays above 0.
                self.flush_keys(name, [key]).await?;
                key
            }
        };
        let print = fingerprint(&(key, adjustment.add));
        let adjusted = self.database.adjust_total(adjustment, print).await?;
        Ok((adjusted.answer, is_repeat(Some((adjustment.id, print)), adjusted.stored)?))
    }
}

fn is_repeat(sent: Option<(Uuid, i64)>, stored: Option<i64>) -> Result<bool> {
    match sent.zip(stored) {
        Some(((id, sent), stored)) if sent != stored => Err(Rejection::IdReused(id).into()),
        both => Ok(both.is_some()),
    }
}
