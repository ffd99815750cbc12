//! What Redis has of players: their states for reads, their receipts for repeats, and notices of
//! their changes.

use std::{
    convert::identity,
    fmt::Debug,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::{StreamExt, future::join_all};
use redis::{AsyncCommands, RedisResult, Script};
use serde::de::DeserializeOwned;
use statledger_shared::{
    Player, PlayerId, Receipt,
    decide::{PlayerStatus, StoredReceipt},
};
use uuid::Uuid;

use crate::{
    cache::{Redis, within},
    clock::{Clock, JUMP_MS},
    format::FORMAT,
    json::to_json,
    metrics::Metrics,
};

/// How long an entry may be used, within the 30 s that the docs promise. The reader counts it from
/// the database read, so that neither a write that arrives late nor a restored Redis stretches it.
const LIFETIME_MS: i64 = 25_000;

const PING_EVERY: Duration = Duration::from_secs(2);

/// An entry is `[version, read_ms, format, state]`, and an erased player's state is null.
///
/// Servers of different formats share these keys, so that a write by one ends the other's copy, but
/// each takes only entries of its own format.
static SET_IF_NEWER: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local function version(entry) return tonumber(string.match(entry or '', '^%[(%d+)')) or 0 end
        for i, old in ipairs(redis.call('MGET', unpack(KEYS))) do
            local new = ARGV[i + 1]
            if version(old) <= version(new) then redis.call('SET', KEYS[i], new, 'PX', ARGV[1]) end
        end",
    )
});

/// A player's receipts share one key, so that an erasure finds them all.
static ADD_RECEIPT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if redis.call('GETRANGE', KEYS[1], -5, -1) == 'null]' then return end
        redis.call('HSET', KEYS[2], ARGV[1], ARGV[2])
        if redis.call('PTTL', KEYS[2]) < 0 then redis.call('PEXPIRE', KEYS[2], ARGV[3]) end",
    )
});

/// A player as of one committed version.
#[derive(Clone, Debug)]
pub struct CachedPlayer {
    pub version: i64,
    pub status: PlayerStatus,
}

pub struct RedisCopies {
    pub redis: Arc<Redis>,
    clock: Arc<Clock>,
    metrics: Arc<Metrics>,
    /// When a write last failed. What was read from the database before may have been replaced.
    missed_ms: AtomicI64,
}

impl RedisCopies {
    pub fn new(redis: Arc<Redis>, clock: Arc<Clock>, metrics: Arc<Metrics>) -> Self {
        Self { redis, clock, metrics, missed_ms: AtomicI64::new(0) }
    }

    pub async fn player(&self, id: &PlayerId, min_version: i64) -> Option<CachedPlayer> {
        let key = self.state_key(id);
        let entry = self.redis.call(|mut redis| async move { redis.conn.get(key).await }).await;
        let (version, state) = self.fresh::<Option<Arc<Player>>>(entry.ok().flatten()).unzip();
        let version = version.filter(|version| *version >= min_version);
        self.metrics.redis_lookup("player", version.is_some());
        Some(CachedPlayer {
            version: version?,
            status: state?.map_or(PlayerStatus::Erased, PlayerStatus::Active),
        })
    }

    /// `read_ms` is the database's time of the snapshot that the states came from.
    pub async fn put_players(&self, players: &[(&PlayerId, CachedPlayer)], read_ms: i64) {
        let call = self.redis.call(|redis| async move {
            let calls = players.chunks(redis.conn.keys_in_a_script()).map(|players| {
                let (mut conn, mut call) = (redis.conn.clone(), SET_IF_NEWER.prepare_invoke());
                call.arg(self.lifetime_ms(read_ms));
                for (id, cached) in players {
                    let entry = match &cached.status {
                        // It replaces the account's own state, and reads as a miss.
                        PlayerStatus::Linked(_) => to_json(&(cached.version, "linked")),
                        other => to_json(&(cached.version, read_ms, FORMAT, other.active(id).ok())),
                    };
                    call.key(self.state_key(id)).arg(entry);
                }
                async move { call.invoke_async::<()>(&mut conn).await }
            });
            join_all(calls).await.into_iter().try_for_each(identity)?;
            // After the state, which keeps any more receipts out.
            for (id, _) in
                players.iter().filter(|(_, cached)| matches!(cached.status, PlayerStatus::Erased))
            {
                redis.conn.clone().del::<_, ()>(self.receipts_key(id)).await?;
            }
            Ok(())
        });
        if call.await.is_err() {
            self.missed_ms.fetch_max(self.clock.real_ms() + 1, Relaxed);
        }
    }

