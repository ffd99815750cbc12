//! Takes one group of requests through load, decide and commit, until each has its answer.

use std::{
    collections::{BTreeSet, VecDeque},
    panic::AssertUnwindSafe,
};

use futures_util::FutureExt;
use statledger_shared::{
    MAX_EARLIER_VERSIONS, PlayerId,
    api::LoadKeys,
    decide::{
        Allowance, CommandError, Decision, Effects, MissingRecords, PlayerStatus, ReceiptLookup,
        Reply, Request, Secrets, Undecided, Write, decide, pass_versions,
    },
};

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

/// Of more partners in trades than this, one is likely to be written by another lane meanwhile.
const FEW_PARTNERS: usize = 8;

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

/// Who waits for a run, which decides how long it may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// Other players do, so a job that would take long is handed back.
    Quick,
    /// Nobody does.
    Slow,
    /// Nobody does, and nothing is stored.
    Rehearsal,
}

/// Jobs that go through load, decide and commit together. A group starts as one pass, and the jobs
/// that a pass leaves unanswered make up further ones.
#[derive(Default)]
struct Pass {
    jobs: Vec<PlayerJob>,
    /// The pools, claims, parcels and other players that earlier passes found these jobs to need.
    missing: MissingRecords,
    /// How many races these jobs have lost.
    losses: u32,
    is_first: bool,
}

impl Pass {
    /// How much the pass locks. Locks cost round trips and make other servers wait, so a pass takes
    /// as few as it can, and more once it has lost.
    fn mode(&self, pace: Pace) -> Mode {
        let spans_rows = !self.missing.is_empty();
        match (spans_rows, self.losses) {
            // Each job touches one player, who wins or loses alone. One loss is mostly chance, so the
            // second try is as cheap as the first.
            (false, 0..=1) => match pace {
                Pace::Quick if self.is_first => Mode::Recalling,
                Pace::Quick => Mode::Independent,
                Pace::Slow | Pace::Rehearsal => Mode::Unhurried,
            },
            // Several rows must change together. Pools are contended and so are locked at once, while
            // players are still left to the version guard.
            (true, 0)
                if self.missing.parcels.len() + self.missing.players.len() <= FEW_PARTNERS =>
            {
                Mode::Atomic
            }
            // Another server keeps writing to these players, or one loser has cost a whole transaction or
            // is likely to. Locking the players before reading them ensures progress.
            _ => Mode::Exclusive,
        }
    }

    /// A pass without jobs yet that keeps what this one has learnt, and has lost `losses` more races.
    fn follow_up(&self, losses: u32) -> Self {
        Self { missing: self.missing.clone(), losses: self.losses + losses, ..Self::default() }
    }
}

/// What came of one load.
enum Attempt {
    Decided(Decided),
    /// Reading the versions that these players have missed would take long.
    FarBehind(BTreeSet<PlayerId>),
    /// One such player was brought through some of those versions.
    Nearer(Committed),
}

struct Decided {
    now: DbNow,
    decision: Decision,
    losers: BTreeSet<PlayerId>,
    /// Players who were taken from memory, and whom no write has shown to be current.
    unconfirmed: BTreeSet<PlayerId>,
}

/// A lane's worker. It keeps nothing of one group for the next.
pub struct Committer<'a, S> {
    pub store: S,
    pub versions: &'a VersionCache,
    pub metrics: &'a Metrics,
    pub secrets: Secrets,
}

