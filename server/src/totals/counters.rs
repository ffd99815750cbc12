//! Counting, and reading and adjusting counters.

use std::{collections::btree_map::Entry, sync::Arc, time::Duration};

use statledger_shared::{
    CounterMode, MAX_AMOUNT,
    api::TotalAdjustment,
    decide::{CommandError, fingerprint},
};
use uuid::Uuid;

use super::{
    adjustments::{TotalAnswer, adjust},
    counter_buffer::CounterBuffer,
    queries::{self, CountIds, CountRecord, CounterSums, Total},
};
use crate::{
    cache::Redis,
    database::Database,
    economy::current::Economies,
    error::Result,
    lane::{Lane, Priority, Queue},
    metrics::Metrics,
    tasks::spawn_vital,
};

/// How long a counter's value is remembered. The docs promise a value that is at most a second old,
/// and this leaves half of that second for the query.
const VALUE_LIFETIME: Duration = Duration::from_millis(500);
const REMEMBERED_VALUES: u64 = 10_000;

/// One increment that goes straight to the database.
struct Count {
    counter: String,
    key: String,
    delta: i64,
    once: Option<(Uuid, CountRecord)>,
}

pub struct Counters {
    database: Database,
    economies: Arc<Economies>,
    /// Answers whether a count was a repeat.
    lane: Lane<Count, bool>,
    /// Without Redis, a buffered counter counts like an exact one.
    buffer: Option<CounterBuffer>,
    /// By counter and key.
    recent_values: moka::future::Cache<(String, String), i64>,
}

impl Counters {
    pub fn start(
        stripe: String,
        database: &Database,
        redis: Option<&Arc<Redis>>,
        economies: &Arc<Economies>,
        metrics: &Arc<Metrics>,
    ) -> Self {
        let (lane, queue) = Lane::new(metrics);
        spawn_vital(run_lane(queue, database.clone(), stripe));
        let recent_values = moka::future::Cache::builder().max_capacity(REMEMBERED_VALUES);
        Self {
            database: database.clone(),
            economies: economies.clone(),
            lane,
            buffer: redis.map(|redis| CounterBuffer::start(database, redis, economies, metrics)),
            recent_values: recent_values.time_to_live(VALUE_LIFETIME).build(),
        }
    }

    /// Says whether the id had been counted before.
    pub async fn count(
        &self,
        (counter, mode): (&str, CounterMode),
        key: String,
        delta: i64,
        id: Option<Uuid>,
        is_key: bool,
    ) -> Result<bool> {
        let priority = Priority::of(!is_key);
        if let Some(buffer) = self.buffer.as_ref().filter(|_| mode == CounterMode::Buffered)
            && buffer.add(counter, &key, delta, priority).await?
        {
            return Ok(false);
        }
        // A player could count again with a new id anyway, so theirs only has to outlast retries. A
        // key's may be an order number, and stays for good.
        let counted_ms = (!is_key).then(|| self.economies.estimate().game_ms());
        let record = || CountRecord { fingerprint: fingerprint(&(&key, delta)), counted_ms };
        let once = id.map(|id| (id, record()));
        let count = Count { counter: counter.into(), key, delta, once };
        self.lane.submit_in(priority, count, 1).await
    }

    pub async fn current_value(&self, name: &str, key: &str) -> Result<i64> {
        let mut stripes = queries::stripes(&mut self.database.reader().await?, name, key).await?;
        if let Some(buffer) = &self.buffer {
            buffer.raise_to_running_totals(name, key, &mut stripes).await;
        }
        Ok(stripes.into_values().fold(0, i64::saturating_add).min(MAX_AMOUNT))
    }

    /// A value that may be up to a second old, so that a crowd of readers makes few queries.
    pub async fn recent_value(&self, name: &str, key: &str) -> Result<i64> {
        let read = self.current_value(name, key);
        let value = self.recent_values.try_get_with((name.into(), key.into()), read);
        value.await.map_err(Arc::unwrap_or_clone)
    }

    pub async fn adjust(
        &self,
        name: &str,
        adjustment: &TotalAdjustment,
        actor: &str,
    ) -> Result<TotalAnswer> {
        // What is still buffered counts too, when checking that the value stays above 0.
        if let Some(buffer) = &self.buffer {
            buffer.flush_keys(name, [&adjustment.key]).await?;
        }
        adjust(&self.database, Total::Counter { name, key: &adjustment.key }, adjustment, actor)
            .await
    }

    /// Stores the buffered counts of each counter whose interval has passed.
    pub async fn flush(&self) -> Result<()> {
        match &self.buffer {
            Some(buffer) => buffer.flush_due().await,
            None => Ok(()),
        }
    }

    /// Finishes every count that was accepted.
    pub async fn close(&self) {
        if let Some(buffer) = &self.buffer {
            buffer.close().await;
        }
        self.lane.close().await;
    }
}

async fn run_lane(mut queue: Queue<Count, bool>, database: Database, stripe: String) {
    while let Some(jobs) = queue.next_group().await {
        let counts: Vec<_> = jobs.iter().map(|job| &job.request).collect();
        match commit_group(&database, &stripe, &counts).await {
            Ok(answers) => jobs.into_iter().zip(answers).for_each(|(job, one)| job.answer(one)),
            Err(error) => jobs.into_iter().for_each(|job| job.answer(Err(error.clone()))),
        }
    }
}

/// Stores the counts in one transaction, and says for each whether it was a repeat.
async fn commit_group(
    database: &Database,
    stripe: &str,
    counts: &[&Count],
) -> Result<Vec<Result<bool>>> {
    // Where two counts of the group bear the same id, it belongs to the first.
    let mut ids = CountIds::new();
    for count in counts {
        if let Some((id, record)) = count.once {
            ids.entry((count.counter.clone(), id)).or_insert(record);
        }
    }
    let (batch, mut taken) = queries::begin_counts(database, ids).await?;
    let (mut sums, mut answers) = (CounterSums::default(), Vec::new());
    for count in counts {
        let is_repeat = take_id(count, &mut taken);
        if matches!(is_repeat, Ok(false)) {
            sums.add(&count.counter, &count.key, count.delta);
        }
        answers.push(is_repeat);
    }
    batch.commit(sums, stripe).await?;
    Ok(answers)
}

/// Says whether the count repeats one that took its id, and otherwise takes the id for it.
fn take_id(count: &Count, taken: &mut CountIds) -> Result<bool> {
    let Some((id, record)) = count.once else { return Ok(false) };
    match taken.entry((count.counter.clone(), id)) {
        Entry::Vacant(free) => {
            free.insert(record);
            Ok(false)
        }
        Entry::Occupied(earlier) if earlier.get().fingerprint == record.fingerprint => Ok(true),
        Entry::Occupied(_) => Err(CommandError::IdReused(id).into()),
    }
}
