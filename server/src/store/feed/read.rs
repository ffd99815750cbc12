//! Reading the feed's entries, and the receipts that they stand for.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, FeedStore, Listed, Listing, Run};
use crate::store::{
    Database, Result,
    conn::{Rows, args},
    player_id,
    receipts::{ReceiptRow, decode_whole},
};

/// The rows that have the positions from `start` to `start + $2`. The row without runs has
/// `trimmed`, which must come from the same snapshot.
const ROWS: &str = "WITH s AS (SELECT trimmed, COALESCE($1, trimmed) AS start FROM feed_start)
    SELECT trimmed, CAST(NULL AS TEXT) FROM s
    UNION ALL SELECT last_position, runs FROM feed
    WHERE last_position >= (SELECT start FROM s) AND last_position <= COALESCE(
        (SELECT MIN(last_position) FROM feed WHERE last_position >= (SELECT start + $2 FROM s)),
        (SELECT start + $2 FROM s))";

impl FeedStore for Database {
    async fn entries(&self, after: Option<i64>, count: usize) -> Result<Listing> {
        let rows: Vec<(i64, Option<String>)> =
            self.batch_reader().await?.fetch(ROWS, args![after, count as i64]).await?;
        let trimmed = rows.iter().find(|(_, runs)| runs.is_none()).map_or(0, |(last, _)| *last);
        let start = after.unwrap_or(trimmed);
        let mut entries = Vec::new();
        for (last_position, runs) in &rows {
            let runs = runs.iter().flat_map(|runs| runs.split(' ')).map(Run::parse);
            let runs = runs.collect::<Result<Vec<_>>>()?;
            let first = last_position + 1 - runs.iter().map(|run| run.receipts()).sum::<i64>();
            let seqs = |run: Run| (run.first_seq..=run.last_seq).map(move |seq| (run.alias, seq));
            let listed = runs.into_iter().flat_map(seqs).zip(first..);
            entries.extend(listed.map(|((alias, seq), position)| Entry { position, alias, seq }));
        }
        entries.retain(|entry| (start..=start + count as i64).contains(&entry.position));
        entries.sort_by_key(|entry| entry.position);
        Ok(Listing { trimmed, entries })
    }

    async fn look_up(&self, entries: &[Entry]) -> Result<Vec<Listed>> {
        let mut conn = self.batch_reader().await?;
        // Two queries, since on Citus the aliases and the receipts are on different machines.
        let aliases: BTreeSet<_> = entries.iter().map(|entry| entry.alias).collect();
        let sql = "WITH k AS (SELECT * FROM {rows})
            SELECT a.alias, a.player FROM k CROSS JOIN feed_aliases a WHERE a.alias = k.alias";
        let aliases = Rows::of(aliases).column("alias", |alias| alias).build();
        let players: BTreeMap<i64, String> =
            conn.fetch_rows(sql, aliases).await?.into_iter().collect();

        let sql = "WITH k AS (SELECT * FROM {rows})
            SELECT r.player, r.id, r.seq, r.at_ms, r.content_fingerprint, r.changes, r.body
            FROM k CROSS JOIN receipts r WHERE r.player = k.player AND r.seq = k.seq";
        let key = |entry: &Entry| Some((players.get(&entry.alias)?, entry.seq));
        let keys = Rows::of(entries.iter().filter_map(key))
            .column("player", |(player, _)| player)
            .column("seq", |(_, seq)| seq)
            .build();
        let rows: Vec<ReceiptRow> = conn.fetch_rows(sql, keys).await?;
        drop(conn);
        let mut rows: BTreeMap<_, _> =
            rows.into_iter().map(|row| ((row.player.clone(), row.seq), row)).collect();

        let mut listed = Vec::new();
        for entry in entries {
            let Some((player, seq)) = key(entry) else {
                listed.push(Listed::Withdrawn);
                continue;
            };
            let Some(row) = rows.remove(&(player.clone(), Some(seq))) else {
                // Citus shows a commit on its coordinator a moment before it does on a worker.
                let checkpoint = self.player(&player_id(player)?).await?.1.checkpoint;
                listed.extend(checkpoint.filter(|sums| sums.seq >= seq).map(|_| Listed::Pruned));
                break;
            };
            listed.push(Listed::Receipt(decode_whole(row)?.into()));
        }
        Ok(listed)
    }
}
