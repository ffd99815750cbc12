//! The buffer of buffered counters.
//!
//! Each key of a counter has a running total for each epoch, which a flush copies and never
//! resets. An epoch ends when the entry is lost or Redis starts a new run, since the total may
//! then be lower than what was flushed. A second hash marks the keys that await a flush.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
    time::Duration,
};

use futures_util::future::try_join_all;
use redis::{AsyncCommands, Script};

use crate::{
    cache::{Failure, Redis},
    format::FORMAT,
};

/// How long Redis keeps the totals of a key that nobody counts. It is long, since a key that comes
/// back afterwards starts a new epoch, which takes another row in the database.
const IDLE_SECONDS: u64 = 7 * 86_400;
const BIRTH: &str = "birth";

/// The mark comes first: if the total overflows, the script stops with nothing counted.
static ADD: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "redis.call('HSET', KEYS[2], ARGV[1], ARGV[2])
        redis.call('HSETNX', KEYS[1], 'birth', ARGV[2])
        redis.call('PERSIST', KEYS[1])
        redis.call('HINCRBY', KEYS[1], redis.call('HGET', KEYS[1], 'birth') .. ARGV[3], ARGV[4])",
    )
});

/// Every increment leaves a new mark, so one that came during the flush keeps the key marked.
static UNMARK: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if redis.call('HGET', KEYS[2], ARGV[1]) ~= ARGV[2] then return end
        redis.call('HDEL', KEYS[2], ARGV[1])
        redis.call('EXPIRE', KEYS[1], ARGV[3])",
    )
});

/// Keys of a counter, each with the mark of its latest increment.
pub type UnflushedKeys = Vec<(String, String)>;

#[derive(Clone)]
pub struct RedisBuffer(pub Arc<Redis>);

impl RedisBuffer {
    pub async fn buffer(&self, counter: &str, key: &str, delta: i64) -> Result<(), Failure> {
        let mut call = ADD.key(self.totals_key(counter, key));
        call.key(self.marks_key(counter)).arg(key).arg(format!("{:016x}", rand::random::<u64>()));
        let call = self.0.call(|mut redis| async move {
            call.arg(&*redis.run_id).arg(delta).invoke_async(&mut redis.conn).await
        });
        call.await
    }

    /// The running totals by epoch.
    pub async fn buffered(
        &self,
        counter: &str,
        key: &str,
    ) -> Result<BTreeMap<String, i64>, Failure> {
        let key = self.totals_key(counter, key);
        let call = self.0.call(|mut redis| async move { redis.conn.hgetall(key).await });
        let fields: BTreeMap<String, String> = call.await?;
        let totals = fields.into_iter().filter(|(field, _)| field != BIRTH);
        Ok(totals.filter_map(|(epoch, total)| Some((epoch, total.parse().ok()?))).collect())
    }

    /// Whether this server is to flush now. Two that both think so only repeat each other's work.
    pub async fn take_lease(&self, counter: &str, duration: Duration) -> bool {
        let mut set = redis::cmd("SET");
        // Named by its length, so that a long one does not outlast a change to a shorter interval.
        // And by the format, so that a server which is too old to flush does not keep it.
        let ms = duration.as_millis() as u64;
        set.arg(self.0.key("counter", counter, &format!("lease:{FORMAT}:{ms}"))).arg(self.0.server);
        set.arg("NX").arg("PX").arg(ms);
        let call = self.0.call(|mut redis| async move { set.query_async(&mut redis.conn).await });
        // A full Redis refuses the lease, and is when a flush matters most.
        call.await.map_or_else(|_| self.0.is_up(), |granted: Option<String>| granted.is_some())
    }

    /// One page of the marked keys, and the cursor of the next, which is 0 after the last.
    pub async fn marked(
        &self,
        counter: &str,
        cursor: u64,
    ) -> Result<(u64, UnflushedKeys), Failure> {
        let mut scan = redis::cmd("HSCAN");
        scan.arg(self.marks_key(counter)).arg(cursor).arg("COUNT").arg(200);
        self.0.call(|mut redis| async move { scan.query_async(&mut redis.conn).await }).await
    }

    pub async fn unmark(&self, counter: &str, marks: &UnflushedKeys) -> Result<(), Failure> {
        let calls = marks.iter().map(|(key, mark)| {
            let mut call = UNMARK.key(self.totals_key(counter, key));
            call.key(self.marks_key(counter)).arg(key).arg(mark).arg(IDLE_SECONDS);
            self.0.call(|mut redis| async move { call.invoke_async::<()>(&mut redis.conn).await })
        });
        try_join_all(calls).await.map(drop)
    }

    fn totals_key(&self, counter: &str, key: &str) -> String {
        self.0.key("counter", counter, &format!("totals:{key}"))
    }

    fn marks_key(&self, counter: &str) -> String {
        self.0.key("counter", counter, "marks")
    }
}
