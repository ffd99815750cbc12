//! Orders and batches commands, and answers reads. What a command does is for `shared` to say.

mod activity;
mod buffered;
mod clock;
mod economies;
mod group;
mod lane;
mod reads;
mod receipts;
mod rehearsal;
#[cfg(test)]
mod simulation;
mod totals;
mod upkeep;
mod watchers;
mod writes;

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
    time::Duration,
};

use statledger_shared::{PlayerId, decide::Rejection};
use tokio::sync::watch;

pub use self::{
    activity::Overview, clock::Clock, economies::History, group::Settled, reads::Reading,
    receipts::ReceiptPage, watchers::Watch,
};
use self::{activity::Tally, lane::Lane, watchers::Watchers};
use crate::{
    cache::{Cache, Seen},
    metrics::Metrics,
    store::{self, Count, Database, Pulse, Writer},
};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?}")]
    Rejected(Rejection),
    /// The command did not run.
    #[error("the server has more work than it can take")]
    Overloaded,
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// A server without this task would look healthy and answer nothing. Stopping dead is always safe.
fn spawn_vital(task: impl Future<Output = ()> + Send + 'static) {
    let task = tokio::spawn(task);
    tokio::spawn(async {
        if task.await.is_err_and(|error| error.is_panic()) {
            std::process::abort();
        }
    });
}

/// The same one for the same player.
fn pick<'a, T>(among: &'a [T], player: &PlayerId) -> &'a T {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(player);
    &among[hash as usize % among.len()]
}

pub struct Ledger {
    pub database: Database,
    pub metrics: Arc<Metrics>,
    cache: Option<Cache>,
    clock: Arc<Clock>,
    history: History,
    /// Changes with the economy's version and with the dev clock, which every stream shows.
    backdrop: watch::Sender<(i64, Option<i64>)>,
    lanes: Vec<Lane<statledger_shared::decide::Request, Settled>>,
    counts: Lane<Count, Option<i64>>,
    watchers: Arc<Watchers>,
    tally: Tally,
    /// Reads of the database that are under way, for others who want the same player to join.
    fills: moka::future::Cache<PlayerId, (Pulse, Seen)>,
    counter_values: moka::future::Cache<(String, String), i64>,
    /// Taken to read a history, so that one player's flood of reads holds one connection.
    turns: [tokio::sync::Mutex<()>; 64],
}

impl Ledger {
    /// Starts the lanes on the current runtime. The database has an economy.
    pub async fn open(database: Database, redis_url: Option<&str>) -> anyhow::Result<Arc<Self>> {
        let settings = database.settings().await?;
        let pulse = database.pulse().await?;
        let metrics = Arc::new(Metrics::default());
        let clock = Arc::new(Clock::new(pulse));
        let cache = match redis_url {
            Some(url) => Some(Cache::open(url, settings.id, clock.clone(), metrics.clone()).await?),
            None => None,
        };
        let (lanes, queues): (_, Vec<_>) =
            (0..database.lanes()).map(|_| Lane::new(&metrics)).unzip();
        let (counts, count_queue) = Lane::new(&metrics);
        let ledger = Arc::new(Self {
            database: database.clone(),
            metrics,
            cache,
            clock,
            history: History::default(),
            backdrop: watch::Sender::default(),
            lanes,
            counts,
            watchers: Arc::default(),
            tally: Tally::default(),
            // An entry is removed when its read ends. This is for a reader that was dropped just then.
            fills: moka::future::Cache::builder().time_to_live(Duration::from_secs(1)).build(),
            counter_values: totals::counter_values(),
            turns: std::array::from_fn(|_| tokio::sync::Mutex::new(())),
        });
        ledger.observe(pulse).await?;

        let first_stripe = usize::from(rand::random::<u16>());
        let writer = |number| Writer::new(database.clone(), first_stripe + number);
        spawn_vital(ledger.clone().run_counts(count_queue, writer(0)));
        for (queue, number) in queues.into_iter().zip(1..) {
            spawn_vital(ledger.clone().run_lane(queue, writer(number), settings.id_secret));
        }
        Ok(ledger)
    }

    /// Finishes every command that was accepted.
    pub async fn close(&self) {
        for lane in &self.lanes {
            lane.close().await;
        }
        self.counts.close().await;
        self.flush_activity().await;
        self.database.close().await;
    }

    pub fn has_dev_clock(&self) -> bool {
        self.clock.estimate().dev_clock_ms.is_some()
    }

    /// Whether Redis answers, if there is one.
    pub fn redis_is_up(&self) -> Option<bool> {
        self.cache.as_ref().map(Cache::is_up)
    }
}
