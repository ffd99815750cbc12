//! Servers made of the real lane and committer, behind a network that drops, repeats and reorders.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use rand::{SeedableRng, rngs::StdRng};
use statledger_shared::{PlayerId, PlayerView, decide::Request};
use tokio::task::AbortHandle;
use uuid::Uuid;

use super::{SERVERS, World, check::Told, store::Flaky};
use crate::{
    ledger::{
        group::{Committed, CommittedReply, Committer},
        lane::Lane,
        versions::{VersionCache, Versions, Wanted},
    },
    metrics::Metrics,
};

type Server = (Arc<Lane<Request, CommittedReply>>, AbortHandle);

#[derive(Default)]
pub struct Servers {
    running: Mutex<BTreeMap<usize, Server>>,
    /// For showing players. Each committer has its own.
    versions: VersionCache,
    /// Misses writes and takes late ones, so it is staler than Redis may be.
    cache: Mutex<BTreeMap<PlayerId, CommittedReply>>,
}

impl World {
    /// Kills the server wherever it is, and starts one that knows nothing.
    pub fn restart(self: &Arc<Self>, number: usize) {
        let metrics = Arc::new(Metrics::default());
        let (lane, mut queue) = Lane::new(&metrics);
        let (store, dice) =
            (Flaky(self.clone()), StdRng::seed_from_u64(self.pick(0..1 << 60) as u64));
        let worker = tokio::spawn(async move {
            let (versions, metrics) = (&VersionCache::default(), &*metrics);
            let mut committer =
                Committer { store, versions, metrics, id_secret: Uuid::nil(), dice };
            while let Some(jobs) = queue.next_group().await {
                committer.run(jobs, Committed::answer).await;
            }
        });
        let server = (Arc::new(lane), worker.abort_handle());
        if let Some((_, old)) = self.servers.running.lock().unwrap().insert(number, server) {
            old.abort();
        }
    }

    /// `None` if the outcome is unknown to the caller.
    pub async fn send(self: &Arc<Self>, request: Request) -> Option<CommittedReply> {
        if self.fault(10) {
            let (world, copy) = (self.clone(), request.clone());
            let late_ms = if self.fault(80) { 0..20 } else { 0..20_000 };
            tokio::spawn(async move {
                world.pause(late_ms).await;
                world.arrive(copy).await;
            });
        }
        self.pause(0..80).await;
        let settled = if self.fault(4) { None } else { self.arrive(request).await };
        self.pause(0..80).await;
        settled.filter(|_| !self.fault(6))
    }

    async fn arrive(&self, request: Request) -> Option<CommittedReply> {
        let number = self.pick(0..SERVERS as i64) as usize;
        let lane = self.servers.running.lock().unwrap()[&number].0.clone();
        let published = self.memory().now().economy;
        let settled = match lane.submit(request.clone(), request.commands.len()).await {
            Err(crate::ledger::Error::Store(crate::store::Error::Damaged(cause))) => {
                self.told.lock().unwrap().push(Told::Failure(cause));
                return None;
            }
            settled => settled.ok()?,
        };
        let committed = self.memory().history.len();
        for (command, answer) in request.commands.into_iter().zip(settled.reply.answers.clone()) {
            let player = settled.player.clone();
            self.told.lock().unwrap().push(Told::Server {
                player,
                command: Box::new(command),
                answer,
                published,
                committed,
            });
        }
        if !self.fault(30) {
            self.servers.cache.lock().unwrap().insert(request.player, settled.clone());
        }
        Some(settled)
    }

    /// A player's read, which the cache may answer.
    pub async fn read(self: &Arc<Self>, player: &PlayerId, min_version: i64) -> Option<PlayerView> {
        let cached = self.servers.cache.lock().unwrap().get(player).cloned();
        let recent = |cached: &CommittedReply| {
            cached.reply.player.as_ref().is_ok_and(|p| p.version >= min_version)
        };
        let settled = match cached.filter(|cached| recent(cached) && self.fault(60)) {
            Some(cached) => cached,
            None => {
                self.send(Request { create: true, ..Request::new(player.clone(), Vec::new()) })
                    .await?
            }
        };
        Some(self.view(player, &settled).await)
    }

    pub async fn view(self: &Arc<Self>, player: &PlayerId, settled: &CommittedReply) -> PlayerView {
        let economies = self.economies().await;
        let now_ms = self.memory().now().real_ms;
        economies.rules().view(player, settled.reply.player.as_ref().unwrap(), now_ms)
    }

    pub async fn economies(self: &Arc<Self>) -> Versions {
        let mut all = Wanted::only(self.memory().now().economy);
        all.add_since(1);
        self.servers.versions.reach(&all, &Flaky(self.clone())).await.unwrap()
    }
}
