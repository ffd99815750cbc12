//! Opens a database and brings its schema up to date.

use std::{fs::File, path::Path, str::FromStr, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use sqlx::{
    ConnectOptions, Connection, PgPool, SqlSafeStr, SqlitePool,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
    postgres::{PgConnectOptions, PgPoolOptions},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use super::{
    Result,
    conn::{Conn, DEADLINE, Link, args},
};

/// Forward only. A released migration is never edited: its checksum is in users' databases.
const POSTGRES_MIGRATIONS: &[&str] = &[include_str!("../../migrations/postgres/0001_ledger.sql")];
const SQLITE_MIGRATIONS: &[&str] = &[include_str!("../../migrations/sqlite/0001_ledger.sql")];

/// A server that is cut off must not keep its locks, and no query here is worth compiling.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '5s';
    SET lock_timeout = '5s'; SET jit = off; SET client_min_messages = error";

/// A plan is kept for the life of its connection, and may be made while the tables are still
/// empty. These leave the planner only the index lookups that stay right as the tables grow.
/// Citus cannot make a plan without the arguments.
const POSTGRES_LANE_SETTINGS: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off;
    SET enable_hashjoin = off; SET enable_mergejoin = off;
    SELECT set_config('plan_cache_mode', 'force_generic_plan', false)
        WHERE current_setting('citus.version', true) IS NULL";

/// Also how long a ping may take, so that a pool of connections gone silent is soon replaced.
const PING_AFTER: Duration = Duration::from_millis(500);

#[derive(Clone)]
enum Pool {
    Postgres(PgPool),
    Sqlite(SqlitePool),
}

/// Lanes have connections of their own, so that reads cannot starve them, and so that none of
/// their sockets belongs to the runtime of an HTTP worker, which stops before they do.
#[derive(Clone)]
pub struct Database {
    lanes: Pool,
    writes: Pool,
    reads: Pool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    Create,
    /// So that a mistyped URL does not look like an empty ledger.
    Fail,
}

impl Database {
    /// No error repeats the URL, which may hold a password.
    pub async fn open(url: &str, if_missing: IfMissing) -> anyhow::Result<Self> {
        let database = match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Self::postgres(url, if_missing).await?,
            Some(("sqlite", _)) => Self::sqlite(url, if_missing).await?,
            _ => bail!("the database URL must start with sqlite:// or postgres://"),
        };
        database.initialise().await?;
        Ok(database)
    }

    async fn postgres(url: &str, if_missing: IfMissing) -> anyhow::Result<Self> {
        let options = PgConnectOptions::from_str(url).context("the database URL is not valid")?;
        let options = options.application_name("statledger").disable_statement_logging();
        let place = format!("PostgreSQL at {}:{}", options.get_host(), options.get_port());
        let conn = tokio::time::timeout(2 * DEADLINE, options.connect()).await;
        let conn = conn.with_context(|| format!("{place} does not answer"))?;
        let mut conn = conn.map_err(|error| anyhow!("cannot connect to {place}: {error}"))?;
        if if_missing == IfMissing::Fail {
            let exists = sqlx::query_scalar("SELECT to_regclass('ledger') IS NOT NULL");
            let exists: bool = exists.fetch_one(&mut conn).await?;
            ensure!(exists, "this database holds no ledger yet: `statledger serve` starts one");
        }
        migrator(POSTGRES_MIGRATIONS).run(&mut conn).await.map_err(explain)?;
        conn.close().await?;

        let pool = |size, settings: &'static [&'static str]| {
            let pool = PgPoolOptions::new()
                .max_connections(size)
                .acquire_timeout(DEADLINE)
                // A connection that was just used needs no ping.
                .test_before_acquire(false)
                .before_acquire(|conn, meta| {
                    Box::pin(async move {
                        if meta.idle_for > PING_AFTER {
                            let ping = tokio::time::timeout(PING_AFTER, conn.ping()).await;
                            ping.map_err(|_| sqlx::Error::PoolTimedOut)??;
                        }
                        Ok(true)
                    })
                })
                .after_connect(move |conn, _| {
                    Box::pin(async move {
                        for sql in settings {
                            sqlx::Executor::execute(&mut *conn, *sql).await?;
                        }
                        Ok(())
                    })
                });
            Pool::Postgres(pool.connect_lazy_with(options.clone()))
        };
        let reads = pool(8, &[POSTGRES_SETTINGS]);
        let lanes = pool(6, &[POSTGRES_SETTINGS, POSTGRES_LANE_SETTINGS]);
        Ok(Self { lanes, writes: reads.clone(), reads })
    }

    async fn sqlite(url: &str, if_missing: IfMissing) -> anyhow::Result<Self> {
        ensure!(
            !url.contains(":memory:") && !url.contains("mode=memory"),
            "a ledger must be durable, so SQLite needs a file: sqlite://statledger.db"
        );
        let options = SqliteConnectOptions::from_str(url)
            .context("the database URL is not valid")?
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // Each spend changes three pages that lie far apart. Smaller pages and a longer log
            // (64 MB) between checkpoints write less, and cost no durability.
            .page_size(2048)
            .pragma("wal_autocheckpoint", "32000")
            .pragma("journal_size_limit", "100000000")
            .row_buffer_size(1024)
            .busy_timeout(2 * DEADLINE)
            .disable_statement_logging();
        let path = options.get_filename().to_owned();
        ensure!(
            if_missing == IfMissing::Create || path.exists(),
            "there is no database at {}: check --database",
            path.display()
        );
        let cannot_open = || format!("cannot open the database {}", path.display());
        let starting = hold_start_lock(&path).with_context(cannot_open)?;
        let mut conn = options.connect().await.with_context(cannot_open)?;
        migrator(SQLITE_MIGRATIONS).run(&mut conn).await.map_err(explain)?;
        conn.close().await?;
        drop(starting);

        let pool = |size, options| {
            let pool = SqlitePoolOptions::new()
                .max_connections(size)
                .acquire_timeout(3 * DEADLINE)
                .test_before_acquire(false);
            Pool::Sqlite(pool.connect_lazy_with(options))
        };
        // SQLite has one writer. Queueing for it here is fair, whereas its own lock is polled.
        let in_memory =
            options.clone().pragma("cache_size", "-32000").pragma("temp_store", "memory");
        let writes = pool(1, in_memory);
        Ok(Self { lanes: writes.clone(), writes, reads: pool(4, options) })
    }

    /// How many groups are worth committing at once.
    pub fn lanes(&self) -> usize {
        if self.is_sqlite() { 1 } else { 2 }
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self.reads, Pool::Sqlite(_))
    }

    /// PostgreSQL's settings that let it acknowledge a commit before that is on disk.
    pub async fn durability_switched_off(&self) -> Result<Vec<String>> {
        if self.is_sqlite() {
            return Ok(Vec::new());
        }
        let sql = "SELECT name FROM pg_settings
            WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off'";
        let names: Vec<(String,)> = self.reader().await?.fetch(sql, []).await?;
        Ok(names.into_iter().map(|(name,)| name).collect())
    }

    /// Copies one state of a SQLite database into a file that is empty or does not exist.
    pub async fn copy_to(&self, path: &str) -> Result<()> {
        self.reader().await?.execute("VACUUM INTO $1", args![path]).await
    }

    /// Lets SQLite move its write-ahead log into the database file.
    pub async fn close(&self) {
        for pool in [&self.reads, &self.writes] {
            if let Pool::Sqlite(pool) = pool {
                pool.close().await;
            }
        }
    }

    pub(super) async fn reader(&self) -> Result<Conn> {
        self.reads.acquire().await
    }

    pub(super) async fn writer(&self) -> Result<Conn> {
        self.writes.acquire().await
    }

    pub(super) async fn transaction(&self) -> Result<Conn> {
        let mut conn = self.writer().await?;
        conn.begin().await?;
        Ok(conn)
    }

    pub(super) async fn lane(&self) -> Result<Conn> {
        self.lanes.acquire().await
    }
}

