//! Tells everyone who must hear of a commit.

use std::sync::Arc;

use futures_util::future::join;

use super::group::Committed;
use crate::{
    activity::sums::Activity,
    records::{
        players::Players, redis_copies::RedisCopies, redis_notices::Notices, watchers::Watchers,
    },
};

pub struct Announcer {
    pub activity: Arc<Activity>,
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
        let Committed { now, writes, replies } = &committed;
        let answers = replies.iter().flat_map(|(_, reply)| &reply.answers).flatten();
        self.activity.record(*now, answers, writes);
        self.players.cache.note_commit(writes);
        self.watchers.notify(writes);
        if let Some((copies, notices)) = self.copies.as_ref().zip(self.notices.as_ref())
            && !writes.is_empty()
        {
            join(copies.forget(writes), notices.send(writes)).await;
        }
        committed.answer();
    }
}
