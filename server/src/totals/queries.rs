//! Counters, each the sum of its stripes, pools and the holds on their stock, and the rows that an
//! operator's adjustment of either reads and writes.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::{
    MAX_AMOUNT, Refusal,
    decide::{Effects, Stock},
};
use uuid::Uuid;

use crate::{
    database::{Conn, Database, MaybeTransaction, Rows, Transaction, args, from_json, player_id},
    error::{Error, Result},
    format::FORMAT,
    json::to_json,
};

/// The ids of counts, by counter and id.
pub type CountIds = BTreeMap<(String, Uuid), CountRecord>;

/// What is kept under a count's id.
#[derive(Clone, Copy)]
pub struct CountRecord {
    /// Of what it counts.
    pub fingerprint: i64,
    /// Set only on an id that may be pruned.
    pub counted_ms: Option<i64>,
}

/// Goes before a counter's name in `shared_ids`, which has the ids of adjustments too.
const COUNT_SCOPE: &str = "count:";

/// Servers and lanes count in different rows, so that they seldom wait for each other.
pub fn stripe_name(lane: usize) -> String {
    const STRIPES: usize = 16;
    (lane % STRIPES).to_string()
}

/// Increments combined by counter and key, in the order in which their rows are locked.
#[derive(Default)]
pub struct CounterSums<'a>(BTreeMap<(&'a str, &'a str), i64>);

impl<'a> CounterSums<'a> {
    pub fn add(&mut self, counter: &'a str, key: &'a str, delta: i64) {
        let sum = self.0.entry((counter, key)).or_default();
        *sum = (*sum + delta).min(MAX_AMOUNT);
    }
}

/// A stripe stops at the largest amount instead of overflowing. A count has no load before it,
/// so this statement checks the format.
pub async fn add_counts(conn: &mut Conn, sums: CounterSums<'_>, stripe: &str) -> Result<()> {
    let rows = Rows::of(&sums.0)
        .column("name", |((name, _), _)| *name)
        .column("key", |((_, key), _)| *key)
        .column("stripe_name", |_| stripe)
        .column("value", |(_, delta)| *delta)
        .build();
    let sql = format!(
        "INSERT INTO counters (name, key, stripe_name, value) SELECT * FROM {{rows}}
        WHERE (SELECT oldest_format FROM ledger) <= {FORMAT}
        ON CONFLICT (name, key, stripe_name) DO UPDATE SET value =
            CASE WHEN counters.value + excluded.value > {MAX_AMOUNT}
            THEN {MAX_AMOUNT} ELSE counters.value + excluded.value END"
    );
    if conn.execute_rows(&sql, rows).await? < sums.0.len() as u64 {
        conn.check_format().await?;
        return Err(Error::Conflict);
    }
    Ok(())
}

pub async fn stripes(conn: &mut Conn, name: &str, key: &str) -> Result<BTreeMap<String, i64>> {
    let sql = "SELECT stripe_name, value FROM counters WHERE name = $1 AND key = $2";
    Ok(conn.fetch(sql, args![name, key]).await?.into_iter().collect())
}

/// Counts that commit together with their ids.
pub struct CountBatch(MaybeTransaction);

/// Stores the ids that are free. Returns the others, each as it was stored.
pub async fn begin_counts(database: &Database, ids: CountIds) -> Result<(CountBatch, CountIds)> {
    let rows = |ids: &CountIds| {
        Rows::of(ids)
            .column("scope", |((counter, _), _)| format!("{COUNT_SCOPE}{counter}"))
            .column("id", |((_, id), _)| *id)
            .column("fingerprint", |(_, record)| record.fingerprint)
            .column("counted_ms", |(_, record)| record.counted_ms)
            .build()
    };
    let key = |scope: String, id: Uuid| (scope[COUNT_SCOPE.len()..].to_owned(), id);
    let mut open = MaybeTransaction::new(database.lane().await?, !ids.is_empty()).await?;

    // Inserting first lets the unique key settle a race between duplicates. The loser waits for
    // the winner to commit, and sees the winner's row only in a new statement.
    let sql = "INSERT INTO shared_ids (scope, id, fingerprint, counted_ms)
        SELECT * FROM {rows} WHERE true
        ON CONFLICT DO NOTHING RETURNING scope, id";
    let inserted = open.conn().fetch_rows(sql, rows(&ids)).await?;
    let mut taken = ids;
    for (scope, id) in inserted {
        taken.remove(&key(scope, id));
    }
    let sql = "SELECT s.scope, s.id, s.fingerprint, s.counted_ms
        FROM {rows} CROSS JOIN shared_ids s
        WHERE s.scope = t.scope AND s.id = t.id";
    for (scope, id, fingerprint, counted_ms) in open.conn().fetch_rows(sql, rows(&taken)).await? {
        taken.insert(key(scope, id), CountRecord { fingerprint, counted_ms });
    }
    Ok((CountBatch(open), taken))
}

