//! The way of a request into its lane.

use std::{sync::Arc, time::Instant};

use statledger_shared::{
    Command, PlayerId, PlayerView,
    decide::{Answer, CommandError, Credential, Refusals, Reply, Request, Secrets},
};
use uuid::Uuid;

use super::{
    announcer::Announcer,
    group::{CommittedReply, Committer},
    queries::Writer,
    rehearsal::rehearse,
    repeats::{Lesson, Lookup, Repeats},
    slow_lane::SlowLane,
};
use crate::{
    economy::current::Economies,
    error::Result,
    lane::{Job, Lane, Priority, Queue, for_player},
    metrics::Metrics,
    records::players::Players,
    tasks::{spawn_vital, spawn_vital_thread},
};

pub struct WritePath {
    lanes: Vec<Lane<Request, CommittedReply>>,
    /// Loads for a rehearsal, which writes nothing.
    rehearsal_writer: Writer,
    repeats: Repeats,
    players: Arc<Players>,
    economies: Arc<Economies>,
    metrics: Arc<Metrics>,
}

impl WritePath {
    /// Starts a lane for each writer, of which there is at least one.
    pub fn start(
        writers: Vec<Writer>,
        id_secret: Uuid,
        announcer: Announcer,
        economies: &Arc<Economies>,
        metrics: &Arc<Metrics>,
    ) -> Self {
        let (copies, players) = (announcer.copies.clone(), announcer.players.clone());
        let workers = Arc::new(Workers {
            slow_lane: SlowLane::default(),
            // The generator is a cryptographic one.
            secrets: Secrets { ids: id_secret, dice: rand::random() },
            announcer: Arc::new(announcer),
            economies: economies.clone(),
            metrics: metrics.clone(),
        });
        spawn_vital_thread(workers.clone().run_slow_lane(writers[0].clone()));
        let start_lane = |writer| {
            let (lane, queue) = Lane::new(metrics);
            spawn_vital(workers.clone().run_lane(queue, writer));
            lane
        };
        Self {
            rehearsal_writer: writers[0].clone(),
            lanes: writers.into_iter().map(start_lane).collect(),
            repeats: Repeats { copies, players: players.clone(), metrics: metrics.clone() },
            players,
            economies: economies.clone(),
            metrics: metrics.clone(),
        }
    }

    /// Runs one command, or answers a repeat from Redis.
    pub async fn command(
        &self,
        name: PlayerId,
        credential: Credential,
        command: Command,
        refusals: Refusals,
    ) -> Result<Result<Answer, CommandError>> {
        let request = Request { credential, refusals, ..Request::new(name, vec![command]) };
        let request = self.addressed(request);
        let mut answers = match self.repeats.look_up(&request, false).await {
            Lookup::Known(answers, _) => answers,
            Lookup::Unknown(lesson) => self.queue(request, lesson).await?.reply.answers,
        };
        Ok(answers.pop().expect("each command has an answer"))
    }

    /// The same for the commands of a `sync`, whose answer has the player too.
    pub async fn sync(&self, request: Request) -> Result<CommittedReply> {
        let request = self.addressed(request);
        let lesson = match self.repeats.look_up(&request, true).await {
            Lookup::Known(answers, state) => {
                let now = self.economies.now().await?;
                if let Some(state) = state.filter(|it| !self.economies.has_receipts_due(it, now)) {
                    let reply = Reply { answers, player: Ok(state) };
                    return Ok(CommittedReply { player: request.player, reply, now });
                }
                None
            }
            Lookup::Unknown(lesson) => lesson,
        };
        self.queue(request, lesson).await
    }

    /// Runs a request without asking Redis.
    pub async fn submit(&self, request: Request) -> Result<CommittedReply> {
        self.queue(self.addressed(request), None).await
    }

    fn addressed(&self, mut request: Request) -> Request {
        if let Some(guest) = self.players.cache.likely_guest_of(&request.player) {
            request.redirect(guest);
        }
        request
    }

    /// One player always takes the same lane, so a server does not race with itself.
    async fn queue(&self, request: Request, lesson: Option<Lesson>) -> Result<CommittedReply> {
        let was_linked = request.account.is_some();
        let name = request.account.as_ref().unwrap_or(&request.player).clone();
        let priority = Priority::of(request.credential.is_player());
        let (lane, commands) = (for_player(&self.lanes, &request.player), request.commands.len());
        let committed = lane.submit_in(priority, request, commands).await?;
        if committed.player != name {
            self.players.cache.note_link(name, committed.player.clone());
        } else if was_linked {
            self.players.cache.forget_link(&name);
        }
        if let Some(lesson) = lesson {
            Box::pin(self.repeats.learn(lesson, &committed)).await;
        }
        Ok(committed)
    }

    /// What each request would be answered, with nothing stored. No two may be for one player.
    pub async fn rehearse(&self, requests: Vec<Request>) -> Vec<Result<CommittedReply>> {
        let (writer, versions) = (self.rehearsal_writer.clone(), self.economies.version_cache());
        rehearse(requests, writer, versions, &self.metrics).await
    }

    /// The player as a request has left them.
    pub async fn view_after(&self, committed: &CommittedReply) -> Result<PlayerView> {
        let player = committed.reply.player.clone()?;
        self.economies.view(&committed.player, &player, committed.now).await
    }

    /// Finishes every command that was accepted.
    pub async fn close(&self) {
        for lane in &self.lanes {
            lane.close().await;
        }
    }
}

/// What the workers of all lanes share.
struct Workers {
    slow_lane: SlowLane,
    /// The same in every lane, so that a request which moves to the slow one keeps its rolls.
    secrets: Secrets,
    announcer: Arc<Announcer>,
    economies: Arc<Economies>,
    metrics: Arc<Metrics>,
}

impl Workers {
    async fn run_lane(self: Arc<Self>, mut queue: Queue<Request, CommittedReply>, store: Writer) {
        let (committer, metrics) = (self.committer(store), &self.metrics);
        while let Some(jobs) = queue.next_group().await {
            let started = Instant::now();
            metrics.group_size.observe(jobs.iter().map(Job::commands).sum::<usize>() as f64);
            self.slow_lane.run_group(&committer, jobs, |it| self.announcer.announce(it)).await;
            metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
        }
    }

    async fn run_slow_lane(self: Arc<Self>, store: Writer) {
        self.slow_lane.work(&self.committer(store), |it| self.announcer.announce(it)).await;
    }

    fn committer(&self, store: Writer) -> Committer<'_, Writer> {
        let (versions, secrets) = (self.economies.version_cache(), self.secrets);
        Committer { store, versions, metrics: &self.metrics, secrets }
    }
}
