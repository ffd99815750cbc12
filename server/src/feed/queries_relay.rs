//! The relay, which empties the outbox: it gives committed receipts their positions in the feed, and
//! adds up their figures.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::queries::{END, aliases_in};
use crate::{
    database::{Database, args},
    error::Result,
    figures::{
        queries::{lock_relay, store},
        row::AddedUp,
    },
};

/// How many commits one transaction moves.
const RELAYED_AT_ONCE: i64 = 1000;

#[derive(Default)]
pub struct Relay {
    /// The outbox has no row left of an earlier transaction than this.
    first_transaction: AtomicI64,
}

/// The outbox's rows from the transaction `$1` on. A database that has fewer transactions than
/// that was restored, and is searched from the start.
const WAITING: &str = "FROM feed_outbox WHERE transaction_id >=
    CASE WHEN $1 <= txid_snapshot_xmax(txid_current_snapshot()) THEN $1 ELSE 0 END";

impl Relay {
    /// Lists all that was committed before this call, and returns the last position.
    pub async fn run(&self, database: &Database) -> Result<i64> {
        let mut conn = database.reader().await?;
        // With the order, the planner takes the index however few rows it expects.
        let (mut end, waiting): (_, Option<bool>) = if database.is_sqlite() {
            conn.one(&format!("SELECT {END}, (SELECT true FROM feed_outbox LIMIT 1)"), []).await?
        } else {
            let sql =
                format!("SELECT {END}, (SELECT true {WAITING} ORDER BY transaction_id LIMIT 1)");
            conn.one(&sql, args![self.first_transaction.load(Relaxed)]).await?
        };
        drop(conn);
        let mut is_waiting = waiting.is_some();
        while is_waiting {
            (end, is_waiting) = if database.is_sqlite() {
                (end, add_some(database).await?)
            } else {
                self.move_some(database).await?
            };
        }
        Ok(end)
    }

    /// A commit loads its players after their last one has ended. So it has the higher batch number
    /// of the two, and a snapshot that shows it shows the other too. Taking the lowest batches of one
    /// snapshot therefore keeps each player's order.
    async fn move_some(&self, database: &Database) -> Result<(i64, bool)> {
        let (mut tx, _) = lock_relay(database).await?;
        let sql = format!(
            "WITH moved AS (DELETE FROM feed_outbox
                WHERE ctid = ANY (ARRAY(SELECT ctid {WAITING} ORDER BY batch LIMIT $2)) RETURNING *),
            listed AS (INSERT INTO feed
                SELECT {END} + SUM(receipts) OVER (ORDER BY batch), oldest_ms, runs FROM moved
                RETURNING last_position)
            SELECT batch, runs, figures, CAST(NULL AS BIGINT), CAST(NULL AS BIGINT) FROM moved
            UNION ALL SELECT NULL, NULL, NULL, COALESCE(MAX(last_position), {END}),
                txid_snapshot_xmin(txid_current_snapshot()) FROM listed
            ORDER BY 1"
);
        let values = args![self.first_transaction.load(Relaxed), RELAYED_AT_ONCE];
        let mut rows: Vec<Moved> = tx.fetch(&sql, values).await?;
        // The row without a batch sorts last.
        let (.., end, oldest_running) = rows.pop().unwrap_or_default();
        let (end, oldest_running, moved) =
            (end.unwrap_or(0), oldest_running.unwrap_or(0), rows.len() as i64);
        let mut figures = AddedUp::default();
        for (_, runs, json, ..) in rows {
            json.into_iter().for_each(|json| figures.add(&json, runs.as_deref().map(aliases_in)));
        }
        store(&mut tx, figures).await?;
        tx.commit().await?;
        if moved < RELAYED_AT_ONCE {
            // Every transaction before that one had ended, so the snapshot showed all their rows.
            self.first_transaction.store(oldest_running, Relaxed);
        }
        Ok((end, moved == RELAYED_AT_ONCE))
    }
}

/// A commit's batch, runs and figures, or else the feed's end and the oldest transaction that runs.
type Moved = (Option<i64>, Option<String>, Option<String>, Option<i64>, Option<i64>);

/// For SQLite, whose outbox has only figures. Says whether more may be waiting.
async fn add_some(database: &Database) -> Result<bool> {
    let (mut tx, _) = lock_relay(database).await?;
    let sql = "SELECT batch, figures FROM feed_outbox ORDER BY batch LIMIT $1";
    let rows: Vec<(i64, String)> = tx.fetch(sql, args![RELAYED_AT_ONCE]).await?;
    let mut figures = AddedUp::default();
    rows.iter().for_each(|(_, json)| figures.add(json, None));
    store(&mut tx, figures).await?;
    tx.execute(
        "DELETE FROM feed_outbox WHERE batch <= $1",
        args![rows.last().map(|(batch, _)| *batch)],
    )
    .await?;
    tx.commit().await.map(|()| rows.len() as i64 == RELAYED_AT_ONCE)
}
