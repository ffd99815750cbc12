//! Tombstones, and removing what an erased player leaves.
//!
//! An erasure stores a tombstone, and leaves the player's row without a state. That row goes last,
//! after the receipts. So a player is erased if their row has no state, or if they have no row and a
//! tombstone, and the tombstones are read only for players without a row.

use statledger_shared::decide::Write;
use uuid::Uuid;

use super::{
    Database, Result,
    conn::{Conn, args},
    scrub::Scrubbed,
};

impl Database {
    /// Called in the transaction that has taken the player's state away.
    pub(super) async fn start_erasing(
        &self,
        conn: &mut Conn,
        write: &Write,
        actor: &str,
    ) -> Result<()> {
        let player = &write.player;
        let hash = self.bury(conn, player.as_str(), write.version).await?;
        if let Some(account) = conn.unlink(player).await? {
            self.bury(conn, &account, 0).await?;
        }
        conn.execute("UPDATE players SET checkpoint = NULL WHERE player = $1", args![player])
            .await?;
        conn.execute("INSERT INTO erasures (player) VALUES ($1)", args![player]).await?;
        conn.log(actor, "player_erased", &hash.to_string(), None).await
    }

    pub async fn unfinished_erasure(&self) -> Result<Option<String>> {
        let sql = "SELECT player FROM erasures ORDER BY player LIMIT 1";
        Ok(self.reader().await?.optional(sql, []).await?.map(|(player,)| player))
    }

    /// Removes up to so many receipts of an erased player, and with the last of them every row that
    /// has the id. Says whether that finished the erasure, or gives `None` if it was finished before.
    pub async fn go_on_erasing(&self, player: &str, receipts: i64) -> Result<Option<bool>> {
        let mut tx = self.transaction().await?;
        // The lock makes servers take turns at one player.
        let sql = "SELECT log_id FROM erasures WHERE player = $1 {lock}";
        let Some((log_id,)) = tx.optional::<(Option<Uuid>,)>(sql, args![player]).await? else {
            return tx.rollback().await.map(|()| None);
        };
        let sql = "SELECT id FROM receipts WHERE player = $1 ORDER BY id LIMIT 1 OFFSET $2";
        if let Some((first_kept,)) = tx.optional::<(Uuid,)>(sql, args![player, receipts]).await? {
            let sql = "DELETE FROM receipts WHERE player = $1 AND id < $2";
            tx.execute(sql, args![player, first_kept]).await?;
            return tx.commit().await.map(|()| Some(false));
        }
        tx.execute("DELETE FROM receipts WHERE player = $1", args![player]).await?;
        let sql = "DELETE FROM players WHERE player = $1 RETURNING version";
        let (version,) = tx.optional(sql, args![player]).await?.unwrap_or((0,));
        // An erasure by format 1 has no tombstone yet, and has the id in the log.
        if let Some(log_id) = log_id {
            let hash = self.bury(&mut tx, player, version).await?;
            let sql = "UPDATE log SET subject = $2 WHERE id = $1";
            tx.execute(sql, args![log_id, hash.to_string()]).await?;
        }
        tx.execute("DELETE FROM erasures WHERE player = $1", args![player]).await?;
        tx.note_scrubbed(Scrubbed::NOT).await?;
        tx.commit().await.map(|()| Some(true))
    }

    /// Stores the tombstone, and returns its hash.
    async fn bury(&self, conn: &mut Conn, player: &str, version: i64) -> Result<Uuid> {
        let hash = self.hash_of(conn, player).await?;
        let sql = "INSERT INTO tombstones (hash, version) VALUES ($1, $2)";
        conn.execute(sql, args![hash, version]).await.map(|()| hash)
    }

    /// Keyed, so that the log's readers cannot test a guess at an id against it.
    pub(super) async fn hash_of(&self, conn: &mut Conn, player: &str) -> Result<Uuid> {
        let secret = match self.id_secret.get() {
            Some(secret) => secret,
            None => {
                let (secret,) = conn.one("SELECT id_secret FROM ledger", []).await?;
                self.id_secret.get_or_init(|| secret)
            }
        };
        Ok(Uuid::new_v5(secret, format!("Tombstone\n{player}").as_bytes()))
    }
}
