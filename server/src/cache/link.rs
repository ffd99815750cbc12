//! The connection to Redis, with its deadline and its circuit breaker.
//!
//! An open breaker is the absence of a connection: calls fail at once, and only the supervisor
//! talks to Redis until that answers again.

use std::{
    sync::{
        Arc, RwLock, Weak,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::Context;
use redis::{Client, RedisError, RedisResult};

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
    /// See [`Connection::run`].
    pub run: Arc<str>,
}

pub struct Link {
    /// One Redis, or any nodes of one cluster.
    seeds: Vec<Client>,
    session: RwLock<Option<Session>>,
    failures: AtomicU32,
    metrics: Arc<Metrics>,
}

impl Link {
    /// Several URLs are separated by spaces, which unlike commas cannot be part of one.
    pub async fn open(urls: &str, metrics: Arc<Metrics>) -> anyhow::Result<Arc<Self>> {
        let seeds: RedisResult<Vec<_>> = urls.split_whitespace().map(Client::open).collect();
        let seeds = seeds.context("the Redis URL is not valid")?;
        anyhow::ensure!(!seeds.is_empty(), "the Redis URL is empty");
        let link =
            Arc::new(Self { seeds, session: RwLock::new(None), failures: 0.into(), metrics });
        if let Err(error) = link.check().await {
            link.metrics.breaker_open.set(1);
            tracing::warn!(%error, "Redis is down; serving from the database alone");
        }
        tokio::spawn(supervise(Arc::downgrade(&link)));
        Ok(link)
    }

    /// A random one, so that trying again finds a node that is up.
    pub fn any_seed(&self) -> &Client {
        &self.seeds[rand::random_range(0..self.seeds.len())]
    }

    pub fn is_up(&self) -> bool {
        self.session.read().unwrap().is_some()
    }

    pub async fn call<T, F>(&self, command: impl FnOnce(Session) -> F) -> Result<T, Failure>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let session = self.session.read().unwrap().clone().ok_or(Failure::NotRun)?;
        match within(DEADLINE, command(session)).await {
            Ok(value) => {
                self.failures.store(0, Relaxed);
                Ok(value)
            }
            Err(error) if error.code().is_some() => {
                tracing::debug!(%error, "Redis refused a command");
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

    /// Connects if need be, and asks which run of Redis answers.
    async fn check(&self) -> RedisResult<()> {
        let known = self.session.read().unwrap().clone();
        let session = within(CONNECT_DEADLINE, async {
            let mut conn = match known {
                Some(session) => session.conn,
                None => Connection::open(self.any_seed()).await?,
            };
            Ok(Session { run: conn.run().await?.into(), conn })
        });
        let session = session.await?;
        if self.session.write().unwrap().replace(session).is_none() {
            self.failures.store(0, Relaxed);
            self.metrics.breaker_open.set(0);
            tracing::info!("Redis is up");
        }
        Ok(())
    }

    fn trip(&self, error: &RedisError) {
        if self.session.write().unwrap().take().is_some() {
            self.metrics.breaker_open.set(1);
            tracing::warn!(%error, "Redis is down; serving from the database alone");
        }
    }
}

async fn supervise(link: Weak<Link>) {
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        let Some(link) = link.upgrade() else { return };
        if let Err(error) = link.check().await {
            link.trip(&error);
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
