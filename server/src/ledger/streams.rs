//! Following a player as they change.

use std::{sync::Arc, time::Duration};

use statledger_shared::{PlayerId, PlayerView, decide::Bearer};
use tokio::sync::watch;

use super::{
    Economies, Names, ReadOptions, Reads, Result,
    economies::InForce,
    watchers::{News, Watchers},
};
use crate::{cache::Cache, metrics::Metrics};

/// How often a stream reads its player without having heard of a change. This finds a commit whose
/// notice was lost, within the 30 s that the docs promise.
const POLL_EVERY: Duration = Duration::from_secs(15);

pub struct Streams {
    watchers: Arc<Watchers>,
    names: Arc<Names>,
    economies: Arc<Economies>,
    reads: Arc<Reads>,
    metrics: Arc<Metrics>,
}

impl Streams {
    pub(super) fn new(
        watchers: Arc<Watchers>,
        names: &Arc<Names>,
        economies: &Arc<Economies>,
        reads: &Arc<Reads>,
        metrics: &Arc<Metrics>,
    ) -> Self {
        let (economies, reads, metrics) = (economies.clone(), reads.clone(), metrics.clone());
        Self { watchers, names: names.clone(), economies, reads, metrics }
    }

    /// The stream and the player at its start, or `None` if the player has too many streams.
    pub async fn open(
        self: &Arc<Self>,
        name: &PlayerId,
        bearer: Bearer,
    ) -> Result<Option<(PlayerStream, PlayerView)>> {
        let open = |player: PlayerId| async move {
            // Watching starts before the first read, so that no commit falls between them.
            let Some(news) = self.watchers.subscribe(&player) else { return Ok(None) };
            self.metrics.streams.inc();
            let in_force = self.economies.subscribe();
            let stream = PlayerStream { streams: self.clone(), player, bearer, news, in_force };
            let view = self.read(&stream.player, bearer, None).await?;
            Ok(Some((stream, view)))
        };
        self.names.follow(name, open).await
    }

    /// Passes other servers' commits on to the streams, and never returns.
    pub(super) async fn listen(&self, cache: &Cache) {
        cache.listen(|player, version| self.watchers.notify_remote(player, version)).await;
    }

    async fn read(
        &self,
        player: &PlayerId,
        bearer: Bearer,
        news: Option<News>,
    ) -> Result<PlayerView> {
        if let Some(News { standing: Some(standing), .. }) = &news {
            return self.reads.present(player, standing, self.economies.now().await?, bearer).await;
        }
        let cached_from = news.map(|news| news.version);
        self.reads.by_id(player, ReadOptions { bearer, cached_from }).await
    }
}

/// One stream's view of one player.
pub struct PlayerStream {
    streams: Arc<Streams>,
    player: PlayerId,
    bearer: Bearer,
    news: watch::Receiver<News>,
    in_force: watch::Receiver<InForce>,
}

impl PlayerStream {
    /// Waits until the player may have changed, and reads them. A link fails the streams of both
    /// of its names, and those that are opened next follow the guest.
    pub async fn next(&mut self) -> Result<PlayerView> {
        let news = tokio::select! {
            _ = self.news.changed() => Some(self.news.borrow_and_update().clone()),
            _ = self.in_force.changed() => None,
            () = tokio::time::sleep(POLL_EVERY) => None,
        };
        // Boxed, so that a stream which only waits does not carry the room for a read.
        Box::pin(self.streams.read(&self.player, self.bearer, news)).await
    }
}

impl Drop for PlayerStream {
    fn drop(&mut self) {
        self.streams.metrics.streams.dec();
        self.streams.watchers.unsubscribe(&self.player, &mut self.news);
    }
}
