//! A dry run: the whole write path, with the effects left out of the commit.

use std::{collections::BTreeSet, sync::Arc};

use futures_util::future::{join, join_all};
use statledger_shared::{
    PlayerId,
    api::LoadKeys,
    decide::{Effects, Request, Secrets},
};
use uuid::Uuid;

use super::{
    group::{Committed, CommittedReply, Committer, Pace},
    queries::Writer,
    store::{Loaded, Mode, Store},
};
use crate::{
    economy::{queries::VersionStore, versions::VersionCache},
    error::Result,
    lane::Lane,
    metrics::Metrics,
};

struct Rehearsal(Writer);

impl Store for Rehearsal {
    type PendingCommit = <Writer as Store>::PendingCommit;

    async fn load(&self, keys: &LoadKeys<'_>, mode: Mode) -> Result<(Loaded, Self::PendingCommit)> {
        self.0.load(keys, mode).await
    }

    async fn commit(
        &self,
        pending: Self::PendingCommit,
        _: &Effects,
    ) -> Result<BTreeSet<PlayerId>> {
        self.0.commit(pending, &Effects::default()).await
    }

    async fn confirm_loaded(&self) -> Result<()> {
        Ok(())
    }

    fn versions(&self) -> &impl VersionStore {
        self.0.versions()
    }
}

/// What each request would be answered. No two may be for one player.
pub async fn rehearse(
    requests: Vec<Request>,
    writer: Writer,
    versions: &VersionCache,
    metrics: &Arc<Metrics>,
) -> Vec<Result<CommittedReply>> {
    let (lane, mut queue) = Lane::new(metrics);
    let secrets = Secrets { ids: Uuid::nil(), dice: rand::random() };
    let committer = Committer { store: Rehearsal(writer), versions, metrics, secrets };
    // Dropping the lane after the last answer ends the worker.
    let ask = async move { join_all(requests.into_iter().map(|r| lane.submit(r, 1))).await };
    let work = async {
        while let Some(jobs) = queue.next_group().await {
            committer.run(jobs, Pace::Rehearsal, Committed::answer).await;
        }
    };
    join(ask, work).await.0
}
