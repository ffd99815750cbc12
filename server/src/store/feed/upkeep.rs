//! Giving commits their positions in the feed, and removing the oldest positions.

use super::END;
use crate::store::{
    Database, Result,
    conn::{Transaction, args},
};

/// How many commits one transaction of the relay moves.
const RELAYED_AT_ONCE: i64 = 1000;
/// About how many positions one transaction of `prune` removes.
const TRIMMED_AT_ONCE: i64 = 20_000;

impl Database {
    /// Gives positions to all that was committed before this call, and returns the last position.
    pub async fn relay_feed(&self) -> Result<i64> {
        let is_waiting = if self.is_sqlite() { "0" } else { "EXISTS (SELECT FROM feed_outbox)" };
        let sql = format!("SELECT {END}, {is_waiting}");
        let (mut end, mut is_waiting) = self.reader().await?.one(&sql, []).await?;
        while is_waiting {
            (end, is_waiting) = self.relay_some().await?;
        }
        Ok(end)
    }

    /// A commit loads its players after their last one has ended. So it has the higher batch number
    /// of the two, and a snapshot that shows it shows the other too. Taking the lowest batches of one
    /// snapshot therefore keeps each player's order.
    async fn relay_some(&self) -> Result<(i64, bool)> {
        let (mut tx, _) = self.lock_feed().await?;
        let sql = format!(
            "WITH moved AS (DELETE FROM feed_outbox
                WHERE batch IN (SELECT batch FROM feed_outbox ORDER BY batch LIMIT $1) RETURNING *)
            INSERT INTO feed
            SELECT {END} + SUM(receipts) OVER (ORDER BY batch), oldest_ms, runs FROM moved
            RETURNING last_position"
        );
        let moved: Vec<(i64,)> = tx.fetch(&sql, args![RELAYED_AT_ONCE]).await?;
        let (end,) = tx.one(&format!("SELECT {END}"), []).await?;
        tx.commit().await?;
        Ok((end, moved.len() as i64 == RELAYED_AT_ONCE))
    }

    /// Takes one step towards a feed that starts after every receipt which arrived before an
    /// instant. Says whether there was one to take.
    pub async fn trim_feed(&self, before_ms: i64) -> Result<bool> {
        let (mut tx, trimmed) = self.lock_feed().await?;
        let sql = "SELECT last_position FROM feed WHERE oldest_ms < $1
            ORDER BY oldest_ms DESC, last_position DESC LIMIT 1";
        let Some((old,)) = tx.optional::<(i64,)>(sql, args![before_ms]).await? else {
            return tx.rollback().await.map(|()| false);
        };
        let sql = "UPDATE feed_start
            SET trimmed = (SELECT MIN(last_position) FROM feed WHERE last_position >= $1)
            RETURNING trimmed";
        let (last,): (i64,) = tx.one(sql, args![old.min(trimmed + TRIMMED_AT_ONCE)]).await?;
        tx.execute("DELETE FROM feed WHERE last_position <= $1", args![last]).await?;
        tx.commit().await.map(|()| true)
    }

    /// Also gives the last position that was trimmed.
    async fn lock_feed(&self) -> Result<(Transaction, i64)> {
        let mut tx = self.transaction().await?;
        let (trimmed,) = tx.one("SELECT trimmed FROM feed_start {lock}", []).await?;
        Ok((tx, trimmed))
    }
}
