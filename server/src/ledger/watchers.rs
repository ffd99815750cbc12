//! Wakes event streams. Each holds only the latest news, so a slow reader makes nothing grow.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use statledger_shared::{PlayerId, PlayerView, decide::Standing};
use tokio::sync::watch;

use super::{Ledger, Reading, Result};
use crate::cache::Seen;

/// On one server.
const STREAMS_PER_PLAYER: usize = 16;
/// Finds what no notice announced. The promise is 30 s.
const POLL_EVERY: Duration = Duration::from_secs(15);

/// The latest version, and the player at it if this server made the change.
type News = (i64, Option<Standing>);

#[derive(Default)]
pub(super) struct Watchers(Mutex<HashMap<PlayerId, watch::Sender<News>>>);

impl Watchers {
    pub fn notify(&self, changed: &[(&PlayerId, Seen)]) {
        let watchers = self.0.lock().unwrap();
        for (player, seen) in changed.iter().take_while(|_| !watchers.is_empty()) {
            tell(watchers.get(*player), (seen.version, Some(seen.standing.clone())));
        }
    }

    pub fn notify_remote(&self, player: &PlayerId, version: i64) {
        tell(self.0.lock().unwrap().get(player), (version, None));
    }
}

fn tell(watcher: Option<&watch::Sender<News>>, news: News) {
    if let Some(watcher) = watcher.filter(|watcher| watcher.borrow().0 < news.0) {
        watcher.send_replace(news);
    }
}

/// One stream's view of one player.
pub struct Watch {
    ledger: Arc<Ledger>,
    player: PlayerId,
    news: watch::Receiver<News>,
    backdrop: watch::Receiver<(i64, Option<i64>)>,
}

impl Ledger {
    /// `None` if the player has too many streams.
    pub fn watch(self: &Arc<Self>, player: PlayerId) -> Option<Watch> {
        let mut watchers = self.watchers.0.lock().unwrap();
        let sender = watchers.entry(player.clone()).or_default();
        if sender.receiver_count() >= STREAMS_PER_PLAYER {
            return None;
        }
        self.metrics.streams.inc();
        let (news, backdrop) = (sender.subscribe(), self.backdrop.subscribe());
        Some(Watch { ledger: self.clone(), player, news, backdrop })
    }
}

impl Watch {
    /// Waits until the player may have changed, and reads them.
    pub async fn next(&mut self) -> Result<PlayerView> {
        let news = tokio::select! {
            _ = self.news.changed() => Some(self.news.borrow_and_update().clone()),
            _ = self.backdrop.changed() => None,
            () = tokio::time::sleep(POLL_EVERY) => None,
        };
        // Boxed, so that a stream which only waits does not carry the room for a read.
        Box::pin(async {
            let Self { ledger, player, .. } = self;
            if let Some((_, Some(standing))) = news {
                return ledger.present(player, &standing, ledger.pulse().await?, false).await;
            }
            let cached_from = news.map(|(version, _)| version);
            ledger.player(player, Reading { create: false, cached_from }).await
        })
        .await
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.ledger.metrics.streams.dec();
        let mut watchers = self.ledger.watchers.0.lock().unwrap();
        // Given up under the lock, or two streams that end together could each leave the entry.
        self.news = watch::channel(News::default()).1;
        if watchers.get(&self.player).is_some_and(|sender| sender.receiver_count() == 0) {
            watchers.remove(&self.player);
        }
    }
}
