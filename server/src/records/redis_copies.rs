//! What Redis has of players: their states for reads, and their receipts for repeats.
//!
//! Most commands are never repeated and most states never read, so Redis gets only what someone has
//! asked it for in vain. A player has one hash, which each of their commits deletes. Whoever means to
//! fill it first takes the *lease* in it, and then reads the database. A commit in between deletes
//! the lease too, so what was read before that commit is never written.

use std::{
    sync::{
        Arc, LazyLock,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use redis::{AsyncCommands, Cmd, Script};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use statledger_shared::{Player, PlayerId, Receipt, decide::Write};
use uuid::Uuid;

use crate::{
    cache::Redis,
    clock::{Clock, JUMP_MS},
    format::FORMAT,
    json::to_json,
    lane::{Lane, Queue},
    metrics::Metrics,
    tasks::spawn_vital,
};

/// How long an entry may be used, within the 30 s that the docs promise. The reader counts it from
/// the database read, so that neither a write that arrives late nor a restored Redis stretches it.
const LIFETIME: Duration = Duration::from_secs(25);

/// The field of the player's state. That of a receipt is its id.
const STATE: &str = "state";

static TAKE_LEASE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if redis.call('HSETNX', KEYS[1], 'lease', ARGV[1]) == 1 then
            redis.call('EXPIRE', KEYS[1], ARGV[2])
        end
        return redis.call('HGET', KEYS[1], 'lease')",
    )
});

static FILL: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if redis.call('HGET', KEYS[1], 'lease') == ARGV[1] then
            redis.call('HSET', KEYS[1], unpack(ARGV, 2))
        end",
    )
});

/// The fields of one hash, each as it was asked for.
type Fields = Vec<Option<Vec<u8>>>;

#[derive(Serialize, Deserialize)]
pub struct CopiedReceipt {
    pub receipt: Arc<Receipt>,
    pub fingerprint: i64,
    /// The player's, which decides whose tokens may be answered with it.
    pub account: Option<PlayerId>,
}

/// The right to copy what the database has of this player from now on.
pub struct Lease {
    pub player: PlayerId,
    token: String,
}

pub struct RedisCopies {
    pub redis: Arc<Redis>,
    /// A round trip costs more than a lookup does, so those that wait go together.
    lookups: Lane<Cmd, Fields>,
    clock: Arc<Clock>,
    metrics: Arc<Metrics>,
    /// When a deletion last failed. What was read from the database before may have been replaced.
    missed_ms: AtomicI64,
}

impl RedisCopies {
    pub fn start(redis: Arc<Redis>, clock: Arc<Clock>, metrics: Arc<Metrics>) -> Self {
        let (lookups, queue) = Lane::new(&metrics);
        spawn_vital(run_lookups(queue, redis.clone()));
        Self { redis, lookups, clock, metrics, missed_ms: AtomicI64::new(0) }
    }

    pub async fn player(&self, id: &PlayerId, min_version: i64) -> Option<Arc<Player>> {
        let found = self.fresh::<Arc<Player>>(self.look_up(id, &[], true).await.pop().flatten());
        let found = found.filter(|player| player.version >= min_version);
        self.metrics.redis_lookup("player", found.is_some());
        found
    }

    /// All of these receipts or none, and if asked for also the player after them.
    pub async fn receipts(
        &self,
        player: &PlayerId,
        ids: &[Uuid],
        with_state: bool,
    ) -> Option<(Vec<CopiedReceipt>, Option<Arc<Player>>)> {
        let mut fields = self.look_up(player, ids, with_state).await.into_iter();
        let mut decode = || {
            let receipts = ids.iter().map(|_| self.fresh(fields.next()?));
            let receipts: Vec<CopiedReceipt> = receipts.collect::<Option<_>>()?;
            if !with_state {
                return Some((receipts, None));
            }
            let state: Arc<Player> = self.fresh(fields.next()?)?;
            let is_after = receipts.iter().all(|copy| copy.receipt.seq <= state.version);
            is_after.then_some((receipts, Some(state)))
        };
        let found = decode();
        self.metrics.redis_lookup("receipt", found.is_some());
        found
    }