impl Pool {
    async fn acquire(&self) -> Result<Conn> {
        Ok(Conn::new(match self {
            Self::Postgres(pool) => Link::Postgres(pool.acquire().await?),
            Self::Sqlite(pool) => Link::Sqlite(pool.acquire().await?),
        }))
    }
}

fn migrator(scripts: &[&'static str]) -> Migrator {
    let migration = |(sql, version): (&&'static str, i64)| {
        Migration::new(
            version,
            "statledger".into(),
            MigrationType::Simple,
            sql.into_sql_str(),
            false,
        )
    };
    Migrator::with_migrations(scripts.iter().zip(1..).map(migration).collect())
}

fn explain(error: MigrateError) -> anyhow::Error {
    match error {
        MigrateError::VersionMissing(version) => {
            anyhow!("this database is from a newer release (schema {version}): upgrade statledger")
        }
        error => anyhow!("cannot migrate the database: {error}"),
    }
}

/// sqlx takes no lock while it migrates SQLite, so processes that start together take this one.
/// It is a file of its own, since closing any handle to the database would drop SQLite's locks.
fn hold_start_lock(database: &Path) -> std::io::Result<File> {
    let lock = File::create(database.with_added_extension("lock"))?;
    lock.lock()?;
    // The database holds the token secret, so only its owner may read it.
    let mut new = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut new, 0o600);
    match new.write(true).create_new(true).open(database) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(lock),
    }
}
