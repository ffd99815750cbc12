//! The connection to Redis, with its deadline and its circuit breaker.
//!
//! An open breaker is the absence of a connection: calls fail at once, and only the supervisor
//! talks to Redis until that answers again.

use std::{
    collections::BTreeSet,
    sync::{
        Arc, Mutex, RwLock, Weak,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::Context;
use futures_util::future::select_ok;
use redis::{Client, RedisError, RedisResult};
use uuid::Uuid;

use super::connection::Connection;
use crate::metrics::Metrics;

const DEADLINE: Duration = Duration::from_millis(250);
const CONNECT_DEADLINE: Duration = Duration::from_secs(2);
const CHECK_EVERY: Duration = Duration::from_millis(500);
/// Calls in a row without an answer that open the breaker.
const FAILURES_TO_OPEN: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The command was not sent, or Redis refused it.
    NotRun,
    /// It may have run.
    Unknown,
}

#[derive(Clone)]
pub struct Session {
    pub conn: Connection,
    /// See [`Connection::run_id`].
    pub run_id: Arc<str>,
    /// Which of the addresses it leads to.
    seed: usize,
}

pub struct Redis {
    /// Starts every key, so that two databases can share a Redis.
    pub prefix: String,
    /// Tells this server from the others.
    pub server: u32,
    /// One Redis and perhaps its replicas, or any nodes of one cluster.
    seeds: Vec<Client>,
    session: RwLock<Option<Session>>,
    failures: AtomicU32,
    /// The codes of the refusals that have been logged.
    refusals: Mutex<BTreeSet<String>>,
    metrics: Arc<Metrics>,
}

impl Redis {
    /// Several URLs are separated by spaces, which unlike commas cannot be part of one. Fails
    /// only on a bad URL: while Redis is down, it keeps trying in the background.
    pub async fn open(
        urls: &str,
        ledger: Uuid,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Arc<Self>> {
        let seeds: RedisResult<Vec<_>> = urls.split_whitespace().map(Client::open).collect();
        let seeds = seeds.context("the Redis URL is not valid")?;
        anyhow::ensure!(!seeds.is_empty(), "the Redis URL is empty");
        let (session, failures, refusals) = Default::default();
        let (prefix, server) = (format!("statledger:{}", ledger.simple()), rand::random());
        let redis = Arc::new(Self { prefix, server, seeds, session, failures, refusals, metrics });
        if let Err(error) = redis.check().await {
            redis.metrics.redis_breaker_open.set(1);
            tracing::warn!(%error, "Redis is down; serving from the database alone");
        }
        tokio::spawn(supervise(Arc::downgrade(&redis)));
        Ok(redis)
    }

    /// The braces put the keys of one owner on one node of a cluster, as a script needs.
    pub fn key(&self, kind: &str, owner: &str, rest: &str) -> String {
        [&self.prefix, ":{", kind, ":", owner, "}:", rest].concat()
    }

    /// Where to listen for notices, while Redis is up. Any node of a cluster hears them all, and with
    /// a random one, trying again finds a node that is up.
    pub fn notice_source(&self) -> Option<&Client> {
        let session = self.session.read().unwrap();
        Some(
            &self.seeds[match session.as_ref()? {
                Session { conn: Connection::Single(_), seed, .. } => *seed,
                _ => rand::random_range(0..self.seeds.len()),
            }],
        )
    }

    /// Changes when another Redis takes over.
    pub fn run_id(&self) -> Option<Arc<str>> {
        self.session.read().unwrap().as_ref().map(|session| session.run_id.clone())
    }

    pub fn is_up(&self) -> bool {
        self.session.read().unwrap().is_some()
    }

    pub async fn call<T, F>(&self, command: impl FnOnce(Session) -> F) -> Result<T, Failure>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let session = self.session.read().unwrap().clone().ok_or(Failure::NotRun)?;
        // Boxed, or each caller would carry and move several copies of this large future.
        match within(DEADLINE, Box::pin(command(session))).await {
            Ok(value) => {
                self.failures.store(0, Relaxed);
                Ok(value)
            }
            Err(error) if error.code().is_some() => {
                self.log_refusal(&error);
                Err(Failure::NotRun)
            }
            Err(error) => {
                let failures = self.failures.fetch_add(1, Relaxed) + 1;
                if failures >= FAILURES_TO_OPEN || error.is_unrecoverable_error() {
                    self.trip(&error);
                }
                Err(Failure::Unknown)
            }
        }
    }

    /// Warns once of each kind, such as a missing permission or a full memory.
    pub fn log_refusal(&self, error: &RedisError) {
        if error.code().is_some_and(|code| self.refusals.lock().unwrap().insert(code.into())) {
            tracing::warn!(%error, "Redis refuses a command, so reads or events may be slower");
        }
    }

    /// Connects if need be, and asks which run of Redis answers.
    async fn check(&self) -> RedisResult<()> {
        let known = self.session.read().unwrap().clone();
        let session = within(CONNECT_DEADLINE, async {
            let Some(mut session) = known else { return self.connect().await };
            session.run_id = session.conn.run_id().await?.into();
            Ok(session)
        });
        let session = session.await?;
        if self.session.write().unwrap().replace(session).is_none() {
            self.failures.store(0, Relaxed);
            self.metrics.redis_breaker_open.set(0);
            tracing::info!("Redis is up");
        }
        Ok(())
    }

    /// Tries every address at once, and takes the first that works.
    async fn connect(&self) -> RedisResult<Session> {
        let attempts = self.seeds.iter().enumerate().map(|(seed, client)| {
            Box::pin(async move {
                let mut conn = Connection::open(client).await?;
                Ok(Session { run_id: conn.run_id().await?.into(), conn, seed })
            })
        });
        select_ok(attempts).await.map(|(session, _)| session)
    }

    fn trip(&self, error: &RedisError) {
        if self.session.write().unwrap().take().is_some() {
            self.metrics.redis_breaker_open.set(1);
            tracing::warn!(%error, "Redis is down; serving from the database alone");
        }
    }
}

async fn supervise(redis: Weak<Redis>) {
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        let Some(redis) = redis.upgrade() else { return };
        if let Err(error) = redis.check().await {
            redis.trip(&error);
        }
    }
}

pub async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = RedisResult<T>>,
) -> RedisResult<T> {
    let late = |_| Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into());
    tokio::time::timeout(deadline, call).await.unwrap_or_else(late)
}
