//! Players' states for reads, and their receipts for repeats.

use std::sync::{Arc, LazyLock, atomic::Ordering::Relaxed};

use redis::{AsyncCommands, Script};
use serde::de::DeserializeOwned;
use statledger_shared::{
    Player, PlayerId, Receipt,
    decide::{Standing, Stored},
};
use uuid::Uuid;

use super::Cache;
use crate::json::to_json;

/// Counted from the database read, and by the reader, so that neither a write that arrives late
/// nor a Redis that is restored can stretch it. The promise is 30 s.
const LIFETIME_MS: i64 = 25_000;

/// An entry is `[version, read_ms, state]`, and an erased player's state is null.
static SET_IF_NEWER: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local version = string.match(redis.call('GET', KEYS[1]) or '', '^%[(%d+)')
        if version and tonumber(version) > tonumber(ARGV[1]) then return end
        redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
        if string.sub(ARGV[2], -5) == 'null]' then redis.call('DEL', KEYS[2]) end",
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
pub struct Seen {
    pub version: i64,
    pub standing: Standing,
}

impl Cache {
    pub async fn player(&self, id: &PlayerId, min_version: i64) -> Option<Seen> {
        let key = self.key("player", id.as_str(), "state");
        let entry = self.link.call(|mut redis| async move { redis.conn.get(key).await }).await;
        let (version, state) = self.fresh::<Option<Arc<Player>>>(entry.ok().flatten()).unzip();
        let version = version.filter(|version| *version >= min_version);
        self.metrics.redis_lookup("player", version.is_some());
        Some(Seen {
            version: version?,
            standing: state?.map_or(Standing::Erased, Standing::Active),
        })
    }

    /// `read_ms` is the database's time of the snapshot that the state came from.
    pub async fn put_player(&self, id: &PlayerId, seen: &Seen, read_ms: i64) {
        let entry = to_json(&(seen.version, read_ms, seen.standing.active(id).ok()));
        if !self.put(&SET_IF_NEWER, id, seen.version.to_string(), entry, read_ms).await {
            self.missed_ms.fetch_max(self.clock.real_ms() + 1, Relaxed);
        }
    }

    pub async fn receipt(&self, player: &PlayerId, id: Uuid) -> Option<Stored> {
        let (key, id) = (self.key("player", player.as_str(), "receipts"), id.to_string());
        let entry = self.link.call(|mut redis| async move { redis.conn.hget(key, id).await }).await;
        let found = self.fresh::<Arc<Receipt>>(entry.ok().flatten());
        self.metrics.redis_lookup("receipt", found.is_some());
        found.map(|(fingerprint, receipt)| Stored { receipt, fingerprint })
    }

    pub async fn put_receipt(&self, stored: &Stored, read_ms: i64) {
        let Stored { receipt, fingerprint } = stored;
        let entry = to_json(&(fingerprint, read_ms, receipt));
        self.put(&ADD_RECEIPT, &receipt.player, receipt.id.to_string(), entry, read_ms).await;
    }

    async fn put(
        &self,
        script: &Script,
        id: &PlayerId,
        tag: String,
        entry: String,
        read_ms: i64,
    ) -> bool {
        let lifetime_ms = (read_ms + LIFETIME_MS - self.clock.real_ms()).clamp(1, LIFETIME_MS);
        let mut call = script.key(self.key("player", id.as_str(), "state"));
        call.key(self.key("player", id.as_str(), "receipts")).arg(tag).arg(entry).arg(lifetime_ms);
        let call = |mut redis: super::link::Session| async move {
            call.invoke_async::<()>(&mut redis.conn).await
        };
        self.link.call(call).await.is_ok()
    }

    /// An entry that cannot be read counts as a miss.
    fn fresh<T: DeserializeOwned>(&self, entry: Option<Vec<u8>>) -> Option<(i64, T)> {
        let (tag, read_ms, value): (i64, i64, T) = serde_json::from_slice(&entry?).ok()?;
        let oldest_ms = (self.clock.real_ms() - LIFETIME_MS).max(self.missed_ms.load(Relaxed));
        (read_ms >= oldest_ms).then_some((tag, value))
    }
}
