//! Puts the parts of the features together. Each part owns its state, holds the others that it needs,
//! and keeps the database to itself.

use std::{sync::Arc, time::Duration};

use statledger_shared::decide::Secrets;

use super::idle::{self, Idleness};
use crate::{
    activity::overview::Activity,
    boards::{fill::BoardFill, pages::BoardPages, rounds::Rounds},
    cache::Redis,
    commands::{announcer::Announcer, queries::Writer, sources::Sources, write_path::WritePath},
    database::{Database, read_settings},
    economy::{current::Economies, publishing::Publisher},
    erasure::erasures::Erasures,
    error::Result,
    feed::follow::Feed,
    history::histories::Histories,
    metrics::Metrics,
    orders::book::OrderBook,
    parcels::{lists::ParcelLists, mail::Mail},
    players::{profiles::Profiles, reads::Reads, search::Search},
    records::{
        inboxes::Inboxes, players::Players, redis_copies::RedisCopies, redis_notices::Notices,
        watchers::Watchers,
    },
    scans::runner::Scans,
    streams::follow::Streams,
    tasks::{SharedQuery, spawn_vital},
    totals::{counters::Counters, pools::Pools, queries::stripe_name},
};

pub struct Ledger {
    pub economies: Arc<Economies>,
    pub publisher: Arc<Publisher>,
    pub players: Arc<Players>,
    pub writes: Arc<WritePath>,
    pub reads: Arc<Reads>,
    pub search: Arc<Search>,
    pub histories: Arc<Histories>,
    pub feed: Arc<Feed>,
    pub scans: Arc<Scans>,
    pub erasures: Arc<Erasures>,
    pub streams: Arc<Streams>,
    pub pools: Arc<Pools>,
    pub counters: Arc<Counters>,
    pub activity: Arc<Activity>,
    pub profiles: Arc<Profiles>,
    pub parcels: Arc<ParcelLists>,
    pub mail: Arc<Mail>,
    pub boards: Arc<BoardPages>,
    pub orders: Arc<OrderBook>,
    pub metrics: Arc<Metrics>,
    database: Database,
    rounds: Rounds,
    board_fill: BoardFill,
    idleness: Idleness,
    trial_commit: SharedQuery<Result<()>>,
    notices: Option<Notices>,
}

impl Ledger {
    /// Starts the lanes on the current runtime. The database must have an economy.
    pub async fn open(database: Database, redis_url: Option<&str>) -> anyhow::Result<Arc<Self>> {
        let (settings, now) = (read_settings(&database).await?, database.now().await?);
        let metrics = Arc::new(Metrics::default());
        let redis = match redis_url {
            Some(url) => Some(Redis::open(url, settings.id, metrics.clone()).await?),
            None => None,
        };
        let copies = |redis| RedisCopies::start(redis, database.clock.clone(), metrics.clone());
        let copies = redis.clone().map(copies).map(Arc::new);
        let notices = redis.clone().map(|redis| Notices { redis, metrics: metrics.clone() });
        let economies = Arc::new(Economies::new(database.clone(), settings.id_secret, &metrics));
        economies.observe(now).await?;

        // A random start makes it unlikely that two servers count in the same stripes.
        let first_stripe = usize::from(rand::random::<u16>());
        let stripe = |lane| stripe_name(first_stripe + lane);
        let players = Players::start(&database, &metrics);

        let watchers = Arc::new(Watchers::default());
        let inboxes = Inboxes {
            database: database.clone(),
            watchers: watchers.clone(),
            notices: notices.clone(),
        };
        let announcer = Announcer {
            economies: economies.clone(),
            metrics: metrics.clone(),
            inboxes: inboxes.clone(),
            watchers: watchers.clone(),
            players: players.clone(),
            copies: copies.clone(),
            notices: notices.clone(),
        };
        let writer = |lane| Writer {
            database: database.clone(),
            players: players.clone(),
            economies: economies.clone(),
            stripe: stripe(lane),
        };
        let writers = (1..=database.lanes()).map(writer).collect();
        let writes = WritePath::start(writers, settings.id_secret, announcer, &economies, &metrics);
        let writes = Arc::new(writes);
        let sources = Sources {
            database: database.clone(),
            players: players.clone(),
            economies: economies.clone(),
            writes: writes.clone(),
            metrics: metrics.clone(),
        };
        let reads = Arc::new(Reads::new(sources.clone(), copies));
        let counters = Counters::start(stripe(0), &database, redis.as_ref(), &economies, &metrics);
        let (feed, secrets) = (
            Arc::new(Feed::new(&database)),
            Secrets { ids: settings.id_secret, ..Secrets::default() },
        );
        let profiles = Arc::new(Profiles { sources: sources.clone(), reads: reads.clone() });
        Ok(Arc::new(Self {
            activity: Activity {
                database: database.clone(),
                economies: economies.clone(),
                feed: feed.clone(),
            }
            .into(),
            parcels: ParcelLists {
                sources: sources.clone(),
                reads: reads.clone(),
                profiles: profiles.clone(),
                secrets,
            }
            .into(),
            mail: Mail {
                sources: sources.clone(),
                reads: reads.clone(),
                inboxes: inboxes.clone(),
                secrets,
            }
            .into(),
            boards: BoardPages { sources: sources.clone(), profiles: profiles.clone() }.into(),
            rounds: Rounds {
                sources: sources.clone(),
                feed: feed.clone(),
                inboxes,
                secrets,
                idle_under: 0.into(),
            },
            board_fill: BoardFill { sources: sources.clone(), done_under: 0.into() },
            orders: OrderBook {
                sources: sources.clone(),
                reads: reads.clone(),
                profiles: profiles.clone(),
                secrets,
            }
            .into(),

            publisher: Publisher::new(database.clone()).into(),
            histories: Histories::new(sources.clone(), reads.clone()).into(),
            search: Search { sources: sources.clone() }.into(),

            scans: Scans::new(sources.clone(), settings.id_secret).into(),
            erasures: Erasures(sources.clone()).into(),
            streams: Streams::new(sources, watchers, reads.clone()).into(),
            pools: Pools::new(&database, &economies).into(),
            counters: counters.into(),
            economies,
            players,
            writes,
            reads,
            feed,
            profiles,
            metrics,
            database,
            idleness: Idleness::default(),
            trial_commit: SharedQuery::default(),
            notices,
        }))
    }

