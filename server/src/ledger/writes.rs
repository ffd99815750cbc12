//! The way of a command into its lane, and of the news out of it.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use futures_util::future::{join, join_all};
use rand::rngs::StdRng;
use statledger_shared::{
    Actor, Command, PlayerId,
    decide::{Answer, Request, Standing, Stored, Write, fingerprint},
};
use uuid::Uuid;

use super::{
    Ledger, Result, Settled,
    group::{Committed, Committer},
    lane::{Job, Queue},
    pick,
};
use crate::{
    cache::{Cache, Seen},
    store::Writer,
};

impl Ledger {
    /// Runs one command, or answers a repeat from Redis.
    pub async fn command(&self, player: PlayerId, command: Command) -> Result<Answer> {
        if let Some(cache) = &self.cache
            && let Some(stored) = Box::pin(cache.receipt(&player, command.id)).await
        {
            self.metrics.repeats.inc();
            return Ok(stored.repeat(fingerprint(&command.op))?);
        }
        let create = command.actor == Actor::Player;
        let request = Request { create, ..Request::new(player, vec![command]) };
        let mut settled = self.submit(request).await?;
        Ok(settled.reply.answers.pop().expect("each command has an answer")?)
    }

    /// One player always takes the same lane, so a server does not race with itself.
    pub async fn submit(&self, request: Request) -> Result<Settled> {
        let commands = request.commands.len();
        pick(&self.lanes, &request.player).submit(request, commands).await
    }

    pub(super) async fn run_lane(
        self: Arc<Self>,
        mut queue: Queue<Request, Settled>,
        store: Writer,
        id_secret: Uuid,
    ) {
        let (history, metrics, dice) = (&self.history, &*self.metrics, rand::make_rng::<StdRng>());
        let mut committer = Committer { store, history, metrics, id_secret, dice };
        while let Some(jobs) = queue.next_group().await {
            let started = Instant::now();
            metrics.group_size.observe(jobs.iter().map(Job::commands).sum::<usize>() as f64);
            let spread = |committed| drop(tokio::spawn(self.clone().spread(committed)));
            committer.run(jobs, spread).await;
            metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
        }
    }

    /// The answers wait for Redis, so that the next read sees the change. The lane waits for nothing.
    async fn spread(self: Arc<Self>, committed: Committed) {
        self.record_activity(&committed);
        let changed: Vec<_> =
            committed.writes.iter().map(|write| (&write.player, seen(write))).collect();
        self.watchers.notify(&changed);
        if let Some(cache) = &self.cache {
            let states = async {
                if !changed.is_empty() {
                    join(
                        cache.put_players(&changed, committed.pulse.real_ms),
                        cache.announce(&changed),
                    )
                    .await;
                }
            };
            join(states, put_repeats(cache, &committed)).await;
        }
        committed.answer();
    }
}

fn seen(write: &Write) -> Seen {
    let standing = write.state.clone().map_or(Standing::Erased, Standing::Active);
    Seen { version: write.version, standing }
}

/// Most commands are never repeated, so a receipt goes to Redis only once it has been.
async fn put_repeats(cache: &Cache, committed: &Committed) {
    let read_ms = committed.pulse.real_ms;
    let mut repeated = BTreeMap::new();
    for (job, reply) in &committed.replies {
        for (command, answer) in job.request.commands.iter().zip(&reply.answers) {
            if let Ok(Answer { receipt, replayed: true }) = answer {
                let stored =
                    || Stored { receipt: receipt.clone(), fingerprint: fingerprint(&command.op) };
                repeated.entry((&receipt.player, receipt.id)).or_insert_with(stored);
            }
        }
    }
    join_all(repeated.values().map(|stored| cache.put_receipt(stored, read_ms))).await;
}
