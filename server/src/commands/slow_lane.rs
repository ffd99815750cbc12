//! Requests that would keep the rest of their group waiting. They run here, one at a time, and their
//! players take turns.
//!
//! A job keeps its share of the lane that it came from, which therefore bounds this queue too.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Mutex, MutexGuard},
};

use statledger_shared::PlayerId;
use tokio::sync::Notify;

use super::{
    group::{Committed, Committer, Pace, PlayerJob},
    store::Store,
};

#[derive(Default)]
pub struct SlowLane {
    turns: Mutex<Turns>,
    has_work: Notify,
}

#[derive(Default)]
struct Turns {
    /// A player stays listed while their turn runs.
    jobs: HashMap<PlayerId, Vec<PlayerJob>>,
    order: VecDeque<PlayerId>,
}

impl SlowLane {
    /// Runs a lane's group, and takes over what is too long for it.
    pub async fn run_group<S: Store>(
        &self,
        committer: &Committer<'_, S>,
        jobs: Vec<PlayerJob>,
        on_commit: impl FnMut(Committed),
    ) {
        let jobs = self.keep_those_of_its_players(jobs);
        if !jobs.is_empty() {
            self.add(committer.run(jobs, Pace::Quick, on_commit).await);
        }
    }

    /// Never returns. It computes for long, so it needs a thread of its own.
    pub async fn work<S: Store>(
        &self,
        committer: &Committer<'_, S>,
        on_commit: impl Fn(Committed),
    ) {
        loop {
            let Some(player) = self.turns().order.pop_front() else {
                self.has_work.notified().await;
                continue;
            };
            let jobs = self.turns().jobs.get_mut(&player).map(std::mem::take).unwrap_or_default();
            let mut jobs = jobs.into_iter().filter_map(PlayerJob::unless_overdue);
            if let Some(first) = jobs.next() {
                committer.metrics.slow_requests.inc();
                committer.run(vec![first], Pace::Slow, &on_commit).await;
            }
            // Those that only waited behind it commit together.
            let mut rest: Vec<_> = jobs.collect();
            if !rest.is_empty() {
                rest = committer.run(rest, Pace::Quick, &on_commit).await;
            }
            let mut turns = self.turns();
            rest.extend(turns.jobs.remove(&player).unwrap_or_default());
            rest.into_iter().for_each(|job| turns.add(job));
        }
    }

    /// A player's short requests wait behind their long one. Otherwise they would make it lose races
    /// until it locked the player, and the lane would then wait for that lock.
    fn keep_those_of_its_players(&self, mut jobs: Vec<PlayerJob>) -> Vec<PlayerJob> {
        let mut turns = self.turns();
        if !turns.jobs.is_empty() {
            let is_here = |job: &mut PlayerJob| turns.jobs.contains_key(&job.request.player);
            let kept: Vec<_> = jobs.extract_if(.., is_here).collect();
            kept.into_iter().for_each(|job| turns.add(job));
        }
        jobs
    }

    fn add(&self, jobs: Vec<PlayerJob>) {
        for job in jobs {
            self.turns().add(job);
            self.has_work.notify_one();
        }
    }

    fn turns(&self) -> MutexGuard<'_, Turns> {
        self.turns.lock().expect("no holder panics")
    }
}

impl Turns {
    fn add(&mut self, job: PlayerJob) {
        let first = |player: &PlayerId| {
            self.order.push_back(player.clone());
            Vec::new()
        };
        self.jobs.entry(job.request.player.clone()).or_insert_with_key(first).push(job);
    }
}
