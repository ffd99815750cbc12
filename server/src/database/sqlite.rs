//! Opening a SQLite file.

use std::{fs::File, path::Path, str::FromStr};

use anyhow::{Context, ensure};
use sqlx::{
    ConnectOptions, Connection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use super::{
    conn::{BUSY_TIMEOUT, DEADLINE},
    migrate::{NO_LEDGER, SQLITE, explain, migrator},
    pool::{Access, Database, Pool},
};

/// The ending of the file that [`hold_start_lock`] locks.
pub const LOCK: &str = "lock";

pub async fn open(url: &str, access: Access) -> anyhow::Result<Database> {
    ensure!(
        !url.contains(":memory:") && !url.contains("mode=memory"),
        "a ledger must be durable, so SQLite needs a file: sqlite://statledger.db"
    );
    let mut options = SqliteConnectOptions::from_str(url)
        .context("the database URL is not valid")?
        .synchronous(SqliteSynchronous::Full)
        // Each spend changes a page that nothing else in its commit does. Smaller pages and a
        // longer log (64 MB) between checkpoints write less, and cost no durability.
        .page_size(2048)
        .pragma("wal_autocheckpoint", "32000")
        .pragma("journal_size_limit", "100000000")
        // Otherwise a deleted row stays readable in the file until its place is used again.
        .pragma("secure_delete", "on")
        .row_buffer_size(1024)
        .busy_timeout(BUSY_TIMEOUT)
        .disable_statement_logging();
    let path = options.get_filename().to_owned();
    ensure!(
        access == Access::Create || path.exists(),
        "there is no database at {}: check --database",
        path.display()
    );
    let cannot_open = || format!("cannot open the database {}", path.display());
    if access.migrates() {
        // The file remembers this mode, so setting it would change a backup that is only read.
        options = options.journal_mode(SqliteJournalMode::Wal);
        let _starting = hold_start_lock(&path).with_context(cannot_open)?;
        create_if_missing(&path).with_context(cannot_open)?;
        let mut conn = options.connect().await.with_context(cannot_open)?;
        migrator(SQLITE).run(&mut conn).await.map_err(explain)?;
        conn.close().await?;
    } else {
        let mut conn = options.connect().await.with_context(cannot_open)?;
        let exists = sqlx::query_scalar("SELECT COUNT(*) FROM sqlite_schema WHERE name = 'ledger'");
        let exists: bool = exists.fetch_one(&mut conn).await.with_context(cannot_open)?;
        ensure!(exists, NO_LEDGER);
        conn.close().await?;
    }

    let pool = |size, options| {
        let pool = SqlitePoolOptions::new()
            .max_connections(size)
            .acquire_timeout(3 * DEADLINE)
            .test_before_acquire(false);
        Pool::Sqlite(pool.connect_lazy_with(options))
    };
    // SQLite has one writer. Queueing for it here is fair, whereas its own lock is polled.
    let in_memory = options.clone().pragma("cache_size", "-32000").pragma("temp_store", "memory");
    let writes = pool(1, in_memory);
    Ok(Database::new(writes.clone(), writes, pool(4, options)))
}

/// sqlx takes no lock while it migrates SQLite, so processes that start together take this one.
/// It is a file of its own, since closing any handle to the database would drop SQLite's locks.
pub fn hold_start_lock(database: &Path) -> std::io::Result<File> {
    let lock = File::create(database.with_added_extension(LOCK))?;
    lock.lock().map(|()| lock)
}

/// The database holds the token secret, so only its owner may read it.
fn create_if_missing(database: &Path) -> std::io::Result<()> {
    let mut new = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut new, 0o600);
    match new.write(true).create_new(true).open(database) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
