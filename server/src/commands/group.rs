//! Takes one group of requests through load, decide and commit, until each has its answer.

use std::{
    collections::{BTreeSet, VecDeque},
    fmt::Debug,
    panic::AssertUnwindSafe,
};

use futures_util::FutureExt;
use rand::{Rng, RngExt};
use statledger_shared::{
    PlayerId,
    api::LoadKeys,
    decide::{
        CommandError, Decision, Effects, MissingRecords, PlayerStatus, ReceiptLookup, Reply,
        Request, Secrets, Write, decide,
    },
};
use uuid::Uuid;

use super::store::{Loaded, Mode, Store};
use crate::{
    clock::DbNow,
    economy::{
        versions::{VersionCache, Versions},
        wanted::Wanted,
    },
    error::{Error, Result},
    lane::Job,
    metrics::Metrics,
};

/// How often a pass may meet a conflict before it is given up. With its players locked it loses only
/// to a deadlock or a creation, and either is rare.
const MAX_LOSSES: u32 = 12;

/// A reply that rests on nothing uncommitted.
#[derive(Clone, Debug)]
pub struct CommittedReply {
    /// The player's id, also if the request named their account.
    pub player: PlayerId,
    pub reply: Reply,
    /// The time and version of the snapshot that it was decided on.
    pub now: DbNow,
}

pub type PlayerJob = Job<Request, CommittedReply>;

/// What one commit made durable, and the jobs that can be answered now.
pub struct Committed {
    pub now: DbNow,
    pub writes: Vec<Write>,
    pub replies: Vec<(PlayerJob, Reply)>,
}

impl Committed {
    pub fn answer(self) {
        for (job, reply) in self.replies {
            let player = job.request.player.clone();
            job.answer(Ok(CommittedReply { player, reply, now: self.now }));
        }
    }
}

/// Jobs that go through load, decide and commit together. A group starts as one pass, and the jobs
/// that a pass leaves unanswered make up further ones.
#[derive(Default)]
struct Pass {
    jobs: Vec<PlayerJob>,
    /// The pools, claims and other players that earlier passes found these jobs to need.
    missing: MissingRecords,
    /// How many races these jobs have lost.
    losses: u32,
}

impl Pass {
    /// How much the pass locks. Locks cost round trips and make other servers wait, so a pass takes
    /// as few as it can, and more once it has lost.
    fn mode(&self) -> Mode {
        let spans_rows = !self.missing.is_empty();
        match (spans_rows, self.losses) {
            // Each job touches one player, who wins or loses alone. One loss is mostly chance, so the
            // second try is as cheap as the first.
            (false, 0..=1) => Mode::Independent,
            // Several rows must change together. Pools are contended and so are locked at once, while
            // players are still left to the version guard.
            (true, 0) => Mode::Atomic,
            // Another server keeps writing to these players, or one loser has already cost a whole
            // transaction. Locking the players before reading them ensures progress.
            _ => Mode::Exclusive,
        }
    }

    /// A pass without jobs yet that keeps what this one has learnt, and has lost `losses` more races.
    fn follow_up(&self, losses: u32) -> Self {
        Self { jobs: Vec::new(), missing: self.missing.clone(), losses: self.losses + losses }
    }
}

/// A lane's worker. It keeps nothing of one group for the next.
pub struct Committer<'a, S, R> {
    pub store: S,
    pub versions: &'a VersionCache,
    pub metrics: &'a Metrics,
    pub id_secret: Uuid,
    /// Seeds the rolls of loot, so in a server it is a cryptographic generator.
    pub dice: R,
}