    pub async fn lease(&self, player: &PlayerId) -> Option<Lease> {
        let mut call = TAKE_LEASE.key(self.key(player));
        call.arg(rand::random::<u64>()).arg(LIFETIME.as_secs());
        let token =
            self.redis.call(|mut redis| async move { call.invoke_async(&mut redis.conn).await });
        Some(Lease { player: player.clone(), token: token.await.ok()? })
    }

    /// `read_ms` is the database's time of the snapshot that they came from.
    pub async fn fill(
        &self,
        lease: Lease,
        state: Option<&Player>,
        receipts: &[CopiedReceipt],
        read_ms: i64,
    ) {
        let mut call = FILL.key(self.key(&lease.player));
        call.arg(lease.token);
        if let Some(state) = state {
            call.arg(STATE).arg(to_json(&(FORMAT, read_ms, state)));
        }
        for copy in receipts {
            call.arg(&copy.receipt.id.as_bytes()[..]).arg(to_json(&(FORMAT, read_ms, copy)));
        }
        let filled = self
            .redis
            .call(|mut redis| async move { call.invoke_async::<()>(&mut redis.conn).await });
        filled.await.ok();
    }

    /// Redis Enterprise takes keys of several slots in this command, and for a cluster the client
    /// splits it.
    pub async fn forget(&self, writes: &[Write]) {
        let keys: Vec<_> = writes.iter().map(|write| self.key(&write.player)).collect();
        let call = self.redis.call(|mut redis| async move { redis.conn.del::<_, ()>(keys).await });
        if call.await.is_err() {
            self.missed_ms.fetch_max(self.clock.real_ms() + 1, Relaxed);
        }
    }

    /// Empty if Redis does not answer.
    async fn look_up(&self, player: &PlayerId, ids: &[Uuid], with_state: bool) -> Fields {
        if !self.redis.is_up() {
            return Fields::new();
        }
        let mut command = redis::cmd("HMGET");
        command.arg(self.key(player));
        ids.iter().for_each(|id| _ = command.arg(&id.as_bytes()[..]));
        command.arg(with_state.then_some(STATE));
        self.lookups.submit(command, ids.len()).await.unwrap_or_default()
    }

    /// Servers of different formats share it, so that a commit by one deletes the other's copies.
    fn key(&self, id: &PlayerId) -> String {
        self.redis.key("player", id.as_str(), "copies")
    }

    /// An entry that cannot be read, or is of another format, counts as a miss.
    fn fresh<T: DeserializeOwned>(&self, entry: Option<Vec<u8>>) -> Option<T> {
        let (format, read_ms, value): (i64, i64, T) =
            serde_json::from_str(str::from_utf8(&entry?).ok()?).ok()?;
        let now_ms = self.clock.real_ms();
        // Either instant may be from a jump of the database's clock.
        if self.missed_ms.load(Relaxed) > now_ms + JUMP_MS {
            self.missed_ms.store(now_ms + 1, Relaxed);
        }
        let oldest_ms = (now_ms - LIFETIME.as_millis() as i64).max(self.missed_ms.load(Relaxed));
        (format == FORMAT && (oldest_ms..now_ms + JUMP_MS).contains(&read_ms)).then_some(value)
    }
}

async fn run_lookups(mut queue: Queue<Cmd, Fields>, redis: Arc<Redis>) {
    while let Some(mut jobs) = queue.next_group().await {
        let commands = jobs.iter_mut().map(|job| std::mem::take(&mut job.request)).collect();
        let found = redis.call(|mut redis| async move { redis.conn.run_all(commands).await }).await;
        let mut found = found.unwrap_or_default().into_iter();
        jobs.into_iter().for_each(|job| job.answer(Ok(found.next().unwrap_or_default())));
    }
}
