//! The ledger's own row, with its identity, its secrets and its clock, and the log of who did what.

use uuid::Uuid;

use super::{
    conn::Conn,
    pool::Database,
    row::named_row,
    scrub::{Scrubbed, note_scrubbed},
    values::args,
};
use crate::{clock::Wait, error::Result, format::FORMAT, secret::random_secret};

named_row! {
    pub struct Settings {
        pub id: Uuid,
        pub id_secret: Uuid,
        pub token_secret: String,
        pub admin_key_hash: Option<String>,
    }
}

pub async fn initialise(database: &Database) -> Result<()> {
    // Checked first, so that a command which only reads does not wait for SQLite's writer.
    if database.reader().await?.optional::<(i64,)>("SELECT one FROM ledger", []).await?.is_some() {
        return Ok(());
    }
    let sql =
        "INSERT INTO ledger (one, id, id_secret, token_secret, current_economy, oldest_format)
        VALUES (1, $1, $2, $3, 0, $4) ON CONFLICT DO NOTHING";
    let values = args![Uuid::new_v4(), Uuid::new_v4(), random_secret(), FORMAT];
    let mut conn = database.writer().await?;
    conn.execute(sql, values).await?;
    note_scrubbed(&mut conn, Scrubbed::WHOLLY).await
}

pub async fn read_settings(database: &Database) -> Result<Settings> {
    let sql = "SELECT id, id_secret, token_secret, admin_key_hash FROM ledger";
    database.reader().await?.one(sql, []).await
}

/// Tells programs that start later whether this one is waiting out a jump of the clock.
pub async fn share_wait_for_clock(database: &Database) -> Result<()> {
    let mut tx = database.transaction().await?;
    tx.execute("DELETE FROM clock_jump", []).await?;
    if let Some(Wait { ahead_ms, until_ms }) = database.clock.wait() {
        let sql = "INSERT INTO clock_jump (one, ahead_ms, until_ms) VALUES (1, $1, $2)
            ON CONFLICT DO NOTHING";
        tx.execute(sql, args![ahead_ms, until_ms]).await?;
    }
    tx.commit().await
}

/// Takes the first reading of the clock, with the jump that a server is waiting out.
pub async fn join_wait_for_clock(database: &Database) -> Result<()> {
    let sql = "SELECT {now}, (SELECT ahead_ms FROM clock_jump), (SELECT until_ms FROM clock_jump)";
    let (shown_ms, ahead_ms, until_ms) = database.reader().await?.one(sql, []).await?;
    let wait = Option::zip(ahead_ms, until_ms);
    let wait = wait.map(|(ahead_ms, until_ms)| Wait { ahead_ms, until_ms });
    if let Some(jump) = database.clock.start(shown_ms, wait) {
        tracing::error!("the database's clock {jump}");
    }
    Ok(())
}

/// Whether this hash was kept, which only the first one is.
pub async fn offer_admin_key(database: &Database, hash: &str) -> Result<bool> {
    let sql = "UPDATE ledger SET admin_key_hash = $1 WHERE admin_key_hash IS NULL RETURNING one";
    Ok(database.writer().await?.optional::<(i64,)>(sql, args![hash]).await?.is_some())
}

/// Freezes game time, unless the ledger has begun: it does so with its first economy.
pub async fn offer_dev_clock(database: &Database, at_ms: i64) -> Result<()> {
    let sql = "UPDATE ledger SET dev_clock_ms = $1 WHERE current_economy = 0";
    database.writer().await?.execute(sql, args![at_ms]).await
}

/// The new game time, or `None` if it is not frozen or would pass `latest_ms`.
pub async fn advance_dev_clock(
    database: &Database,
    by_ms: i64,
    latest_ms: i64,
) -> Result<Option<i64>> {
    let sql = "UPDATE ledger SET dev_clock_ms = dev_clock_ms + $1
        WHERE dev_clock_ms + $1 <= $2 RETURNING dev_clock_ms";
    let row = database.writer().await?.optional(sql, args![by_ms, latest_ms]).await?;
    Ok(row.map(|(now_ms,)| now_ms))
}

/// Called in the transaction that makes the change, so that neither exists without the other.
pub async fn write_log(
    conn: &mut Conn,
    actor: &str,
    event: &str,
    subject: &str,
    note: Option<String>,
) -> Result<()> {
    let at_ms = conn.now().await?.game_ms();
    let sql = "INSERT INTO log (id, at_ms, actor, event, subject, note)
        VALUES ($1, $2, $3, $4, $5, $6)";
    conn.execute(sql, args![Uuid::now_v7(), at_ms, actor, event, subject, note]).await
}
