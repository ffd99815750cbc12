//! Counters, each the sum of its stripes.

use std::collections::{BTreeMap, BTreeSet};

use statledger_shared::MAX_AMOUNT;
use uuid::Uuid;

use super::{
    Database, Result, Writer,
    conn::{Conn, Rows, args},
};

/// One increment of an exact counter.
#[derive(Clone, Debug)]
pub struct Count {
    pub counter: String,
    pub key: String,
    pub delta: i64,
    /// An id and the fingerprint of what it counts.
    pub once: Option<(Uuid, i64)>,
}

/// Increments combined by counter and key, in the order in which their rows are locked.
#[derive(Default)]
pub(super) struct Sums<'a>(BTreeMap<(&'a str, &'a str), i64>);

impl<'a> Sums<'a> {
    pub fn add(&mut self, counter: &'a str, key: &'a str, delta: i64) {
        let sum = self.0.entry((counter, key)).or_default();
        *sum = (*sum + delta).min(MAX_AMOUNT);
    }
}

impl Conn {
    /// A stripe stops at the largest amount instead of overflowing.
    pub(super) async fn add_counts(&mut self, sums: Sums<'_>, stripe: &str) -> Result<()> {
        let rows = Rows::of(&sums.0)
            .column("name", |((name, _), _)| *name)
            .column("key", |((_, key), _)| *key)
            .column("stripe", |_| stripe)
            .column("value", |(_, delta)| *delta)
            .build();
        let sql = format!(
            "INSERT INTO counters (name, key, stripe, value) SELECT * FROM {{rows}} WHERE true
            ON CONFLICT (name, key, stripe) DO UPDATE SET value =
                CASE WHEN counters.value + excluded.value > {MAX_AMOUNT}
                THEN {MAX_AMOUNT} ELSE counters.value + excluded.value END"
        );
        self.execute_rows(&sql, rows).await.map(drop)
    }

    pub(super) async fn stripes(&mut self, name: &str, key: &str) -> Result<BTreeMap<String, i64>> {
        let sql = "SELECT stripe, value FROM counters WHERE name = $1 AND key = $2";
        Ok(self.fetch(sql, args![name, key]).await?.into_iter().collect())
    }
}

impl Writer {
    /// Counts all in one transaction. For each count whose id was taken, and which therefore
    /// added nothing, returns the fingerprint that the id is stored with.
    pub async fn count(&self, counts: &[&Count]) -> Result<Vec<Option<i64>>> {
        let scope = |count: &Count| format!("count:{}", count.counter);
        let mut ids = BTreeMap::new();
        for count in counts {
            if let Some((id, fingerprint)) = count.once {
                ids.entry((scope(count), id)).or_insert(fingerprint);
            }
        }
        let rows = |ids: Vec<(&(String, Uuid), &i64)>| {
            Rows::of(ids)
                .column("scope", |((scope, _), _)| scope)
                .column("id", |((_, id), _)| *id)
                .column("fingerprint", |(_, fingerprint)| *fingerprint)
                .build()
        };

        let mut conn = self.database.lane().await?;
        if !ids.is_empty() || !conn.is_postgres() {
            conn.begin().await?;
        }
        // Inserting first decides between racing duplicates. The loser sees the winner's row only
        // in a new statement.
        let sql = "INSERT INTO shared_ids (scope, id, fingerprint) SELECT * FROM {rows} WHERE true
            ON CONFLICT DO NOTHING RETURNING scope, id";
        let new = conn.fetch_rows(sql, rows(ids.iter().collect())).await?;
        let mut new: BTreeSet<(String, Uuid)> = new.into_iter().collect();
        let sql = "SELECT s.scope, s.id, s.fingerprint FROM {rows} CROSS JOIN shared_ids s
            WHERE s.scope = t.scope AND s.id = t.id";
        let taken = rows(ids.iter().filter(|(id, _)| !new.contains(id)).collect());
        for (scope, id, fingerprint) in conn.fetch_rows(sql, taken).await? {
            ids.insert((scope, id), fingerprint);
        }

        let mut sums = Sums::default();
        let mut stored = Vec::new();
        for count in counts {
            let taken = count.once.map(|(id, _)| (scope(count), id)).filter(|id| !new.remove(id));
            if taken.is_none() {
                sums.add(&count.counter, &count.key, count.delta);
            }
            stored.push(taken.map(|id| ids[&id]));
        }
        conn.add_counts(sums, &self.stripe).await?;
        conn.commit().await?;
        Ok(stored)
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
            .column("stripe", |((_, epoch), _)| epoch)
            .column("value", |(_, total)| MAX_AMOUNT.min(*total))
            .build();
        let sql = "INSERT INTO counters (name, key, stripe, value) SELECT * FROM {rows} WHERE true
            ON CONFLICT (name, key, stripe) DO UPDATE SET value = excluded.value
            WHERE excluded.value > counters.value";
        self.writer().await?.execute_rows(sql, rows).await.map(drop)
    }
}
