//! Takes one group of requests through load, decide and commit, until each has its answer.

use std::{
    collections::{BTreeSet, VecDeque},
    panic::AssertUnwindSafe,
};

use futures_util::FutureExt;
use rand::{Rng, RngExt};
use statledger_shared::{
    Op, PlayerId,
    decide::{Decision, Needs, Reply, Request, Write, decide},
};
use uuid::Uuid;

use super::{History, lane::Job};
use crate::{
    metrics::Metrics,
    store::{self, Keys, Mode, Pulse, Store},
};

/// With its players locked a pass loses only to a deadlock or a creation, and either is rare.
const MAX_LOSSES: u32 = 12;

/// A reply that rests on nothing uncommitted.
#[derive(Clone, Debug)]
pub struct Settled {
    pub reply: Reply,
    /// The snapshot that it was decided on.
    pub pulse: Pulse,
}

pub type PlayerJob = Job<Request, Settled>;

/// What one commit made durable, and the jobs that can be answered now.
pub struct Committed {
    pub pulse: Pulse,
    pub writes: Vec<Write>,
    pub replies: Vec<(PlayerJob, Reply)>,
}

impl Committed {
    pub fn answer(self) {
        for (job, reply) in self.replies {
            job.answer(Ok(Settled { reply, pulse: self.pulse }));
        }
    }
}

/// Jobs that go to the database together.
#[derive(Default)]
struct Pass {
    jobs: Vec<PlayerJob>,
    needs: Needs,
    losses: u32,
}

impl Pass {
    fn keys(&self) -> Keys<'_> {
        let mode = match (self.needs != Needs::default(), self.losses) {
            (false, 0..=1) => Mode::Independent,
            (true, 0) => Mode::Atomic,
            _ => Mode::Exclusive,
        };
        let players = self.needs.players.iter().collect();
        let pools = self.needs.pools.iter().map(String::as_str).collect();
        let mut keys = Keys { players, pools, mode, ..Keys::default() };
        for Request { player, commands, .. } in self.jobs.iter().map(|job| &job.request) {
            keys.players.insert(player);
            for command in commands {
                keys.receipts.push((player, command.id));
                if let Op::Reverse { receipt, .. } = command.op {
                    keys.receipts.push((player, receipt));
                    keys.reversals.push((player, receipt));
                }
            }
        }
        keys
    }

    fn follow_up(&self, losses: u32) -> Self {
        Self { jobs: Vec::new(), needs: self.needs.clone(), losses: self.losses + losses }
    }
}

/// A lane's worker. It keeps nothing of one group for the next.
pub struct Committer<'a, S, R> {
    pub store: S,
    pub history: &'a History,
    pub metrics: &'a Metrics,
    pub id_secret: Uuid,
    /// Rolls loot, so in a server it is a cryptographic generator.
    pub dice: R,
}

impl<S: Store, R: Rng + Send> Committer<'_, S, R> {
    /// Answers failures itself, and leaves the other answers to `on_commit`.
    pub async fn run(&mut self, jobs: Vec<PlayerJob>, mut on_commit: impl FnMut(Committed)) {
        let mut passes = VecDeque::from([Pass { jobs, ..Pass::default() }]);
        while let Some(pass) = passes.pop_front() {
            let broken =
                |_| Err(store::Error::Damaged("the rules cannot judge this player".into()));
            let attempt = AssertUnwindSafe(self.attempt(&pass)).catch_unwind();
            match attempt.await.unwrap_or_else(broken) {
                Ok((pulse, decision, losers)) => {
                    let (mut lost, mut wider) = (pass.follow_up(1), pass.follow_up(0));
                    let mut replies = Vec::new();
                    for (job, reply) in pass.jobs.into_iter().zip(decision.replies) {
                        match reply {
                            Err(needs) => {
                                wider.needs.pools.extend(needs.pools);
                                wider.needs.players.extend(needs.players);
                                wider.jobs.push(job);
                            }
                            Ok(_) if losers.contains(&job.request.player) => lost.jobs.push(job),
                            Ok(reply) => replies.push((job, reply)),
                        }
                    }
                    let mut writes = decision.effects.writes;
                    writes.retain(|write| !losers.contains(&write.player));
                    on_commit(Committed { pulse, writes, replies });
                    self.metrics.races_lost.inc_by(lost.jobs.len() as u64);
                    passes.extend([lost, wider].into_iter().filter(|pass| !pass.jobs.is_empty()));
                }
                Err(store::Error::Conflict) if pass.losses < MAX_LOSSES => {
                    self.metrics.races_lost.inc_by(pass.jobs.len() as u64);
                    passes.push_back(Pass { losses: pass.losses + 1, ..pass });
                }
                // One player's damaged row must not fail the others' commands.
                Err(store::Error::Conflict | store::Error::Damaged(_)) if pass.jobs.len() > 1 => {
                    let alone = |job| Pass { jobs: vec![job], ..Pass::default() };
                    passes.extend(pass.jobs.into_iter().map(alone));
                }
                Err(error) => {
                    tracing::warn!(%error, requests = pass.jobs.len(), "a group failed");
                    pass.jobs.into_iter().for_each(|job| job.answer(Err(error.clone().into())));
                }
            }
        }
    }

    async fn attempt(
        &mut self,
        pass: &Pass,
    ) -> store::Result<(Pulse, Decision, BTreeSet<PlayerId>)> {
        let (loaded, open) = self.store.load(&pass.keys()).await?;
        let newer = |known| self.store.versions_after(known);
        let economies = self.history.reach(loaded.pulse.economy, newer).await?;
        // Not a later version: the snapshot's time is from before that one was published.
        let rules = economies.rules_of(loaded.pulse.economy);
        let requests = pass.jobs.iter().map(|job| &job.request);
        let roll = &mut |below| self.dice.random_range(0..below);
        let decision = decide(loaded.facts, requests, rules, self.id_secret, roll);
        let losers = self.store.commit(open, &decision.effects).await?;
        Ok((loaded.pulse, decision, losers))
    }
}
