//! Tells everyone who must hear of a commit.

use std::sync::Arc;

use futures_util::future::join;

use super::group::Committed;
use crate::{
    economy::current::Economies,
    figures::sums::export,
    metrics::Metrics,
    records::{
        inboxes::Inboxes,
        players::Players,
        redis_copies::RedisCopies,
        redis_notices::{Notice, Notices},
        watchers::Watchers,
    },
};

pub struct Announcer {
    pub economies: Arc<Economies>,
    pub metrics: Arc<Metrics>,
    pub inboxes: Inboxes,
    pub watchers: Arc<Watchers>,
    pub players: Arc<Players>,
    pub copies: Option<Arc<RedisCopies>>,
    pub notices: Option<Notices>,
}

impl Announcer {
    /// In a task of its own, so that a lane never waits for Redis.
    pub fn announce(self: &Arc<Self>, committed: Committed) {
        tokio::spawn(self.clone().tell(committed));
    }

    /// The callers are answered last, after Redis, so that their next read sees the change.
    async fn tell(self: Arc<Self>, committed: Committed) {
        let Committed { writes, replies, .. } = &committed;
        let answers = replies.iter().flat_map(|(_, reply)| &reply.answers).flatten();
        self.metrics.repeats.inc_by(answers.filter(|answer| answer.replayed).count() as u64);
        export(writes, self.economies.known().current(), &self.metrics);
        self.players.cache.note_commit(writes);
        self.watchers.notify(writes);
        self.inboxes.note_commit(writes);
        if let Some((copies, notices)) = self.copies.as_ref().zip(self.notices.as_ref())
            && !writes.is_empty()
        {
            let versions =
                writes.iter().map(|write| (write.player.clone(), write.version)).collect();
            join(copies.forget(writes), notices.send(Notice::Versions(versions))).await;
        }
        committed.answer();
    }
}
