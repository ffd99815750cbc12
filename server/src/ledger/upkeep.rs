//! What a server does on a timer.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use statledger_shared::decide::Request;

use super::{Ledger, Result, spawn_vital};

const SWEEP_PLAYERS: i64 = 256;

impl Ledger {
    pub fn start_upkeep(self: &Arc<Self>) {
        // Off the whole second, so that servers which started together drift apart.
        let second = Duration::from_millis(rand::random_range(800..1000));
        self.every(second, "reading the clock", |l| async move { l.refresh().await.map(drop) });
        self.every(second, "timing out holds", |l| async move { l.sweep().await });
        self.every(second / 4, "flushing counters", |l| async move { l.flush_counters().await });
        self.every(second * 5, "storing activity", |l| async move {
            l.flush_activity().await;
            Ok(())
        });
        let ledger = self.clone();
        spawn_vital(async move {
            if let Some(cache) = &ledger.cache {
                cache
                    .listen(|player, version| ledger.watchers.notify_remote(player, version))
                    .await;
            }
        });
    }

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

    /// Gives due holds their receipts, so that none waits for its holder to come back.
    async fn sweep(&self) -> Result<()> {
        loop {
            let now_ms = self.clock.estimate().now_ms();
            let due = self.database.players_due(now_ms, SWEEP_PLAYERS).await?;
            let more = due.len() as i64 == SWEEP_PLAYERS;
            let requests =
                due.into_iter().map(|player| self.submit(Request::new(player, Vec::new())));
            join_all(requests).await.into_iter().try_for_each(|settled| settled.map(drop))?;
            if !more {
                return Ok(());
            }
        }
    }
}
