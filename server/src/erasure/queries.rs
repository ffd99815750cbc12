//! Removing what an erased player leaves.

use uuid::Uuid;

use crate::{
    database::{Database, Scrubbed, args, note_scrubbed},
    error::Result,
    figures::queries::{lock_relay, scores},
    records::{
        receipt_lists::remove_some_receipts,
        taken_names::{bury, forget_name},
    },
};

pub async fn unfinished_erasure(database: &Database) -> Result<Option<String>> {
    let sql = "SELECT player FROM erasures ORDER BY player LIMIT 1";
    Ok(database.reader().await?.optional(sql, []).await?.map(|(player,)| player))
}

/// The relay lists no player whose alias is gone, so after this lock no score of theirs comes back.
pub async fn leave_boards(database: &Database, player: &str) -> Result<()> {
    let (mut tx, _) = lock_relay(database).await?;
    let sql = "SELECT feed_alias FROM players WHERE player = $1 AND feed_alias IS NOT NULL AND state IS NULL";
    if let Some((alias,)) = tx.optional(sql, args![player]).await? {
        scores::remove(&mut tx, alias).await?;
    }
    tx.commit().await
}

/// Removes up to so many receipts of an erased player, and with the last of them every row that
/// has the id. Says whether that finished the erasure, or gives `None` if it was finished before.
pub async fn go_on_erasing(
    database: &Database,
    player: &str,
    receipts: usize,
) -> Result<Option<bool>> {
    let mut tx = database.transaction().await?;
    // The lock makes servers take turns at one player.
    let sql = "SELECT log_id FROM erasures WHERE player = $1 {lock}";
    let Some((log_id,)) = tx.optional::<(Option<Uuid>,)>(sql, args![player]).await? else {
        return tx.rollback().await.map(|()| None);
    };
    if !remove_some_receipts(&mut tx, player, receipts).await? {
        return tx.commit().await.map(|()| Some(false));
    }
    forget_name(&mut tx, player).await?;
    let sql = "DELETE FROM players WHERE player = $1 RETURNING version";
    let (version,) = tx.optional(sql, args![player]).await?.unwrap_or((0,));
    // An erasure by format 1 has no tombstone yet, and has the id in the log.
    if let Some(log_id) = log_id {
        let hash = bury(database, &mut tx, player, version).await?;
        let sql = "UPDATE log SET subject = $2 WHERE id = $1";
        tx.execute(sql, args![log_id, hash.to_string()]).await?;
    }
    tx.execute("DELETE FROM erasures WHERE player = $1", args![player]).await?;
    note_scrubbed(&mut tx, Scrubbed::NOT).await?;
    tx.commit().await.map(|()| Some(true))
}
