//! Removing what SQLite's files still have of deleted rows.
//!
//! `secure_delete` overwrites a row where it lies. That leaves the earlier images of its page in the
//! write-ahead log, and now and then a copy in the unused part of a page from which the row had been
//! moved. Only rewriting the whole file removes those copies.

use super::{
    conn::{BUSY_TIMEOUT, Conn},
    pool::Database,
};
use crate::error::Result;

/// Every write waits while the log waits for its readers, so a long reader is not waited for.
const READERS_AWAITED_MS: i64 = 50;

/// What is known to hold nothing of an erased player. It is kept as the file's `user_version`, so it
/// outlasts a crash, and a file that was written without `secure_delete` starts with neither.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scrubbed {
    pages: bool,
    log: bool,
}

impl Scrubbed {
    pub const NOT: Self = Self { pages: false, log: false };
    pub const WHOLLY: Self = Self { pages: true, log: true };
}

pub async fn note_scrubbed(conn: &mut Conn, Scrubbed { pages, log }: Scrubbed) -> Result<()> {
    if conn.is_postgres() {
        return Ok(());
    }
    let bits = i64::from(pages) | i64::from(log) << 1;
    conn.execute(&format!("PRAGMA user_version = {bits}"), []).await
}

/// Does what is due and can be done now. Writes wait while the file is rewritten, which is
/// therefore left for later if it has more than `most_bytes`.
pub async fn scrub(database: &Database, most_bytes: i64) -> Result<()> {
    if !database.is_sqlite() {
        return Ok(());
    }
    // This is the only connection that writes, so no erasure of this server comes in between.
    let mut conn = database.writer().await?;
    let sql = "SELECT user_version, page_count * page_size
        FROM pragma_user_version, pragma_page_count, pragma_page_size";
    let (bits, bytes): (i64, i64) = conn.one(sql, []).await?;
    let found = Scrubbed { pages: bits & 1 != 0, log: bits & 2 != 0 };
    let mut scrubbed = found;
    if !scrubbed.pages && bytes <= most_bytes {
        tracing::info!(bytes, "rewriting the database's file, to remove what was deleted");
        // Each of these calls puts its setting back itself, since its caller may be dropped.
        conn.execute("PRAGMA temp_store = file; VACUUM; PRAGMA temp_store = memory", []).await?;
        scrubbed = Scrubbed { pages: true, log: false };
    }
    if !scrubbed.log {
        let sql = format!(
            "PRAGMA busy_timeout = {READERS_AWAITED_MS}; PRAGMA wal_checkpoint(TRUNCATE);
            PRAGMA busy_timeout = {}",
            BUSY_TIMEOUT.as_millis()
        );
        // Each pragma gives a row, and the checkpoint's starts with whether it was blocked.
        scrubbed.log = matches!(conn.fetch::<(i64,)>(&sql, []).await?[..], [_, (0,), _]);
    }
    if scrubbed != found {
        note_scrubbed(&mut conn, scrubbed).await?;
    }
    Ok(())
}
