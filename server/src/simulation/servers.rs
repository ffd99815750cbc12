//! Servers made of the real lane and committer, behind a network that drops, repeats and reorders.

use std::sync::Arc;

use futures_util::future::join;
use statledger_shared::{
    PlayerId, PlayerView,
    decide::{Request, Secrets},
};
use uuid::Uuid;

use super::{
    check::Told,
    store::Flaky,
    world::{SERVERS, World},
};
use crate::{
    commands::{
        group::{Committed, CommittedReply, Committer},
        slow_lane::SlowLane,
    },
    economy::{
        versions::{VersionCache, Versions},
        wanted::Wanted,
    },
    error::Error,
    lane::Lane,
    metrics::Metrics,
};

/// Kills the server wherever it is, and starts one that knows nothing.
pub fn restart(world: &Arc<World>, number: usize) {
    let metrics = Arc::new(Metrics::default());
    let (lane, mut queue) = Lane::new(&metrics);
    let dice = std::array::from_fn(|_| world.pick(0..256) as u8);
    let (store, secrets) = (Flaky::new(world), Secrets { ids: Uuid::nil(), dice });
    let worker = tokio::spawn(async move {
        let (versions, metrics) = (&VersionCache::default(), &*metrics);
        let (committer, slow_lane) =
            (Committer { store, versions, metrics, secrets }, SlowLane::default());
        let lane = async {
            while let Some(jobs) = queue.next_group().await {
                slow_lane.run_group(&committer, jobs, Committed::answer).await;
            }
        };
        join(lane, slow_lane.work(&committer, Committed::answer)).await;
    });
    let server = (Arc::new(lane), worker.abort_handle());
    if let Some((_, old)) = world.servers.running.lock().unwrap().insert(number, server) {
        old.abort();
    }
}

/// `None` if the outcome is unknown to the caller.
pub async fn send(world: &Arc<World>, request: Request) -> Option<CommittedReply> {
    if world.fault(10) {
        let (world, copy) = (world.clone(), request.clone());
        let late_ms = if world.fault(80) { 0..20 } else { 0..20_000 };
        tokio::spawn(async move {
            world.pause(late_ms).await;
            arrive(&world, copy).await;
        });
    }
    world.pause(0..80).await;
    let settled = if world.fault(4) { None } else { arrive(world, request).await };
    world.pause(0..80).await;
    settled.filter(|_| !world.fault(6))
}

async fn arrive(world: &Arc<World>, request: Request) -> Option<CommittedReply> {
    let number = world.pick(0..SERVERS as i64) as usize;
    let lane = world.servers.running.lock().unwrap()[&number].0.clone();
    let published = world.memory().now().economy;
    let settled = match lane.submit(request.clone(), request.commands.len()).await {
        Err(Error::Damaged(cause)) => {
            world.told.lock().unwrap().push(Told::Failure(cause));
            return None;
        }
        settled => settled.ok()?,
    };
    let committed = world.memory().ledger.receipts.len();
    for (command, answer) in request.commands.into_iter().zip(settled.reply.answers.clone()) {
        let player = settled.player.clone();
        world.told.lock().unwrap().push(Told::Server {
            player,
            command: Box::new(command),
            answer,
            published,
            committed,
        });
    }
    if !world.fault(30) {
        world.servers.cache.lock().unwrap().insert(request.player, settled.clone());
    }
    Some(settled)
}

/// A player's read, which the cache may answer.
pub async fn read(world: &Arc<World>, player: &PlayerId, min_version: i64) -> Option<PlayerView> {
    let cached = world.servers.cache.lock().unwrap().get(player).cloned();
    let recent = |cached: &CommittedReply| {
        cached.reply.player.as_ref().is_ok_and(|p| p.version >= min_version)
    };
    let settled = match cached.filter(|cached| recent(cached) && world.fault(60)) {
        Some(cached) => cached,
        None => {
            send(world, Request { create: true, ..Request::new(player.clone(), Vec::new()) })
                .await?
        }
    };
    Some(view(world, player, &settled).await)
}

pub async fn view(world: &Arc<World>, player: &PlayerId, settled: &CommittedReply) -> PlayerView {
    let economies = economies(world).await;
    let now_ms = world.memory().now().real_ms;
    Secrets::default().salted(economies.rules(), player).view(
        player,
        settled.reply.player.as_ref().unwrap(),
        now_ms,
    )
}

pub async fn economies(world: &Arc<World>) -> Versions {
    let mut all = Wanted::only(world.memory().now().economy);
    all.add_since(1);
    world.servers.versions.reach(&all, &Flaky::new(world)).await.unwrap()
}
