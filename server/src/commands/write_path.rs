//! The way of a command into its lane, and of the news out of it.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use futures_util::future::{join, join_all};
use rand::rngs::StdRng;
use statledger_shared::{
    Command, PlayerId, PlayerView,
    decide::{
        Answer, CommandError, Credential, Refusals, Request, StoredReceipt, Write, fingerprint,
    },
};
use uuid::Uuid;

use super::{
    group::{Committed, CommittedReply, Committer},
    queries::Writer,
    rehearsal::rehearse,
};
use crate::{
    activity::sums::Activity,
    economy::current::Economies,
    error::Result,
    lane::{Job, Lane, Priority, Queue, for_player},
    metrics::Metrics,
    records::{
        players::Players,
        redis_copies::{CachedPlayer, RedisCopies},
        watchers::Watchers,
    },
    tasks::spawn_vital,
};

pub struct WritePath {
    lanes: Vec<Lane<Request, CommittedReply>>,
    /// Loads for a rehearsal, which writes nothing.
    rehearsal_writer: Writer,
    copies: Option<Arc<RedisCopies>>,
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
        let (rehearsal_writer, announcer) = (writers[0].clone(), Arc::new(announcer));
        let start_lane = |writer| {
            let (lane, queue) = Lane::new(metrics);
            let (announcer, economies) = (announcer.clone(), economies.clone());
            spawn_vital(run_lane(queue, writer, id_secret, announcer, economies, metrics.clone()));
            lane
        };
        Self {
            lanes: writers.into_iter().map(start_lane).collect(),
            rehearsal_writer,
            copies: announcer.copies.clone(),
            players: announcer.players.clone(),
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
        // Only the player's state says whether a guest's token is still good.
        if let Some(copies) = self.copies.as_ref().filter(|_| credential != Credential::Guest)
            && self.players.cache.may_be_a_repeat(command.id)
            && let Some(stored) =
                Box::pin(copies.receipt(&self.players.cache.id_of(&name), command.id)).await
        {
            self.metrics.repeats.inc();
            return Ok(command.answer_from(&stored));
        }
        let request = Request { credential, refusals, ..Request::new(name, vec![command]) };
        let mut committed = self.submit(request).await?;
        Ok(committed.reply.answers.pop().expect("each command has an answer"))
    }

    /// One player always takes the same lane, so a server does not race with itself.
    pub async fn submit(&self, mut request: Request) -> Result<CommittedReply> {
        let (name, cache) = (request.player.clone(), &self.players.cache);
        let guest = cache.likely_guest_of(&name);
        guest.iter().for_each(|guest| request.redirect(guest.clone()));
        let id = request.player.clone();
        let priority = Priority::of(request.credential.is_player());
        let commands = request.commands.len();
        let committed = for_player(&self.lanes, &id).submit_in(priority, request, commands).await?;
        if committed.player != name {
            cache.note_link(name, committed.player.clone());
        } else if guest.is_some() {
            cache.forget_link(&name);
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

async fn run_lane(
    mut queue: Queue<Request, CommittedReply>,
    store: Writer,
    id_secret: Uuid,
    announcer: Arc<Announcer>,
    economies: Arc<Economies>,
    metrics: Arc<Metrics>,
) {
    let (versions, dice) = (economies.version_cache(), rand::make_rng::<StdRng>());
    let mut committer = Committer { store, versions, metrics: &metrics, id_secret, dice };
    while let Some(jobs) = queue.next_group().await {
        let started = Instant::now();
        metrics.group_size.observe(jobs.iter().map(Job::commands).sum::<usize>() as f64);
        // Announcing is a task of its own, so that the lane never waits for Redis.
        let announce = |committed| drop(tokio::spawn(announcer.clone().announce(committed)));
        committer.run(jobs, announce).await;
        metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
    }
}

/// Tells everyone who must hear of a commit.
pub struct Announcer {
    pub activity: Arc<Activity>,
    pub watchers: Arc<Watchers>,
    pub players: Arc<Players>,
    pub copies: Option<Arc<RedisCopies>>,
}

impl Announcer {
    /// The callers are answered last, after Redis, so that their next read sees the change.
    async fn announce(self: Arc<Self>, committed: Committed) {
        let answers = committed.replies.iter().flat_map(|(_, reply)| &reply.answers).flatten();
        self.activity.record(committed.now, answers, &committed.writes);
        self.players.cache.note_commit(&committed.writes);
        let changed: Vec<_> =
            committed.writes.iter().map(|write| (&write.player, player_after(write))).collect();
        self.watchers.notify(&changed);
        if let Some(copies) = &self.copies {
            let states = async {
                if !changed.is_empty() {
                    let read_ms = committed.now.real_ms;
                    join(copies.put_players(&changed, read_ms), copies.announce(&changed)).await;
                }
            };
            join(states, put_repeats(copies, &committed)).await;
        }
        committed.answer();
    }
}

fn player_after(write: &Write) -> CachedPlayer {
    CachedPlayer { version: write.version, status: write.status.clone() }
}

/// Most commands are never repeated, so a receipt goes to Redis only once it has been.
async fn put_repeats(copies: &RedisCopies, committed: &Committed) {
    let read_ms = committed.now.real_ms;
    let mut repeated = BTreeMap::new();
    for (job, reply) in &committed.replies {
        for (command, answer) in job.request.commands.iter().zip(&reply.answers) {
            if let Ok(Answer { receipt, replayed: true }) = answer {
                let stored = || StoredReceipt {
                    receipt: receipt.clone(),
                    fingerprint: fingerprint(&command.op),
                };
                repeated.entry((&receipt.player, receipt.id)).or_insert_with(stored);
            }
        }
    }
    join_all(repeated.values().map(|stored| copies.put_receipt(stored, read_ms))).await;
}
