//! Wakes event streams. Each holds only the latest news, so a slow reader makes nothing grow.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
};

use statledger_shared::{
    PlayerId,
    decide::{PlayerStatus, Write},
};
use tokio::sync::{Notify, watch};

/// The most streams that one player may have on one server.
const STREAMS_PER_PLAYER: usize = 16;

/// The latest commit for a player that this server has heard of.
#[derive(Clone, Default)]
pub struct News {
    pub version: i64,
    /// The player at that version, if this server made the commit or has read it.
    pub status: Option<PlayerStatus>,
    /// It changes when the inbox does: how often this server was told so, and what a poll has found.
    pub inbox: (u64, i64),
}

/// A channel for each player who has a stream.
#[derive(Default)]
pub struct Watchers {
    channels: Mutex<HashMap<PlayerId, watch::Sender<News>>>,
    /// Asks for a poll of all players, which takes them a few at a time.
    pub poll_now: Notify,
}

impl Watchers {
    /// `None` if the player has too many streams.
    pub fn subscribe(&self, player: &PlayerId) -> Option<watch::Receiver<News>> {
        let mut watchers = self.channels.lock().unwrap();
        let sender = watchers.entry(player.clone()).or_default();
        (sender.receiver_count() < STREAMS_PER_PLAYER).then(|| sender.subscribe())
    }

    /// Disconnects the receiver, and forgets the player if it was their last.
    pub fn unsubscribe(&self, player: &PlayerId, receiver: &mut watch::Receiver<News>) {
        let mut watchers = self.channels.lock().unwrap();
        // The receiver is given up under the lock. Otherwise two streams that end together could
        // each still count the other, and both leave the entry.
        *receiver = watch::channel(News::default()).1;
        if watchers.get(player).is_some_and(|sender| sender.receiver_count() == 0) {
            watchers.remove(player);
        }
    }

    pub fn notify(&self, writes: &[Write]) {
        let watchers = self.channels.lock().unwrap();
        for write in writes.iter().take_while(|_| !watchers.is_empty()) {
            let status = Some(write.status.clone());
            tell(watchers.get(&write.player), write.version, status);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.channels.lock().unwrap().is_empty()
    }

    /// Without players, it is everybody's inbox that has changed.
    pub fn notify_inboxes(&self, players: Option<&[PlayerId]>) {
        let Some(players) = players else { return self.poll_now.notify_one() };
        let watchers = self.channels.lock().unwrap();
        for watcher in players.iter().filter_map(|player| watchers.get(player)) {
            watcher.send_modify(|news| news.inbox.0 += 1);
        }
    }

    /// Passes on what a poll has found of inboxes.
    pub fn refresh_inboxes(&self, marks: Vec<(PlayerId, i64)>) {
        let watchers = self.channels.lock().unwrap();
        for (watcher, mark) in
            marks.into_iter().filter_map(|(id, mark)| Some((watchers.get(&id)?, mark)))
        {
            watcher.send_if_modified(|news| std::mem::replace(&mut news.inbox.1, mark) != mark);
        }
    }

    pub fn players(&self) -> Vec<PlayerId> {
        self.channels.lock().unwrap().keys().cloned().collect()
    }

    /// Passes on what a poll has read, and wakes the streams also if that is nothing new.
    pub fn refresh(&self, statuses: BTreeMap<PlayerId, PlayerStatus>) {
        let watchers = self.channels.lock().unwrap();
        for (id, status) in statuses {
            let version = match &status {
                // The stream's own first read is about to create the player.
                PlayerStatus::Absent => continue,
                PlayerStatus::Active(player) => player.version,
                PlayerStatus::Erased | PlayerStatus::Linked(_) => i64::MAX,
            };
            let Some(watcher) = watchers.get(&id) else { continue };
            watcher.send_modify(|news| {
                if news.version <= version {
                    (news.version, news.status) = (version, Some(status));
                }
            });
        }
    }

    /// Has each stream of these players read them itself.
    pub fn wake(&self, players: &[PlayerId]) {
        let watchers = self.channels.lock().unwrap();
        for watcher in players.iter().filter_map(|player| watchers.get(player)) {
            watcher.send_modify(|news| news.status = None);
        }
    }

    pub fn notify_remote(&self, player: &PlayerId, version: i64) {
        tell(self.channels.lock().unwrap().get(player), version, None);
    }
}

fn tell(watcher: Option<&watch::Sender<News>>, version: i64, status: Option<PlayerStatus>) {
    if let Some(watcher) = watcher.filter(|watcher| watcher.borrow().version < version) {
        watcher.send_modify(|news| (news.version, news.status) = (version, status));
    }
}
