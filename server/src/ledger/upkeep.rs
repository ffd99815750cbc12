//! What a server does on a timer.

use std::{sync::Arc, time::Duration};

use super::{Ledger, Result, spawn_vital};

pub(super) fn start(ledger: &Arc<Ledger>) {
    // Off the whole second, so that servers which started together drift apart.
    let second = Duration::from_millis(rand::random_range(800..1000));
    every(ledger, second, "reading the clock", |l| async move {
        l.economies.refresh().await?;
        l.economies.report_clock().await
    });
    every(ledger, second, "dropping idle versions", |l| async move {
        l.economies.version_cache().trim();
        Ok(())
    });
    every(ledger, second, "timing out holds", |l| async move { l.reads.sweep().await });
    every(ledger, second, "finishing erasures", |l| async move { l.erasures.finish_all().await });
    every(ledger, second, "relaying the feed", |l| async move { l.feed.relay().await.map(drop) });
    every(ledger, second / 4, "flushing counters", |l| async move { l.counters.flush().await });
    every(ledger, second * 5, "storing activity", |l| async move {
        l.activity.flush().await;
        Ok(())
    });
    let streams = ledger.streams.clone();
    spawn_vital(async move { streams.poll().await });
    if let Some(cache) = ledger.cache.clone() {
        let streams = ledger.streams.clone();
        spawn_vital(async move { streams.listen(&cache).await });
    }
}

/// Runs the task for good, with a pause before each run. Of failures in a row it logs the first.
fn every<F>(ledger: &Arc<Ledger>, pause: Duration, what: &'static str, task: fn(Arc<Ledger>) -> F)
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let ledger = ledger.clone();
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
