//! Folding old receipts into a checkpoint.

use statledger_shared::{PlayerId, Receipt, decide::expire};

use super::{
    Database, Error, Result,
    conn::{Rows, args},
    from_json, player_id,
    receipts::decode_whole,
    to_json,
};
use crate::audit::Checkpoint;

/// Bounds how long a player's commands wait for the lock.
pub const PRUNED_AT_ONCE: usize = 1000;

impl Database {
    /// The next players in the order of their ids, each with whether they have a receipt from
    /// before `before_ms`.
    pub async fn players_to_prune(
        &self,
        after: &str,
        before_ms: i64,
    ) -> Result<Vec<(PlayerId, bool)>> {
        let sql = "SELECT player, (
                SELECT at_ms FROM receipts r WHERE r.player = p.player AND seq IS NOT NULL
                ORDER BY seq LIMIT 1
            ) FROM players p WHERE player > $1 ORDER BY player LIMIT 500";
        let rows: Vec<(String, Option<i64>)> =
            self.reader().await?.fetch(sql, args![after]).await?;
        let old = |oldest_ms: Option<i64>| oldest_ms.is_some_and(|at_ms| at_ms < before_ms);
        rows.iter().map(|(player, oldest_ms)| Ok((player_id(player)?, old(*oldest_ms)))).collect()
    }

    /// Prunes some of a player's receipts from before `before_ms` in one transaction, and says
    /// how many. A repeat's snapshot has either the receipt or what makes its id expired.
    pub async fn prune(&self, player: &PlayerId, before_ms: i64) -> Result<usize> {
        let mut conn = self.transaction().await?;
        let sql = "SELECT horizon_ms, checkpoint FROM players WHERE player = $1 {lock}";
        let (mut horizon_ms, checkpoint): (i64, Option<String>) =
            conn.one(sql, args![player]).await?;
        let checkpoint = checkpoint.map(|json| from_json(&json, player.as_str())).transpose()?;
        let mut checkpoint: Checkpoint = checkpoint.unwrap_or_default();

        let rows =
            conn.receipts_after(player.as_str(), checkpoint.seq, PRUNED_AT_ONCE as i64).await?;
        let mut old: Vec<Receipt> = rows.into_iter().map(decode_whole).collect::<Result<_>>()?;
        old.truncate(old.partition_point(|receipt| receipt.at_ms < before_ms));
        if old.is_empty() {
            conn.rollback().await?;
            return Ok(0);
        }
        let mut remembered = Vec::new();
        for receipt in &old {
            // Folding a damaged history would destroy the evidence.
            if let Some(fault) = checkpoint.fold(receipt).pop() {
                return Err(Error::Damaged(format!("{:?}: {fault}", player.as_str())));
            }
            if !expire(receipt.id, before_ms, &mut horizon_ms) {
                remembered.push(receipt.id);
            }
        }

        let sql = "DELETE FROM receipts WHERE player = $1 AND seq <= $2";
        conn.execute(sql, args![player, checkpoint.seq]).await?;
        let bare = Rows::of(remembered).column("player", |_| player).column("id", |id| id).build();
        conn.execute_rows("INSERT INTO receipts (player, id) SELECT * FROM {rows}", bare).await?;
        let sql = "UPDATE players SET horizon_ms = $2, checkpoint = $3 WHERE player = $1";
        conn.execute(sql, args![player, horizon_ms, to_json(&checkpoint)]).await?;
        conn.commit().await?;
        Ok(old.len())
    }
}
