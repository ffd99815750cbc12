//! Buffered counters, which count in Redis and reach the database later.
//!
//! A flush finds the marked keys, reads their running totals, stores those, and unmarks the keys.
//! A flusher may die after any step. The marks stay until the totals are stored, and storing a
//! total again adds nothing.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures_util::future::{join_all, try_join_all};
use tokio::{sync::Mutex, time::Instant};

use super::{queries, redis_buffer::RedisBuffer};
use crate::{
    cache::{Failure, Redis},
    database::Database,
    economy::current::Economies,
    error::Result,
    lane::{Job, Lane, Priority, Queue},
    metrics::Metrics,
    tasks::spawn_vital,
};

/// A counter and a key, and what to add there.
type Increment = ((String, String), i64);

pub struct CounterBuffer {
    /// Answers as [`Self::add`] does.
    lane: Lane<Increment, bool>,
    database: Database,
    buffer: RedisBuffer,
    economies: Arc<Economies>,
    /// When this server last looked for something to flush, by counter.
    looked_at: Mutex<BTreeMap<String, Instant>>,
}

impl CounterBuffer {
    pub fn start(
        database: &Database,
        redis: &Arc<Redis>,
        economies: &Arc<Economies>,
        metrics: &Arc<Metrics>,
    ) -> Self {
        let ((lane, queue), buffer) = (Lane::new(metrics), RedisBuffer(redis.clone()));
        spawn_vital(run_lane(queue, buffer.clone()));
        let economies = economies.clone();
        Self { lane, database: database.clone(), buffer, economies, looked_at: Mutex::default() }
    }

    /// False if Redis certainly did not count it. An increment that may have run is let go, since
    /// sending it to the database as well could count it twice.
    pub async fn add(
        &self,
        counter: &str,
        key: &str,
        delta: i64,
        priority: Priority,
    ) -> Result<bool> {
        self.lane.submit_in(priority, ((counter.into(), key.into()), delta), 1).await
    }

    /// Finishes every increment that was accepted.
    pub async fn close(&self) {
        self.lane.close().await;
    }

    /// Brings the stripes that were read from the database up to what Redis has, if it answers.
    pub async fn raise_to_running_totals(
        &self,
        counter: &str,
        key: &str,
        stripes: &mut BTreeMap<String, i64>,
    ) {
        if !self.economies.version_cache().flush_every_ms().contains_key(counter) {
            return;
        }
        for (epoch, total) in self.buffer.buffered(counter, key).await.unwrap_or_default() {
            let flushed = stripes.entry(epoch).or_default();
            *flushed = total.max(*flushed);
        }
    }

    /// Flushes each counter whose interval has passed, whether or not it still gets traffic.
    pub async fn flush_due(&self) -> Result<()> {
        let mut looked_at = self.looked_at.lock().await;
        for (name, every_ms) in self.economies.version_cache().flush_every_ms().iter() {
            let every = Duration::from_millis(*every_ms as u64);
            if looked_at.get(name).is_some_and(|at| at.elapsed() < every) {
                continue;
            }
            // This is the only command that an idle counter costs.
            let Ok((next, marks)) = self.buffer.marked(name, 0).await else { continue };
            let is_ours =
                (next != 0 || !marks.is_empty()) && self.buffer.take_lease(name, every).await;
            looked_at.insert(name.clone(), Instant::now());
            let mut page = is_ours.then_some((next, marks));
            while let Some((next, marks)) = page.take() {
                let stored = self.flush_keys(name, marks.iter().map(|(key, _)| key)).await?;
                if stored && self.buffer.unmark(name, &marks).await.is_ok() && next != 0 {
                    page = self.buffer.marked(name, next).await.ok();
                }
            }
        }
        Ok(())
    }

    /// False if Redis did not give the totals.
    pub async fn flush_keys(
        &self,
        counter: &str,
        keys: impl IntoIterator<Item = &String>,
    ) -> Result<bool> {
        let keys: Vec<_> = keys.into_iter().collect();
        let reads = try_join_all(keys.iter().map(|key| self.buffer.buffered(counter, key)));
        let Ok(buffered) = reads.await else { return Ok(false) };
        let mut totals = BTreeMap::new();
        for (key, epochs) in keys.into_iter().zip(buffered) {
            totals.extend(epochs.into_iter().map(|(epoch, total)| ((key.clone(), epoch), total)));
        }
        if !totals.is_empty() {
            queries::flush_counter(&self.database, counter, &totals).await?;
        }
        Ok(true)
    }
}

/// Gives Redis one sum for each key of a group, so that a hot key costs it few calls.
async fn run_lane(mut queue: Queue<Increment, bool>, buffer: RedisBuffer) {
    while let Some(jobs) = queue.next_group().await {
        let mut by_key: BTreeMap<_, Vec<Job<_, _>>> = BTreeMap::new();
        for mut job in jobs {
            by_key.entry(std::mem::take(&mut job.request.0)).or_default().push(job);
        }
        let add = async |((counter, key), jobs): ((String, String), Vec<Job<Increment, bool>>)| {
            let sum = jobs.iter().map(|job| job.request.1).fold(0, i64::saturating_add);
            let may_have_run = buffer.buffer(&counter, &key, sum).await != Err(Failure::NotRun);
            jobs.into_iter().for_each(|job| job.answer(Ok(may_have_run)));
        };
        join_all(by_key.into_iter().map(add)).await;
    }
}
