//! Following a player as they change. News comes from this server's own commits, from other servers
//! through Redis, and from a poll, which makes up for lost notices and for having no Redis.

use std::{sync::Arc, time::Duration};

use statledger_shared::{
    PlayerId, PlayerView,
    decide::{CommandError, Credential},
};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout, timeout_at},
};

use crate::{
    commands::sources::Sources,
    error::{Error, Result},
    players::reads::{ReadOptions, Reads},
    records::{
        parcels::inbox_marks,
        redis_notices::{Notice, Notices},
        watchers::{News, Watchers},
    },
};

/// How often all followed players are read without any news of a change. This finds a commit whose
/// notice was lost, within the 30 s that the docs promise.
const POLL_EVERY: Duration = Duration::from_secs(15);
/// One query reads so many of them, and their streams then wake together. The pause after it keeps a
/// publish, which has an event for every stream, from taking the machine away from commands.
const POLLED_AT_ONCE: usize = 100;
const POLL_PAUSE: Duration = Duration::from_millis(20);
/// Keeps a stream from being silent for longer than a proxy allows, while the polls fail.
const LONGEST_SILENCE: Duration = Duration::from_secs(20);

pub struct Streams {
    watchers: Arc<Watchers>,
    sources: Sources,
    reads: Arc<Reads>,
}

impl Streams {
    pub fn new(sources: Sources, watchers: Arc<Watchers>, reads: Arc<Reads>) -> Self {
        Self { sources, watchers, reads }
    }

    /// The stream and the player at its start, or `None` if the player has too many streams.
    pub async fn open(
        self: &Arc<Self>,
        name: &PlayerId,
        credential: Credential,
    ) -> Result<Option<(PlayerStream, PlayerView)>> {
        let open = |player: PlayerId| async move {
            // Watching starts before the first read, so that no commit falls between them.
            let Some(news) = self.watchers.subscribe(&player) else { return Ok(None) };
            self.sources.metrics.streams.inc();
            let account = Some(name.clone()).filter(|name| *name != player);
            let stream = PlayerStream { streams: self.clone(), player, account, credential, news };
            let options = ReadOptions { credential, cached_from: None };
            let view = self.reads.by_id(&stream.player, options).await?;
            Ok(Some((stream, view)))
        };
        self.sources.players.follow(name, open).await
    }

    /// Passes other servers' commits on to the streams, and never returns.
    pub async fn listen(&self, notices: &Notices) {
        let hear = |notice| match notice {
            Notice::Versions(changed) => {
                changed.iter().for_each(|(id, version)| self.watchers.notify_remote(id, *version))
            }
            Notice::Inboxes(players) => self.watchers.notify_inboxes(players.as_deref()),
        };
        notices.listen(hear).await;
    }

    /// Reads all followed players for their streams, on a timer and whenever a version is published,
    /// the dev clock moves or a parcel is sent to all. It never returns.
    pub async fn poll(&self) {
        let mut in_force = self.sources.economies.subscribe();
        let mut due = Instant::now() + POLL_EVERY;
        loop {
            tokio::select! {
                _ = timeout_at(due, in_force.changed()) => {}
                () = self.watchers.poll_now.notified() => {}
            }
            due = Instant::now() + POLL_EVERY;
            for players in self.watchers.players().chunks(POLLED_AT_ONCE) {
                match self.sources.players.statuses(players.iter().collect()).await {
                    Ok(statuses) => self.watchers.refresh(statuses),
                    // One damaged player must not silence the others, so each is read alone.
                    Err(Error::Damaged(_)) => self.watchers.wake(players),
                    // The next poll makes up for it.
                    Err(_) => break,
                }
                let marks = async {
                    let now_ms = self.sources.economies.estimate().game_ms();
                    inbox_marks(&mut self.sources.database.batch_reader().await?, players, now_ms)
                        .await
                };
                self.watchers.refresh_inboxes(marks.await.unwrap_or_default());
                sleep(POLL_PAUSE).await;
            }
        }
    }

    async fn read(
        &self,
        player: &PlayerId,
        credential: Credential,
        news: News,
    ) -> Result<PlayerView> {
        let Sources { players, economies, .. } = &self.sources;
        let status = match news.status {
            Some(status) => Ok(status),
            None => players.status(player.clone()).await,
        };
        let status = match status {
            // It may be another player of the same query who is damaged.
            Err(Error::Damaged(_)) => players.read(player).await?.1.status,
            status => status?,
        };
        self.reads.present(player, &status, economies.now().await?, credential).await
    }
}

/// One stream's view of one player.
pub struct PlayerStream {
    streams: Arc<Streams>,
    player: PlayerId,
    /// The name that opened the stream, if that is not the player's id.
    account: Option<PlayerId>,
    credential: Credential,
    news: watch::Receiver<News>,
}

impl PlayerStream {
    /// It changes when the player's inbox may have.
    pub fn inbox(&self) -> (u64, i64) {
        self.news.borrow().inbox
    }

    /// Waits until the player may have changed, and reads them. Gives `None` after a long silence. A
    /// link fails the streams of both of its names, and those that are opened next follow the guest.
    /// Undoing it fails those of the account.
    pub async fn next(&mut self) -> Result<Option<PlayerView>> {
        if timeout(LONGEST_SILENCE, self.news.changed()).await.is_err() {
            return Ok(None);
        }
        let news = self.news.borrow_and_update().clone();
        // Boxed, so that a stream which only waits does not carry the room for a read.
        let view = Box::pin(self.streams.read(&self.player, self.credential, news)).await?;
        match self.account.take_if(|account| view.account.as_ref() != Some(account)) {
            Some(unlinked) => Err(CommandError::StandsFor(unlinked).into()),
            None => Ok(Some(view)),
        }
    }
}

impl Drop for PlayerStream {
    fn drop(&mut self) {
        self.streams.sources.metrics.streams.dec();
        self.streams.watchers.unsubscribe(&self.player, &mut self.news);
    }
}
