//! Counters, each the sum of its stripes.

use std::collections::BTreeMap;

use statledger_shared::MAX_AMOUNT;
use uuid::Uuid;

use super::{
    Database, Error, Result, Writer,
    conn::{Conn, MaybeTransaction, Rows, args},
};
use crate::format::FORMAT;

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

/// Increments combined by counter and key, in the order in which their rows are locked.
#[derive(Default)]
pub struct CounterSums<'a>(BTreeMap<(&'a str, &'a str), i64>);

impl<'a> CounterSums<'a> {
    pub fn add(&mut self, counter: &'a str, key: &'a str, delta: i64) {
        let sum = self.0.entry((counter, key)).or_default();
        *sum = (*sum + delta).min(MAX_AMOUNT);
    }
}

impl Conn {
    /// A stripe stops at the largest amount instead of overflowing. A count has no load before it,
    /// so this statement checks the format.
    pub(super) async fn add_counts(&mut self, sums: CounterSums<'_>, stripe: &str) -> Result<()> {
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
        if self.execute_rows(&sql, rows).await? < sums.0.len() as u64 {
            self.check_format().await?;
            return Err(Error::Conflict);
        }
        Ok(())
    }

    pub(super) async fn stripes(&mut self, name: &str, key: &str) -> Result<BTreeMap<String, i64>> {
        let sql = "SELECT stripe_name, value FROM counters WHERE name = $1 AND key = $2";
        Ok(self.fetch(sql, args![name, key]).await?.into_iter().collect())
    }
}

/// Counts that commit together with their ids.
pub struct CountBatch<'a> {
    open: MaybeTransaction,
    stripe: &'a str,
}

impl Writer {
    /// Stores the ids that are free. Returns the others, each as it was stored.
    pub async fn begin_counts(&self, ids: CountIds) -> Result<(CountBatch<'_>, CountIds)> {
        let rows = |ids: &CountIds| {
            Rows::of(ids)
                .column("scope", |((counter, _), _)| format!("{COUNT_SCOPE}{counter}"))
                .column("id", |((_, id), _)| *id)
                .column("fingerprint", |(_, record)| record.fingerprint)
                .column("counted_ms", |(_, record)| record.counted_ms)
                .build()
        };
        let key = |scope: String, id: Uuid| (scope[COUNT_SCOPE.len()..].to_owned(), id);
        let mut open = MaybeTransaction::new(self.database.lane().await?, !ids.is_empty()).await?;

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
        for (scope, id, fingerprint, counted_ms) in
            open.conn().fetch_rows(sql, rows(&taken)).await?
        {
            taken.insert(key(scope, id), CountRecord { fingerprint, counted_ms });
        }
        Ok((CountBatch { open, stripe: &self.stripe }, taken))
    }
}

impl CountBatch<'_> {
    pub async fn commit(mut self, sums: CounterSums<'_>) -> Result<()> {
        // Without a sum, every count was a repeat.
        if sums.0.is_empty() {
            self.open.conn().await_standby().await?;
        }
        self.open.conn().add_counts(sums, self.stripe).await?;
        self.open.commit().await
    }
}

impl Database {
    pub async fn counter_stripes(&self, name: &str, key: &str) -> Result<BTreeMap<String, i64>> {
        self.reader().await?.stripes(name, key).await
    }

    /// Stores running totals by key and epoch. A total only ever raises its stripe, so one that is
    /// stored twice, or late, adds nothing.
    pub async fn flush_counter(
        &self,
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
        let mut tx = self.transaction().await?;
        tx.execute_rows(sql, rows).await?;
        tx.commit().await
    }
}
