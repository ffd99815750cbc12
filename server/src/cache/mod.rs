//! Redis, which only repeats what is committed. Buffered counters are the one exception.
//!
//! Every method gives up quietly: the database can answer whatever the cache cannot.

mod connection;
mod counters;
mod link;
mod notices;
mod players;
mod seen;

use std::sync::{Arc, atomic::AtomicI64};

use uuid::Uuid;

pub use self::{link::Failure, players::CachedPlayer};
use self::{link::Link, seen::SeenIds};
use crate::{clock::Clock, metrics::Metrics};

pub struct Cache {
    link: Arc<Link>,
    /// Starts every key, so that two databases can share a Redis.
    prefix: String,
    /// Tells this server's notices from the others'.
    server: u32,
    clock: Arc<Clock>,
    metrics: Arc<Metrics>,
    /// When a write last failed. What was read from the database before may have been replaced.
    missed_ms: AtomicI64,
    seen_ids: SeenIds,
}

impl Cache {
    /// Fails only on a bad URL. While Redis is down, it keeps trying in the background.
    pub async fn open(
        url: &str,
        ledger: Uuid,
        clock: Arc<Clock>,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            link: Link::open(url, metrics.clone()).await?,
            prefix: format!("statledger:{}", ledger.simple()),
            server: rand::random(),
            clock,
            metrics,
            missed_ms: AtomicI64::new(0),
            seen_ids: SeenIds::default(),
        })
    }

    pub fn is_up(&self) -> bool {
        self.link.is_up()
    }

    /// The braces put the keys of one owner on one node of a cluster, as a script needs.
    fn key(&self, kind: &str, owner: &str, rest: &str) -> String {
        [&self.prefix, ":{", kind, ":", owner, "}:", rest].concat()
    }
}