    pub async fn receipt(&self, player: &PlayerId, id: Uuid) -> Option<StoredReceipt> {
        let (key, id) = (self.receipts_key(player), id.to_string());
        let entry =
            self.redis.call(|mut redis| async move { redis.conn.hget(key, id).await }).await;
        let found = self.fresh::<Arc<Receipt>>(entry.ok().flatten());
        self.metrics.redis_lookup("receipt", found.is_some());
        found.map(|(fingerprint, receipt)| StoredReceipt { receipt, fingerprint })
    }

    pub async fn put_receipt(&self, stored: &StoredReceipt, read_ms: i64) {
        let StoredReceipt { receipt, fingerprint } = stored;
        let mut call = ADD_RECEIPT.key(self.state_key(&receipt.player));
        call.key(self.receipts_key(&receipt.player)).arg(receipt.id.to_string());
        call.arg(to_json(&(fingerprint, read_ms, FORMAT, receipt))).arg(self.lifetime_ms(read_ms));
        let call = self
            .redis
            .call(|mut redis| async move { call.invoke_async::<()>(&mut redis.conn).await });
        call.await.ok();
    }

    /// Tells other servers which players changed. A notice may be lost, so streams also poll.
    pub async fn announce(&self, changed: &[(&PlayerId, CachedPlayer)]) {
        let versions: Vec<_> = changed.iter().map(|(id, cached)| (id, cached.version)).collect();
        let notice = to_json(&(self.redis.server, versions));
        let call = self.redis.call(|mut redis| async move {
            redis.conn.publish::<_, _, ()>(&self.redis.prefix, notice).await
        });
        call.await.ok();
    }

    /// Never returns.
    pub async fn listen(&self, on_change: impl Fn(&PlayerId, i64)) {
        loop {
            if let Err(error) = self.listen_once(&on_change).await {
                tracing::debug!(%error, "not hearing other servers");
                self.redis.log_refusal(&error);
            }
            self.metrics.redis_subscribed.set(0);
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    async fn listen_once(&self, on_change: &impl Fn(&PlayerId, i64)) -> RedisResult<()> {
        let run_id = self.redis.run_id();
        let Some(source) = self.redis.notice_source() else { return Ok(()) };
        let pubsub = within(PING_EVERY, source.get_async_pubsub()).await?;
        let (mut sink, mut messages) = pubsub.split();
        within(PING_EVERY, sink.subscribe(&self.redis.prefix)).await?;
        self.metrics.redis_subscribed.set(1);
        loop {
            match tokio::time::timeout(PING_EVERY, messages.next()).await {
                Ok(Some(message)) => {
                    let notice = serde_json::from_slice(message.get_payload_bytes());
                    let (server, changed): (u32, Vec<(PlayerId, i64)>) = notice.unwrap_or_default();
                    for (player, version) in changed.iter().filter(|_| server != self.redis.server)
                    {
                        on_change(player, *version);
                    }
                }
                Ok(None) => return Ok(()),
                Err(_) if self.redis.run_id() != run_id => return Ok(()),
                // Silence may be a stalled link.
                Err(_) => drop(within(PING_EVERY, sink.ping::<redis::Value>()).await?),
            }
        }
    }

    fn state_key(&self, id: &PlayerId) -> String {
        self.redis.key("player", id.as_str(), "state")
    }

    fn receipts_key(&self, id: &PlayerId) -> String {
        self.redis.key("player", id.as_str(), "receipts")
    }

    fn lifetime_ms(&self, read_ms: i64) -> i64 {
        (read_ms + LIFETIME_MS - self.clock.real_ms()).clamp(1, LIFETIME_MS)
    }

    /// An entry that cannot be read counts as a miss.
    fn fresh<T: DeserializeOwned>(&self, entry: Option<Vec<u8>>) -> Option<(i64, T)> {
        let (tag, read_ms, format, value): (i64, i64, i64, T) =
            serde_json::from_slice(&entry?).ok()?;
        let now_ms = self.clock.real_ms();
        // Either instant may be from a jump of the database's clock.
        if self.missed_ms.load(Relaxed) > now_ms + JUMP_MS {
            self.missed_ms.store(now_ms + 1, Relaxed);
        }
        let oldest_ms = (now_ms - LIFETIME_MS).max(self.missed_ms.load(Relaxed));
        (format == FORMAT && (oldest_ms..now_ms + JUMP_MS).contains(&read_ms))
            .then_some((tag, value))
    }
}
