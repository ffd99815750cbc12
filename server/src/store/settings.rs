//! The ledger's own row: its identity, its secrets and its clock.

use uuid::Uuid;

use super::{
    Database, Result,
    conn::{Conn, args},
    scrub::Scrubbed,
};
use crate::{
    clock::{DbNow, Wait},
    format::FORMAT,
    secret::random_secret,
};

pub struct Settings {
    pub id: Uuid,
    pub id_secret: Uuid,
    pub token_secret: String,
    pub admin_key_hash: Option<String>,
}

impl Conn {
    pub async fn now(&mut self) -> Result<DbNow> {
        let sql = "SELECT {now}, dev_clock_ms, current_economy FROM ledger";
        let (shown_ms, dev_clock_ms, economy) = self.one(sql, []).await?;
        Ok(DbNow { real_ms: self.time_from(shown_ms), dev_clock_ms, economy })
    }
}

impl Database {
    pub(super) async fn initialise(&self) -> Result<()> {
        // Checked first, so that a command which only reads does not wait for SQLite's writer.
        if self.reader().await?.optional::<(i64,)>("SELECT one FROM ledger", []).await?.is_some() {
            return Ok(());
        }
        let sql =
            "INSERT INTO ledger (one, id, id_secret, token_secret, current_economy, oldest_format)
            VALUES (1, $1, $2, $3, 0, $4) ON CONFLICT DO NOTHING";
        let values = args![Uuid::new_v4(), Uuid::new_v4(), random_secret(), FORMAT];
        let mut conn = self.writer().await?;
        conn.execute(sql, values).await?;
        conn.note_scrubbed(Scrubbed::WHOLLY).await
    }

    pub async fn settings(&self) -> Result<Settings> {
        let sql = "SELECT id, id_secret, token_secret, admin_key_hash FROM ledger";
        let (id, id_secret, token_secret, admin_key_hash) =
            self.reader().await?.one(sql, []).await?;
        Ok(Settings { id, id_secret, token_secret, admin_key_hash })
    }

    pub async fn now(&self) -> Result<DbNow> {
        self.reader().await?.now().await
    }

    /// Tells programs that start later whether this one is waiting out a jump of the clock.
    pub async fn share_wait_for_clock(&self) -> Result<()> {
        let mut tx = self.transaction().await?;
        tx.execute("DELETE FROM clock_jump", []).await?;
        if let Some(Wait { ahead_ms, until_ms }) = self.clock.wait() {
            let sql = "INSERT INTO clock_jump (one, ahead_ms, until_ms) VALUES (1, $1, $2)
                ON CONFLICT DO NOTHING";
            tx.execute(sql, args![ahead_ms, until_ms]).await?;
        }
        tx.commit().await
    }

    /// Takes the first reading of the clock, with the jump that a server is waiting out.
    pub(super) async fn join_wait_for_clock(&self) -> Result<()> {
        let sql =
            "SELECT {now}, (SELECT ahead_ms FROM clock_jump), (SELECT until_ms FROM clock_jump)";
        let (shown_ms, ahead_ms, until_ms) = self.reader().await?.one(sql, []).await?;
        let wait = Option::zip(ahead_ms, until_ms);
        let wait = wait.map(|(ahead_ms, until_ms)| Wait { ahead_ms, until_ms });
        if let Some(jump) = self.clock.start(shown_ms, wait) {
            tracing::error!("the database's clock {jump}");
        }
        Ok(())
    }

    /// Fails unless the database takes a commit from this program. It changes nothing.
    pub async fn try_a_commit(&self) -> Result<()> {
        self.reader().await?.check_format().await?;
        if self.is_sqlite() { Ok(()) } else { self.writer().await?.try_a_commit().await }
    }

    /// Whether this hash was kept, which only the first one is.
    pub async fn offer_admin_key(&self, hash: &str) -> Result<bool> {
        let sql =
            "UPDATE ledger SET admin_key_hash = $1 WHERE admin_key_hash IS NULL RETURNING one";
        Ok(self.writer().await?.optional::<(i64,)>(sql, args![hash]).await?.is_some())
    }

    /// Freezes game time, unless the ledger has begun: it does so with its first economy.
    pub async fn offer_dev_clock(&self, at_ms: i64) -> Result<()> {
        let sql = "UPDATE ledger SET dev_clock_ms = $1 WHERE current_economy = 0";
        self.writer().await?.execute(sql, args![at_ms]).await
    }

    /// The new game time, or `None` if it is not frozen or would pass `latest_ms`.
    pub async fn advance_dev_clock(&self, by_ms: i64, latest_ms: i64) -> Result<Option<i64>> {
        let sql = "UPDATE ledger SET dev_clock_ms = dev_clock_ms + $1
            WHERE dev_clock_ms + $1 <= $2 RETURNING dev_clock_ms";
        let row = self.writer().await?.optional(sql, args![by_ms, latest_ms]).await?;
        Ok(row.map(|(now_ms,)| now_ms))
    }
}
