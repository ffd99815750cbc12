//! Orders and batches commands, and answers reads. What a command does is for `shared` to say.
//!
//! [`Ledger`] only puts the parts together. Each part owns its state, and holds the others that it
//! needs.

mod activity;
mod calendar;
mod counter_buffer;
mod counters;
mod economies;
mod erasures;
mod feed;
mod group;
mod histories;
mod lane;
mod names;
mod pacing;
mod pools;
mod pruning;
mod publishing;
mod reads;
mod rebuilt;
mod rehearsal;
pub mod scans;
#[cfg(test)]
mod simulation;
mod standings;
mod streams;
mod time_repair;
mod timeline;
mod totals;
mod upkeep;
mod versions;
mod watchers;
mod write_path;

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use statledger_shared::{PlayerId, decide::CommandError};

use self::{
    activity::Activity,
    counters::Counters,
    economies::Economies,
    erasures::Erasures,
    histories::Histories,
    names::Names,
    pools::Pools,
    reads::Reads,
    scans::Scans,
    standings::Standings,
    streams::Streams,
    watchers::Watchers,
    write_path::{Announcer, WritePath},
};
pub use self::{
    activity::Overview,
    calendar::WindowCalendar,
    feed::{Cursor, Feed, FeedFilter, FeedPage},
    histories::ReceiptPage,
    pacing::Pacer,
    pruning::Pruner,
    publishing::{Publication, Published, Publisher},
    reads::ReadOptions,
    streams::PlayerStream,
    time_repair::TimeRepair,
    timeline::Timeline,
    totals::{TotalAdjustment, TotalAnswer},
};
use crate::{
    cache::Cache,
    metrics::Metrics,
    store::{self, Database, Writer},
    tasks::SharedQuery,
};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?}")]
    Rejected(CommandError),
    /// The command did not run.
    #[error("the server has more work than it can take")]
    Overloaded,
    #[error(
        "the feed no longer has what follows this cursor, because it was pruned or the database was \
         restored: start again without a cursor"
    )]
    CursorExpired,
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl From<CommandError> for Error {
    fn from(error: CommandError) -> Self {
        Self::Rejected(error)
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

/// Picks one of several lanes or locks, and always the same one for the same player.
fn for_player<'a, T>(among: &'a [T], player: &PlayerId) -> &'a T {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(player);
    &among[hash as usize % among.len()]
}

pub struct Ledger {
    pub economies: Arc<Economies>,
    pub publisher: Publisher,
    pub names: Arc<Names>,
    pub writes: Arc<WritePath>,
    pub reads: Arc<Reads>,
    pub histories: Arc<Histories>,
    pub feed: Feed,
    pub scans: Arc<Scans>,
    pub standings: Arc<Standings>,
    pub erasures: Erasures,
    pub streams: Arc<Streams>,
    pub pools: Pools,
    pub counters: Counters,
    pub activity: Arc<Activity>,
    pub metrics: Arc<Metrics>,
    database: Database,
    trial_commit: SharedQuery<store::Result<()>>,
    cache: Option<Arc<Cache>>,
}

impl Ledger {
    /// Starts the lanes on the current runtime. The database must have an economy.
    pub async fn open(database: Database, redis_url: Option<&str>) -> anyhow::Result<Arc<Self>> {
        let (settings, now) = (database.settings().await?, database.now().await?);
        let (metrics, clock) = (Arc::new(Metrics::default()), database.clock.clone());
        let cache = match redis_url {
            Some(url) => Some(Cache::open(url, settings.id, clock, metrics.clone()).await?),
            None => None,
        };
        let cache = cache.map(Arc::new);
        let economies = Arc::new(Economies::new(database.clone(), &metrics));
        economies.observe(now).await?;

        // A random start makes it unlikely that two servers count in the same stripes.
        let first_stripe = usize::from(rand::random::<u16>());
        let writer = |number| Writer::new(database.clone(), first_stripe + number);
        let activity = Arc::new(Activity::new(&database, &economies, &metrics));
        let watchers = Arc::new(Watchers::default());
        let names = Arc::new(Names::new(&database));
        let standings = Arc::new(Standings::start(&database, &names, &metrics));
        let announcer = Announcer::new(&activity, &watchers, &standings, &cache);
        let writers = (1..=database.lanes()).map(writer).collect();
        let writes = Arc::new(WritePath::start(
            writers,
            settings.id_secret,
            announcer,
            &names,
            &economies,
            &metrics,
        ));
        let reads = Arc::new(Reads::new(&database, &cache, &names, &economies, &writes));
        Ok(Arc::new(Self {
            publisher: Publisher::new(database.clone()),
            histories: Arc::new(Histories::new(&database, &names, &economies, &reads)),
            feed: Feed::new(&database),
            scans: Arc::new(Scans::new(&database, &economies, &writes, settings.id_secret)),
            standings,
            erasures: Erasures::new(&database, &writes, &metrics),
            streams: Arc::new(Streams::new(
                &database, watchers, &names, &economies, &reads, &metrics,
            )),
            pools: Pools::new(&database, &economies),
            counters: Counters::start(writer(0), &database, &cache, &economies, &metrics),
            economies,
            names,
            writes,
            reads,
            activity,
            metrics,
            database,
            trial_commit: SharedQuery::default(),
            cache,
        }))
    }

    /// Starts what a server does on a timer, and a command that runs once does not.
    pub fn start_upkeep(self: &Arc<Self>) {
        upkeep::start(self);
    }

    /// Finishes every command that was accepted.
    pub async fn close(&self) {
        self.writes.close().await;
        self.counters.close().await;
        self.activity.flush().await;
        // No server may be running to list a command's receipts. If this fails, the next one does.
        self.feed.relay().await.ok();
        self.database.close().await;
    }

    /// Fails unless the database admits this server and takes commits. A crowd shares the queries.
    pub async fn check_readiness(&self) -> Result<()> {
        self.economies.refresh_shared().await?;
        let database = self.database.clone();
        Ok(self.trial_commit.fresh(async move { database.try_a_commit().await }).await?)
    }

    /// Whether Redis answers, if there is one.
    pub fn redis_is_up(&self) -> Option<bool> {
        self.cache.as_deref().map(Cache::is_up)
    }
}
