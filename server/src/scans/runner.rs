//! What a scan is, and taking its steps in turn with the others.

use std::{sync::Arc, time::Duration};

use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    sync::{Mutex, Semaphore},
    time::Instant,
};
use uuid::Uuid;

use super::{cursor::Cursors, walk::Walk};
use crate::{
    commands::sources::Sources,
    error::{Error, Result},
    pacing::Pacer,
    tasks::to_the_end,
};

/// How many scans may take turns on one server. Any more are turned away.
const SCANS_AT_ONCE: usize = 4;
/// The longest list of players that a scan ranks.
pub const MOST_RANKED: usize = 100;

pub trait Scan: Serialize + DeserializeOwned + Send + 'static {
    type Report: Serialize;

    /// Does a bounded amount of work. After an error the scan is of no further use.
    fn page(&mut self, sources: &Sources) -> impl Future<Output = Result<()>> + Send;

    fn walk(&mut self) -> &mut Walk;

    fn writes(&self) -> bool {
        false
    }

    /// What it has found so far.
    fn report(&self) -> Self::Report;
}

pub struct Scans {
    pub cursors: Cursors,
    pub(super) sources: Sources,
    /// Held for each page and the rest before it, so that all scans together take no more than one.
    turn: Arc<Mutex<Pacer>>,
    places: Semaphore,
}

impl Scans {
    pub fn new(sources: Sources, secret: Uuid) -> Self {
        Self {
            cursors: Cursors::new(secret),
            sources,
            turn: Arc::default(),
            places: Semaphore::new(SCANS_AT_ONCE),
        }
    }

    /// Takes at least one page, and goes on until the scan is done or the time is up.
    pub async fn advance<S: Scan>(self: &Arc<Self>, mut scan: S, time: Duration) -> Result<S> {
        let _place = self.places.try_acquire().map_err(|_| Error::Overloaded)?;
        let started = Instant::now();
        loop {
            let (mut turn, this) = (self.turn.clone().lock_owned().await, self.clone());
            // A caller who hangs up ends the scan, but not in the middle of a page.
            scan = to_the_end(async move {
                let (writes, sources) = (scan.writes(), &this.sources);
                match scan.walk().is_counting() {
                    true => turn.page(false, scan.walk().count(&sources.database)).await?,
                    false => turn.page(writes, scan.page(sources)).await?,
                }
                Ok::<_, Error>(scan)
            })
            .await?;
            if scan.walk().is_done() || started.elapsed() >= time {
                return Ok(scan);
            }
        }
    }
}

/// Runs the rules over a page on a thread of its own, where that holds up no request.
pub async fn apart<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let broken = |_| Error::Damaged("the rules cannot judge a player".into());
    tokio::task::spawn_blocking(work).await.map_err(broken)
}

/// Puts the entry among the `most` with the highest keys. Of equals, the earlier stays ahead.
pub fn rank<T, K: Ord>(top: &mut Vec<T>, most: usize, entry: T, key: impl Fn(&T) -> K) {
    top.insert(top.partition_point(|other| key(other) >= key(&entry)), entry);
    top.truncate(most);
}