impl<S: Store> Committer<'_, S> {
    /// Answers failures itself, and leaves the other answers to `on_commit`. Returns the jobs that
    /// are too long for this pace.
    pub async fn run(
        &self,
        jobs: Vec<PlayerJob>,
        pace: Pace,
        mut on_commit: impl FnMut(Committed),
    ) -> Vec<PlayerJob> {
        let mut passes = VecDeque::from([Pass { jobs, is_first: true, ..Pass::default() }]);
        let mut too_long = Vec::new();
        while let Some(mut pass) = passes.pop_front() {
            if pass.jobs.is_empty() {
                continue;
            }
            let broken = |_| Err(Error::Damaged("the rules cannot judge this player".into()));
            let attempt = AssertUnwindSafe(self.attempt(&pass, pace)).catch_unwind();
            match attempt.await.unwrap_or_else(broken) {
                Ok(Attempt::Decided(decided)) => {
                    on_commit(self.sort_out(pass, decided, &mut passes, &mut too_long));
                }
                Ok(Attempt::FarBehind(players)) => {
                    // Which job needs a player who is no job's own is not known.
                    let is_own =
                        |id: &PlayerId| pass.jobs.iter().any(|job| job.request.player == *id);
                    let is_needed = !pass.missing.is_empty() || !players.iter().all(is_own);
                    let waits =
                        |job: &mut PlayerJob| is_needed || players.contains(&job.request.player);
                    too_long.extend(pass.jobs.extract_if(.., waits));
                    passes.push_front(pass);
                }
                Ok(Attempt::Nearer(committed)) => {
                    on_commit(committed);
                    passes.push_front(pass);
                }
                // Nothing was written, so the whole pass runs again.
                Err(Error::Conflict) if pass.losses < MAX_LOSSES => {
                    self.metrics.races_lost.inc_by(pass.jobs.len() as u64);
                    passes.push_back(Pass { losses: pass.losses + 1, is_first: false, ..pass });
                }
                // One player's damaged row must not fail the others' commands.
                Err(Error::Conflict | Error::Damaged(_))
                    if pass.jobs.len() > 1 || pass.is_first =>
                {
                    let alone = |job| Pass { jobs: vec![job], ..Pass::default() };
                    passes.extend(pass.jobs.into_iter().map(alone));
                }
                Err(error) => {
                    tracing::warn!(%error, requests = pass.jobs.len(), "a group failed");
                    pass.jobs.into_iter().for_each(|job| job.answer(Err(error.clone())));
                }
            }
        }
        too_long
    }

    /// A job is answered, or its player lost a race and it is decided again, or it lacked records,
    /// named an account or met a stale copy, and is decided again on a better load.
    fn sort_out(
        &self,
        pass: Pass,
        Decided { now, decision, losers, unconfirmed }: Decided,
        passes: &mut VecDeque<Pass>,
        too_long: &mut Vec<PlayerJob>,
    ) -> Committed {
        let (mut lost, mut wider, mut reread) =
            (pass.follow_up(1), pass.follow_up(0), pass.follow_up(0));
        let mut replies = Vec::with_capacity(pass.jobs.len());
        for (mut job, reply) in pass.jobs.into_iter().zip(decision.replies) {
            match reply {
                Err(Undecided::TooLong) => too_long.push(job),
                Err(Undecided::Lacks(missing)) => {
                    wider.missing.extend(missing);
                    wider.jobs.push(job);
                }
                Ok(_) if unconfirmed.contains(&job.request.player) => reread.jobs.push(job),
                Ok(Reply { player: Err(CommandError::StandsFor(other)), .. }) => {
                    job.request.redirect(other);
                    reread.jobs.push(job);
                }
                Ok(_) if losers.contains(&job.request.player) => lost.jobs.push(job),
                Ok(reply) => replies.push((job, reply)),
            }
        }
        self.metrics.races_lost.inc_by(lost.jobs.len() as u64);
        passes.extend([reread, lost, wider]);
        let mut writes = decision.effects.writes;
        writes.retain(|write| !losers.contains(&write.player));
        Committed { now, writes, replies }
    }

    /// Loads, decides and commits once.
    async fn attempt(&self, pass: &Pass, pace: Pace) -> Result<Attempt> {
        let keys = &LoadKeys::new(pass.jobs.iter().map(|job| &job.request), &pass.missing);
        let mode = pass.mode(pace);
        let (mut loaded, mut pending) = self.store.load(keys, mode).await?;
        let wanted = wanted_for(&loaded, pass);
        let versions = match self.versions.at_hand(&wanted) {
            Some(versions) => versions,
            None => {
                // Reading many versions takes a while, so the locks are given up for it.
                self.store.commit(pending, &Effects::default()).await?;
                if let Some(instead) = Box::pin(self.for_those_behind(&loaded, pace)).await? {
                    return Ok(instead);
                }
                // The second load nearly always calls for the same ones, which stay in memory while
                // they are held here.
                let _held = self.versions.reach(&wanted, self.store.versions()).await?;
                (loaded, pending) = self.store.load(keys, mode).await?;
                self.versions.reach(&wanted_for(&loaded, pass), self.store.versions()).await?
            }
        };
        let allowance = match pace {
            Pace::Quick => Allowance::IN_A_GROUP,
            Pace::Slow if mode.is_atomic() => Allowance::UNDER_LOCKS,
            Pace::Slow | Pace::Rehearsal => Allowance::WHOLE,
        };
        let Loaded { records, now, recalled: mut unconfirmed } = loaded;
        let requests = pass.jobs.iter().map(|job| &job.request);
        let decision = decide(records, requests, versions.rules(), self.secrets, allowance);
        let losers = self.store.commit(pending, &decision.effects).await?;
        let won = decision.effects.writes.iter().filter(|write| !losers.contains(&write.player));
        won.for_each(|write| _ = unconfirmed.remove(&write.player));
        if decision.effects.writes.len() == losers.len()
            && decision.replies.iter().any(Result::is_ok)
        {
            self.store.confirm_loaded().await?;
        }
        Ok(Attempt::Decided(Decided { now, decision, losers, unconfirmed }))
    }

    /// What to do in place of reading all the versions that the loaded players have missed.
    async fn for_those_behind(&self, loaded: &Loaded, pace: Pace) -> Result<Option<Attempt>> {
        let behind = |versions: i64| {
            let players = loaded.records.players.iter();
            let under =
                players.filter_map(|(id, it)| Some((id, it.status.active(id).ok()?.economy)));
            under.filter(move |(_, version)| loaded.now.economy - version > versions)
        };
        let (judging, at_once) = (MAX_EARLIER_VERSIONS as i64, self.versions.at_once());
        if pace == Pace::Quick {
            let players: BTreeSet<_> = behind(judging).map(|(id, _)| id.clone()).collect();
            return Ok((!players.is_empty()).then_some(Attempt::FarBehind(players)));
        }
        let Some((id, first)) = behind(at_once).next().filter(|_| pace == Pace::Slow) else {
            return Ok(None);
        };
        // The last of these is older than every version that may still judge a command.
        let mut wanted = Wanted::only(first + at_once - judging);
        wanted.add_since(first);
        let versions = self.versions.reach(&wanted, self.store.versions()).await?;
        // One that a jump of the clock has dated in the future starts with a later one.
        if versions.current().since_ms > loaded.now.game_ms() {
            return Ok(None);
        }
        self.pass_versions(id, &versions).await.map(|done| Some(Attempt::Nearer(done)))
    }

    /// A hold that ends on the way may return stock, for which its pool must be loaded.
    async fn pass_versions(&self, id: &PlayerId, versions: &Versions) -> Result<Committed> {
        let mut missing = MissingRecords::default();
        loop {
            let mut keys = LoadKeys::new([], &missing);
            keys.players.insert(id);
            let mode = if missing.is_empty() { Mode::Unhurried } else { Mode::Atomic };
            let (Loaded { records, now, .. }, pending) = self.store.load(&keys, mode).await?;
            match pass_versions(records, id, versions.rules(), self.secrets) {
                Ok(effects) => {
                    let is_won = self.store.commit(pending, &effects).await?.is_empty();
                    let writes = if is_won { effects.writes } else { Vec::new() };
                    return Ok(Committed { now, writes, replies: Vec::new() });
                }
                Err(more) => {
                    self.store.commit(pending, &Effects::default()).await?;
                    missing.extend(more);
                }
            }
        }
    }
}

fn wanted_for(Loaded { records, now, .. }: &Loaded, pass: &Pass) -> Wanted {
    // Not a later version: the snapshot's time is from before that one was published.
    let mut wanted = Wanted::only(now.economy);
    for record in records.players.values() {
        if let PlayerStatus::Active(player) = &record.status {
            wanted.add_player(player);
        }
    }
    for grant in records.orders.values().flatten().filter_map(|order| order.grant.as_ref()) {
        wanted.add_since(grant.economy);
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
