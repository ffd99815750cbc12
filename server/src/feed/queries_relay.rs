//! The relay, which empties the outbox: it gives committed receipts their positions in the feed, and
//! adds up their figures.

use std::sync::Mutex;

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

pub struct Relay {
    /// The latest snapshot of PostgreSQL's whose rows have all left the outbox.
    emptied: Mutex<String>,
}

impl Default for Relay {
    fn default() -> Self {
        Self { emptied: Mutex::new(FIRST_SNAPSHOT.into()) }
    }
}

/// No transaction had begun in it.
const FIRST_SNAPSHOT: &str = "1:1:";

/// The outbox's rows that the snapshot `$1` did not show: those of each transaction that was running,
/// and those of all later ones. Any wider search would pass over deleted rows again, which pile up while
/// any transaction is long. A database that has fewer transactions than the snapshot was restored, and
/// is searched from the start. With the order, the planner takes the index however few rows it expects.
const WAITING: &str = "FROM (
        SELECT running, running FROM txid_snapshot_xip(CAST(CAST($1 AS TEXT) AS txid_snapshot)) running
        UNION ALL SELECT CASE WHEN next <= txid_snapshot_xmax(txid_current_snapshot()) THEN next ELSE 0 END,
            9223372036854775807 FROM txid_snapshot_xmax(CAST(CAST($1 AS TEXT) AS txid_snapshot)) next
    ) unseen (first, last), LATERAL (SELECT ctid AS place, batch FROM feed_outbox
        WHERE transaction_id BETWEEN first AND last ORDER BY transaction_id) waiting";

impl Relay {
    /// Lists all that was committed before this call, and returns the last position.
    pub async fn run(&self, database: &Database) -> Result<i64> {
        let mut conn = database.reader().await?;
        let (mut end, waiting): (_, Option<bool>) = if database.is_sqlite() {
            conn.one(&format!("SELECT {END}, (SELECT true FROM feed_outbox LIMIT 1)"), []).await?
        } else {
            let sql = format!("SELECT {END}, (SELECT true {WAITING} LIMIT 1)");
            conn.one(&sql, args![self.emptied()]).await?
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

    fn emptied(&self) -> String {
        self.emptied.lock().unwrap().clone()
    }

    /// A commit loads its players after their last one has ended. So it has the higher batch number
    /// of the two, and a snapshot that shows it shows the other too. Taking the lowest batches of one
    /// snapshot therefore keeps each player's order.
    async fn move_some(&self, database: &Database) -> Result<(i64, bool)> {
        let (mut tx, _) = lock_relay(database).await?;
        let sql = format!(
            "WITH moved AS (DELETE FROM feed_outbox
                WHERE ctid = ANY (ARRAY(SELECT place {WAITING} ORDER BY batch LIMIT $2)) RETURNING *),
            listed AS (INSERT INTO feed
                SELECT {END} + SUM(receipts) OVER (ORDER BY batch), oldest_ms, runs FROM moved
                RETURNING last_position)
            SELECT batch, runs, figures, CAST(NULL AS BIGINT), CAST(NULL AS TEXT) FROM moved
            UNION ALL SELECT NULL, NULL, NULL, COALESCE(MAX(last_position), {END}),
                CAST(txid_current_snapshot() AS TEXT) FROM listed
            ORDER BY 1"
        );
        let values = args![self.emptied(), RELAYED_AT_ONCE];
        let mut rows: Vec<Moved> = tx.fetch(&sql, values).await?;
        // The row without a batch sorts last.
        let (.., end, snapshot) = rows.pop().unwrap_or_default();
        let is_full = rows.len() as i64 == RELAYED_AT_ONCE;
        let mut figures = AddedUp::default();
        for (_, runs, json, ..) in rows {
            json.into_iter().for_each(|json| figures.add(&json, runs.as_deref().map(aliases_in)));
        }
        store(&mut tx, figures).await?;
        tx.commit().await?;
        if let Some(snapshot) = snapshot.filter(|_| !is_full) {
            *self.emptied.lock().unwrap() = snapshot;
        }
        Ok((end.unwrap_or(0), is_full))
    }
}

/// A commit's batch, runs and figures, or else the feed's end and the statement's snapshot.
type Moved = (Option<i64>, Option<String>, Option<String>, Option<i64>, Option<String>);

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