impl CountBatch {
    pub async fn commit(mut self, sums: CounterSums<'_>, stripe: &str) -> Result<()> {
        // Without a sum, every count was a repeat.
        if sums.0.is_empty() {
            self.0.conn().await_standby().await?;
        }
        add_counts(self.0.conn(), sums, stripe).await?;
        self.0.commit().await
    }
}

/// Stores running totals by key and epoch. A total only ever raises its stripe, so one that is
/// stored twice, or late, adds nothing.
pub async fn flush_counter(
    database: &Database,
    name: &str,
    totals: &BTreeMap<(String, String), i64>,
) -> Result<()> {
    let rows = Rows::of(totals)
        .column("name", |_| name)
        .column("key", |((key, _), _)| key)
        .column("stripe_name", |((_, epoch), _)| epoch)
        .column("value", |(_, total)| MAX_AMOUNT.min(*total))
        .build();
    let sql = "INSERT INTO counters (name, key, stripe_name, value)
        SELECT * FROM {rows} WHERE true
        ON CONFLICT (name, key, stripe_name) DO UPDATE SET value = excluded.value
        WHERE excluded.value > counters.value";
    let mut tx = database.transaction().await?;
    tx.execute_rows(sql, rows).await?;
    tx.commit().await
}

/// Locks the pools one at a time in sorted order, so that no two writers wait for each other.
pub async fn lock_pools(
    conn: &mut Conn,
    names: &BTreeSet<String>,
) -> Result<BTreeMap<String, Stock>> {
    let mut pools = BTreeMap::new();
    for name in names {
        let sql = "SELECT remaining FROM pools WHERE name = $1 {lock}";
        let row = conn.optional(sql, args![name]).await?;
        let (remaining,) = row.ok_or_else(|| Error::Damaged(format!("no pool {name}")))?;
        pools.insert(name.clone(), Stock { remaining, lapsed: BTreeSet::new() });
    }
    Ok(pools)
}

pub async fn find_lapsed(
    conn: &mut Conn,
    pools: &mut BTreeMap<String, Stock>,
    now_ms: i64,
) -> Result<()> {
    for (name, stock) in pools {
        let sql = "SELECT player FROM pool_holds WHERE pool = $1 AND expires_at_ms <= $2";
        for (player,) in conn.fetch::<(String,)>(sql, args![name, now_ms]).await? {
            stock.lapsed.insert(player_id(&player)?);
        }
    }
    Ok(())
}

pub async fn write_pools(conn: &mut Conn, effects: &Effects) -> Result<()> {
    for (name, change) in &effects.pools {
        let sql =
            "UPDATE pools SET remaining = remaining + $2, erased = erased + $3 WHERE name = $1";
        conn.execute(sql, args![name, change.remaining, change.erased]).await?;
    }
    let mut held = Vec::new();
    for write in &effects.writes {
        if let Some(holds) = &write.stock_holds {
            conn.execute("DELETE FROM pool_holds WHERE player = $1", args![&write.player]).await?;
            held.extend(holds.iter().map(|hold| (&write.player, hold)));
        }
    }
    let rows = Rows::of(held)
        .column("player", |(player, _)| player)
        .column("hold", |(_, hold)| hold.hold)
        .column("pool", |(_, hold)| &hold.pool)
        .column("amount", |(_, hold)| hold.amount)
        .column("expires_at_ms", |(_, hold)| hold.expires_at_ms)
        .build();
    let sql = "INSERT INTO pool_holds (player, hold, pool, amount, expires_at_ms)
        SELECT * FROM {rows}";
    conn.execute_rows(sql, rows).await.map(drop)
}

