//! A dry run: the whole write path, with the effects left out of the commit.

use std::{collections::BTreeSet, sync::Arc};

use futures_util::future::{join, join_all};
use rand::rngs::StdRng;
use statledger_shared::{
    PlayerId,
    decide::{Effects, Request},
};
use uuid::Uuid;

use super::{
    Result,
    group::{Committed, CommittedReply, Committer},
    lane::Lane,
    versions::VersionCache,
};
use crate::{
    metrics::Metrics,
    store::{self, LoadKeys, Loaded, Store, VersionStore, Writer},
};

struct Rehearsal(Writer);

impl Store for Rehearsal {
    type Open = <Writer as Store>::Open;

    async fn load(&self, keys: &LoadKeys<'_>) -> store::Result<(Loaded, Self::Open)> {
        self.0.load(keys).await
    }

    async fn commit(&self, open: Self::Open, _: &Effects) -> store::Result<BTreeSet<PlayerId>> {
        self.0.commit(open, &Effects::default()).await
    }

    async fn confirm_loaded(&self) -> store::Result<()> {
        Ok(())
    }

    fn versions(&self) -> &impl VersionStore {
        self.0.versions()
    }
}

/// What each request would be answered. No two may be for one player.
pub(super) async fn rehearse(
    requests: Vec<Request>,
    writer: Writer,
    versions: &VersionCache,
    metrics: &Arc<Metrics>,
) -> Vec<Result<CommittedReply>> {
    let (lane, mut queue) = Lane::new(metrics);
    let (store, dice) = (Rehearsal(writer), rand::make_rng::<StdRng>());
    let mut committer = Committer { store, versions, metrics, id_secret: Uuid::nil(), dice };
    // Dropping the lane after the last answer ends the worker.
    let ask = async move { join_all(requests.into_iter().map(|r| lane.submit(r, 1))).await };
    let work = async {
        while let Some(jobs) = queue.next_group().await {
            committer.run(jobs, Committed::answer).await;
        }
    };
    join(ask, work).await.0
}