impl<S: Store, R: Rng + Send> Committer<'_, S, R> {
    /// Answers failures itself, and leaves the other answers to `on_commit`.
    pub async fn run(&mut self, jobs: Vec<PlayerJob>, mut on_commit: impl FnMut(Committed)) {
        let secrets = Secrets { ids: self.id_secret, dice: self.dice.random() };
        let mut passes = VecDeque::from([Pass { jobs, ..Pass::default() }]);
        while let Some(pass) = passes.pop_front() {
            let broken = |_| Err(Error::Damaged("the rules cannot judge this player".into()));
            let attempt = AssertUnwindSafe(self.attempt(&pass, secrets)).catch_unwind();
            match attempt.await.unwrap_or_else(broken) {
                Ok((now, decision, losers)) => {
                    // A job is answered, or its player lost a race and it is decided again, or it
                    // lacked records or named an account, and is decided again on a wider load.
                    let (mut lost, mut wider) = (pass.follow_up(1), pass.follow_up(0));
                    let mut replies = Vec::new();
                    for (mut job, reply) in pass.jobs.into_iter().zip(decision.replies) {
                        match reply {
                            Err(missing) => {
                                wider.missing.extend(missing);
                                wider.jobs.push(job);
                            }
                            Ok(Reply { player: Err(CommandError::StandsFor(other)), .. }) => {
                                job.request.redirect(other);
                                wider.jobs.push(job);
                            }
                            Ok(_) if losers.contains(&job.request.player) => lost.jobs.push(job),
                            Ok(reply) => replies.push((job, reply)),
                        }
                    }
                    let mut writes = decision.effects.writes;
                    writes.retain(|write| !losers.contains(&write.player));
                    on_commit(Committed { now, writes, replies });
                    self.metrics.races_lost.inc_by(lost.jobs.len() as u64);
                    passes.extend([lost, wider].into_iter().filter(|pass| !pass.jobs.is_empty()));
                }
                // Nothing was written, so the whole pass runs again.
                Err(Error::Conflict) if pass.losses < MAX_LOSSES => {
                    self.metrics.races_lost.inc_by(pass.jobs.len() as u64);
                    passes.push_back(Pass { losses: pass.losses + 1, ..pass });
                }
                // One player's damaged row must not fail the others' commands.
                Err(Error::Conflict | Error::Damaged(_)) if pass.jobs.len() > 1 => {
                    let alone = |job| Pass { jobs: vec![job], ..Pass::default() };
                    passes.extend(pass.jobs.into_iter().map(alone));
                }
                Err(error) => {
                    tracing::warn!(%error, requests = pass.jobs.len(), "a group failed");
                    pass.jobs.into_iter().for_each(|job| job.answer(Err(error.clone())));
                }
            }
        }
    }

    /// Loads, decides and commits once. Returns the players who lost a race with the rest.
    async fn attempt(
        &mut self,
        pass: &Pass,
        secrets: Secrets,
    ) -> Result<(DbNow, Decision, BTreeSet<PlayerId>)> {
        let (loaded, pending, versions) = self.load(pass).await?;
        let requests = pass.jobs.iter().map(|job| &job.request);
        let decision = decide(loaded.records, requests, versions.rules(), secrets);
        let losers = self.store.commit(pending, &decision.effects).await?;
        if decision.effects.writes.len() == losers.len()
            && decision.replies.iter().any(Result::is_ok)
        {
            self.store.confirm_loaded().await?;
        }
        Ok((loaded.now, decision, losers))
    }

    /// Loads the rows, and gets the versions of the economy that they call for.
    async fn load(&mut self, pass: &Pass) -> Result<(Loaded, S::PendingCommit, Versions)> {
        let keys = &LoadKeys::new(pass.jobs.iter().map(|job| &job.request), &pass.missing);
        let (loaded, pending) = self.store.load(keys, pass.mode()).await?;
        let wanted = wanted_for(&loaded, pass);
        if let Some(versions) = self.versions.at_hand(&wanted) {
            return Ok((loaded, pending, versions));
        }
        // Reading many versions takes a while, so the locks are given up for it. The second load
        // nearly always calls for the same ones, which stay in memory while they are held here.
        self.store.commit(pending, &Effects::default()).await?;
        let _held = self.versions.reach(&wanted, self.store.versions()).await?;
        let (loaded, pending) = self.store.load(keys, pass.mode()).await?;
        let wanted = wanted_for(&loaded, pass);
        Ok((loaded, pending, self.versions.reach(&wanted, self.store.versions()).await?))
    }
}

fn wanted_for(Loaded { records, now }: &Loaded, pass: &Pass) -> Wanted {
    // Not a later version: the snapshot's time is from before that one was published.
    let mut wanted = Wanted::only(now.economy);
    for record in records.players.values() {
        if let PlayerStatus::Active(player) = &record.status {
            wanted.add_player(player);
        }
    }
    for Request { player, commands, .. } in pass.jobs.iter().map(|job| &job.request) {
        let record = &records.players[player];
        let PlayerStatus::Active(player) = &record.status else { continue };
        for command in commands {
            command.made_at_ms.into_iter().for_each(|ms| wanted.add_made(player, ms));
            let earlier = command.op.earlier_receipt().and_then(|id| record.receipts.get(&id));
            if let Some(ReceiptLookup::Stored(stored)) = earlier {
                wanted.add_reversed(&stored.receipt);
            }
        }
    }
    wanted
}