/// The stock at `now_ms`, with what holds that have timed out are about to return.
pub async fn pool_remaining(database: &Database, name: &str, now_ms: i64) -> Result<i64> {
    let sql = "SELECT remaining + (
            SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM pool_holds
            WHERE pool = $1 AND expires_at_ms <= $2
        ) FROM pools WHERE name = $1";
    let (remaining,) = database.reader().await?.one(sql, args![name, now_ms]).await?;
    Ok(remaining)
}

/// An amount that belongs to no one player.
#[derive(Clone, Copy, Debug)]
pub enum Total<'a> {
    Pool { name: &'a str },
    Counter { name: &'a str, key: &'a str },
}

impl Total<'_> {
    /// An adjustment's id is unique within this.
    fn scope(self) -> String {
        match self {
            Self::Pool { name } => format!("pool:{name}"),
            Self::Counter { name, .. } => format!("counter:{name}"),
        }
    }
}

pub struct LockedTotal {
    pub value: i64,
    /// For a pool this includes the stock that is out. For a counter it is the value.
    pub supplied: i64,
}

/// What is kept under an adjustment's id, to answer a repeat with.
pub struct StoredAdjustment {
    pub fingerprint: i64,
    /// The new total, or why it stayed as it was.
    pub outcome: Result<i64, Refusal>,
}

/// Keeps every other adjustment of this total waiting until the transaction ends.
pub async fn lock_total(tx: &mut Transaction, total: Total<'_>) -> Result<LockedTotal> {
    match total {
        Total::Pool { name } => {
            let sql = "SELECT remaining, supplied FROM pools WHERE name = $1 {lock}";
            let (value, supplied) = tx.one(sql, args![name]).await?;
            Ok(LockedTotal { value, supplied })
        }
        Total::Counter { name, key } => {
            // Adjustments have a stripe of their own, which may not exist yet. An upsert that
            // changes nothing locks it either way. Counts go on in the other stripes, and only
            // ever add.
            let sql = "INSERT INTO counters (name, key, stripe_name, value)
                VALUES ($1, $2, 'adjusted', 0)
                ON CONFLICT (name, key, stripe_name) DO UPDATE SET value = counters.value";
            tx.execute(sql, args![name, key]).await?;
            let stripes = stripes(tx, name, key).await?;
            let value = stripes.into_values().fold(0, i64::saturating_add);
            Ok(LockedTotal { value, supplied: value })
        }
    }
}

/// The total must be locked.
pub async fn add_to_total(tx: &mut Transaction, total: Total<'_>, add: i64) -> Result<()> {
    match total {
        Total::Pool { name } => {
            let sql = "UPDATE pools SET remaining = remaining + $2, supplied = supplied + $2
                WHERE name = $1";
            tx.execute(sql, args![name, add]).await
        }
        Total::Counter { name, key } => {
            let sql = "UPDATE counters SET value = value + $3
                WHERE name = $1 AND key = $2 AND stripe_name = 'adjusted'";
            tx.execute(sql, args![name, key, add]).await
        }
    }
}

pub async fn adjustment(
    tx: &mut Transaction,
    total: Total<'_>,
    id: Uuid,
) -> Result<Option<StoredAdjustment>> {
    let scope = total.scope();
    let sql = "SELECT fingerprint, answer FROM shared_ids WHERE scope = $1 AND id = $2";
    let row: Option<(i64, String)> = tx.optional(sql, args![&scope, id]).await?;
    let Some((fingerprint, answer)) = row else { return Ok(None) };
    Ok(Some(StoredAdjustment { fingerprint, outcome: from_json(&answer, &scope)? }))
}

pub async fn add_adjustment(
    tx: &mut Transaction,
    total: Total<'_>,
    id: Uuid,
    StoredAdjustment { fingerprint, outcome }: &StoredAdjustment,
) -> Result<()> {
    let sql = "INSERT INTO shared_ids (scope, id, fingerprint, answer) VALUES ($1, $2, $3, $4)";
    tx.execute(sql, args![total.scope(), id, *fingerprint, to_json(outcome)]).await
}
