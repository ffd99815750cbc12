//! Which rules are in force, and what time it is. The database reports the two together.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use statledger_shared::{Player, PlayerId, PlayerView, file::CALENDAR_END_MS};
use tokio::sync::watch;
use uuid::Uuid;

use super::{
    versions::{VersionCache, Versions},
    views::Views,
    wanted::Wanted,
};
use crate::{
    clock::DbNow,
    database::{Database, advance_dev_clock, share_wait_for_clock},
    error::Result,
    metrics::Metrics,
    tasks::SharedQuery,
};

/// What changes the view of every player at once, without a receipt for any of them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct InForce {
    economy: i64,
    dev_clock_ms: Option<i64>,
}

pub struct Economies {
    database: Database,
    metrics: Arc<Metrics>,
    versions: VersionCache,
    views: Views,
    in_force: watch::Sender<InForce>,
    /// How many jumps of the clock there had been when other programs were last told.
    jumps_shared: AtomicU64,
    shared_refresh: SharedQuery<Result<()>>,
}

impl Economies {
    pub fn new(database: Database, id_secret: Uuid, metrics: &Arc<Metrics>) -> Self {
        let versions = VersionCache::new(metrics.earlier_economies.clone());
        let (in_force, jumps_shared, shared_refresh) = Default::default();
        Self {
            database,
            metrics: metrics.clone(),
            versions,
            views: Views::new(id_secret),
            in_force,
            jumps_shared,
            shared_refresh,
        }
    }

    /// The current version alone, as this server has seen it, which is at most about a second behind.
    pub fn known(&self) -> Versions {
        self.versions.known()
    }

    /// Asks the database for the time and the current version.
    pub async fn refresh(&self) -> Result<(DbNow, Versions)> {
        let now = self.database.now().await?;
        Ok((now, self.observe(now).await?))
    }

    /// Like [`Self::refresh`], for callers without a credential. A crowd of them shares one query.
    pub async fn refresh_shared(self: &Arc<Self>) -> Result<()> {
        let economies = self.clone();
        self.shared_refresh.fresh(async move { economies.refresh().await.map(drop) }).await
    }

    /// Tells the metrics and other programs what the clock has done. Only one task may call this.
    pub async fn report_clock(&self) -> Result<()> {
        let (Metrics { clock_jumps, clock_ahead_seconds, .. }, clock) =
            (&*self.metrics, &self.database.clock);
        let (jumps, wait, mut shared) = (clock.jumps(), clock.wait(), Ok(()));
        if self.jumps_shared.load(Relaxed) != jumps {
            shared = share_wait_for_clock(&self.database).await;
            if shared.is_ok() {
                self.jumps_shared.store(jumps, Relaxed);
            }
        }
        clock_ahead_seconds.set(wait.map_or(0, |wait| wait.ahead_ms / 1000));
        clock_jumps.inc_by(jumps - clock_jumps.get());
        shared
    }

    pub fn has_dev_clock(&self) -> bool {
        self.estimate().dev_clock_ms.is_some()
    }

    /// The new game time, or `None` if it is not frozen or would pass the end of the calendar.
    pub async fn advance_dev_clock(&self, by_ms: i64) -> Result<Option<i64>> {
        let now_ms = advance_dev_clock(&self.database, by_ms, CALENDAR_END_MS).await?;
        if now_ms.is_some() {
            // This only lets the streams hear of it sooner, so a failure does not matter.
            self.refresh().await.ok();
        }
        Ok(now_ms)
    }

    /// The player as the API shows them at this time.
    pub async fn view(&self, id: &PlayerId, player: &Player, now: DbNow) -> Result<PlayerView> {
        let mut wanted = self.at_least(now.economy.max(player.economy));
        wanted.add_player(player);
        let versions = self.reach(&wanted).await?;
        let view = self.views.of(id, player, versions, now.game_ms()).await?;
        Ok(view.under_dev_clock(now.dev_clock_ms.is_some()))
    }

    /// Whether the player must get receipts before they are shown: for a timeout, or for more versions
    /// than are read at once.
    pub fn has_receipts_due(&self, player: &Player, now: DbNow) -> bool {
        player.receipt_due_ms().is_some_and(|ms| ms <= now.game_ms())
            || now.economy - player.economy > self.versions.at_once()
    }

    /// Takes in what the database has just said.
    pub async fn observe(&self, now: DbNow) -> Result<Versions> {
        let versions = self.reach(&self.at_least(now.economy)).await?;
        // The database's answers may arrive out of order, and both figures only ever grow.
        self.in_force.send_if_modified(|in_force| {
            let newest = InForce {
                economy: in_force.economy.max(now.economy),
                dev_clock_ms: in_force.dev_clock_ms.max(now.dev_clock_ms),
            };
            std::mem::replace(in_force, newest) != newest
        });
        Ok(versions)
    }

    /// Asks for this version, or for a later one if this server knows of it.
    pub fn at_least(&self, version: i64) -> Wanted {
        Wanted::only(version.max(self.known().version()))
    }

    pub async fn reach(&self, wanted: &Wanted) -> Result<Versions> {
        self.versions.reach(wanted, &self.database).await
    }

    /// The present without a query, except on a dev clock, which another server may have moved.
    pub async fn now(&self) -> Result<DbNow> {
        match self.estimate() {
            DbNow { dev_clock_ms: Some(_), .. } => Ok(self.refresh().await?.0),
            now => Ok(now),
        }
    }

    /// The present as of the last refresh, plus the real time that has passed since.
    pub fn estimate(&self) -> DbNow {
        let InForce { economy, dev_clock_ms } = *self.in_force.borrow();
        DbNow { real_ms: self.database.clock.real_ms(), dev_clock_ms, economy }
    }

    pub fn version_cache(&self) -> &VersionCache {
        &self.versions
    }

    /// Wakes its holder when a version is published or the dev clock moves.
    pub fn subscribe(&self) -> watch::Receiver<InForce> {
        self.in_force.subscribe()
    }
}
