//! Who did what, for the changes that leave no receipt.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Database, Result,
    conn::{Conn, args},
};

#[derive(Serialize, ToSchema)]
pub struct LogEntry {
    pub id: Uuid,
    pub at_ms: i64,
    pub actor: String,
    /// `economy_published`, `key_created`, `key_revoked`, `player_erased`, `pool_adjusted` or
    /// `counter_adjusted`.
    pub event: String,
    /// The version, key, pool or counter, or a keyed hash of the erased player's id.
    pub subject: String,
    pub note: Option<String>,
}

impl Conn {
    /// Called in the transaction that makes the change, so that neither exists without the other.
    pub async fn log(
        &mut self,
        actor: &str,
        event: &str,
        subject: &str,
        note: Option<String>,
    ) -> Result<()> {
        let at_ms = self.now().await?.game_ms();
        let sql = "INSERT INTO log (id, at_ms, actor, event, subject, note)
            VALUES ($1, $2, $3, $4, $5, $6)";
        self.execute(sql, args![Uuid::now_v7(), at_ms, actor, event, subject, note]).await
    }
}

impl Database {
    /// Newest first.
    pub async fn log_entries(&self, before: Option<Uuid>, limit: i64) -> Result<Vec<LogEntry>> {
        let sql = "SELECT id, at_ms, actor, event, subject, note FROM log
            WHERE id < $1 ORDER BY id DESC LIMIT $2";
        let before = before.unwrap_or(Uuid::max());
        let rows = self.reader().await?.fetch(sql, args![before, limit]).await?;
        let entry = |(id, at_ms, actor, event, subject, note)| LogEntry {
            id,
            at_ms,
            actor,
            event,
            subject,
            note,
        };
        Ok(rows.into_iter().map(entry).collect())
    }
}