    /// Starts what a server does on a timer, and a command that runs once does not.
    pub fn start_upkeep(self: &Arc<Self>) {
        // Off the whole second, so that servers which started together drift apart.
        let second = Duration::from_millis(rand::random_range(800..1000));
        self.every(second, "reading the clock", |l| async move {
            l.idleness.rest().await;
            l.economies.refresh().await?;
            l.economies.report_clock().await
        });
        self.every(second, "timing out holds", |l| async move {
            l.idleness.rest().await;
            l.reads.sweep().await
        });
        self.every(second, "finishing erasures", |l| async move {
            l.idleness.rest().await;
            l.erasures.finish_all().await
        });
        self.every(second, "relaying the feed", |l| async move {
            l.idleness.rest().await;
            l.feed.relay().await.map(drop)
        });
        self.every(idle::CHECK_EVERY, "looking for requests", |l| async move {
            l.idleness.check(l.metrics.streams.get() > 0);
            Ok(())
        });
        self.every(second, "dropping idle versions", |l| async move {
            l.economies.version_cache().trim();
            Ok(())
        });
        self.every(second / 4, "flushing counters", |l| async move { l.counters.flush().await });
        self.every(second, "ending rounds", |l| async move {
            l.idleness.rest().await;
            l.rounds.see_to_all().await
        });
        self.every(second, "filling new boards", |l| async move { l.board_fill.fill_all().await });
        self.every(second * 2, "settling orders", |l| async move {
            l.idleness.rest().await;
            l.orders.see_to_all().await
        });
        let streams = self.streams.clone();
        spawn_vital(async move { streams.poll().await });
        if let Some(notices) = self.notices.clone() {
            let streams = self.streams.clone();
            spawn_vital(async move { streams.listen(&notices).await });
        }
    }

    /// Call it before each request of the API. If the database fails here, the request will say so.
    pub async fn note_request(&self) {
        self.idleness.note_request(|| self.economies.refresh_shared()).await;
    }

    /// Finishes every command that was accepted.
    pub async fn close(&self) {
        self.writes.close().await;
        self.counters.close().await;

        // No server may be running to list a command's receipts. If this fails, the next one does.
        self.feed.relay().await.ok();
        self.database.close().await;
    }

    /// Fails unless the database admits this server and takes commits. A crowd shares the queries.
    pub async fn check_readiness(&self) -> Result<()> {
        self.economies.refresh_shared().await?;
        let database = self.database.clone();
        self.trial_commit.fresh(async move { database.try_a_commit().await }).await
    }

    /// Whether Redis answers, if there is one.
    pub fn redis_is_up(&self) -> Option<bool> {
        self.notices.as_ref().map(|notices| notices.redis.is_up())
    }

    /// Runs the task for good, with a pause before each run. Of failures in a row it logs the first.
    fn every<F>(self: &Arc<Self>, pause: Duration, what: &'static str, task: fn(Arc<Self>) -> F)
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let ledger = self.clone();
        spawn_vital(async move {
            let mut failing = false;
            loop {
                tokio::time::sleep(pause).await;
                let result = task(ledger.clone()).await;
                if let (Err(error), false) = (&result, failing) {
                    tracing::warn!(%error, "{what} fails, and is tried again");
                }
                failing = result.is_err();
            }
        });
    }
}
