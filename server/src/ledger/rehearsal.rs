//! A dry run: the whole write path, with the effects left out of the commit.

use std::collections::BTreeSet;

use futures_util::future::{join, join_all};
use rand::rngs::StdRng;
use statledger_shared::{
    PlayerId,
    decide::{Effects, Request},
};
use uuid::Uuid;

use super::{
    Ledger, Result, Settled,
    group::{Committed, Committer},
    lane::Lane,
};
use crate::store::{self, Keys, Loaded, Store, Version, Writer};

struct Rehearsal(Writer);

impl Store for Rehearsal {
    type Open = <Writer as Store>::Open;

    async fn load(&self, keys: &Keys<'_>) -> store::Result<(Loaded, Self::Open)> {
        self.0.load(keys).await
    }

    async fn commit(&self, open: Self::Open, _: &Effects) -> store::Result<BTreeSet<PlayerId>> {
        self.0.commit(open, &Effects::default()).await
    }

    async fn versions_after(&self, version: i64) -> store::Result<Vec<Version>> {
        self.0.versions_after(version).await
    }
}

impl Ledger {
    /// What each request would be answered. No two may be for one player.
    pub async fn rehearse(&self, requests: Vec<Request>) -> Vec<Result<Settled>> {
        let (lane, mut queue) = Lane::new(&self.metrics);
        let mut committer = Committer {
            store: Rehearsal(Writer::new(self.database.clone(), 0)),
            history: &self.history,
            metrics: &self.metrics,
            id_secret: Uuid::nil(),
            dice: rand::make_rng::<StdRng>(),
        };
        // Dropping the lane after the last answer ends the worker.
        let ask = async move { join_all(requests.into_iter().map(|r| lane.submit(r, 1))).await };
        let work = async {
            while let Some(jobs) = queue.next_group().await {
                committer.run(jobs, Committed::answer).await;
            }
        };
        join(ask, work).await.0
    }
}
