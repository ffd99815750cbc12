//! An open database and its pools of connections.

mod migrate;
mod postgres;
mod replace;
mod sqlite;

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use anyhow::{bail, ensure};
use sqlx::{PgPool, SqlitePool};
use uuid::Uuid;

pub use self::replace::SqliteFile;
use super::{
    Result,
    conn::{Conn, Link, Transaction, args},
};
use crate::clock::Clock;

#[derive(Clone)]
enum Pool {
    Postgres {
        pool: PgPool,
        /// For a pool that writes: other connections, to ask whether a commit is stalled.
        observer: Option<PgPool>,
    },
    Sqlite(SqlitePool),
}

/// Lanes have connections of their own, so that reads cannot starve them, and so that none of
/// their sockets belongs to the runtime of an HTTP worker, which stops before they do.
#[derive(Clone)]
pub struct Database {
    lanes: Pool,
    writes: Pool,
    reads: Pool,
    /// Read when a tombstone first needs it. It never changes.
    pub(super) id_secret: Arc<OnceLock<Uuid>>,
    pub(super) holdings: super::holdings::RecentHoldings,
    /// Every time that the database tells goes through this.
    pub clock: Arc<Clock>,
}

/// What a database is opened for. A migration may stop the servers of an earlier release, so only
/// a command that writes runs one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Only this makes a ledger, so that elsewhere a mistyped URL does not look like an empty one.
    Create,
    Write,
    /// Takes a schema that is up to date, and changes nothing.
    Read,
    /// Copies the database whole, in any format.
    Copy,
}

impl Access {
    pub fn migrates(self) -> bool {
        matches!(self, Self::Create | Self::Write)
    }
}

const NO_LEDGER: &str = "this database holds no ledger yet: `statledger serve` starts one";

impl Database {
    /// No error repeats the URL, which may hold a password.
    pub async fn open(url: &str, schema: Option<&str>, access: Access) -> anyhow::Result<Self> {
        let database = match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => postgres::open(url, schema, access).await?,
            Some(("sqlite", _)) if schema.is_some() => bail!("--schema is for PostgreSQL only"),
            Some(("sqlite", _)) => sqlite::open(url, access).await?,
            _ => bail!("the database URL must start with sqlite:// or postgres://"),
        };
        if access.migrates() {
            database.initialise().await?;
        }
        if access != Access::Copy {
            ensure!(
                database.is_migrated().await?,
                "this database is from an earlier release, and a command that only reads does not \
                 migrate it: first upgrade with `statledger serve`"
            );
            database.reader().await?.check_format().await?;
            database.join_wait_for_clock().await?;
        }
        Ok(database)
    }

    /// The files on this machine that hold the database at this URL, or that open it.
    pub fn files(url: &str) -> Vec<PathBuf> {
        SqliteFile::at(url).map_or_else(|| postgres::files(url), SqliteFile::with_companions)
    }

    /// Whether every migration that this program knows has run.
    pub async fn is_migrated(&self) -> Result<bool> {
        let sql = "SELECT MAX(version) FROM _sqlx_migrations WHERE description = 'statledger'";
        let (latest,): (i64,) = self.reader().await?.one(sql, []).await?;
        Ok(latest >= postgres::MIGRATIONS.len() as i64)
    }

    /// How many groups are worth committing at once.
    pub fn lanes(&self) -> usize {
        if self.is_sqlite() { 1 } else { 2 }
    }

    /// Half of the connections for reads.
    pub fn connections_for_long_reads(&self) -> usize {
        if self.is_sqlite() { 2 } else { 3 }
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self.reads, Pool::Sqlite(_))
    }

    /// Copies one state of a SQLite database into a file that is empty or does not exist.
    pub async fn copy_to(&self, path: &str) -> Result<()> {
        self.reader().await?.execute("VACUUM INTO $1", args![path]).await
    }

    /// What SQLite finds wrong with its file.
    pub async fn file_faults(&self) -> Result<Vec<String>> {
        let lines = self.reader().await?.fetch("PRAGMA integrity_check(5)", []).await?;
        Ok(lines.into_iter().map(|(line,)| line).filter(|line| line != "ok").collect())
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
        self.reads.acquire(&self.clock).await
    }

    pub(super) async fn writer(&self) -> Result<Conn> {
        self.writes.acquire(&self.clock).await
    }

    /// For a write outside the lanes, which have the format checked by their own statements.
    pub async fn transaction(&self) -> Result<Transaction> {
        let mut tx = Transaction::begin(self.writer().await?).await?;
        tx.check_format().await?;
        Ok(tx)
    }

    pub(super) async fn lane(&self) -> Result<Conn> {
        self.lanes.acquire(&self.clock).await
    }

    /// For a read that joins [`Rows`](super::conn::Rows) to a table. PostgreSQL needs the lanes' settings to
    /// keep that to index lookups, while in SQLite the lanes' connection is the one writer.
    pub(super) async fn batch_reader(&self) -> Result<Conn> {
        if self.is_sqlite() { self.reader().await } else { self.lane().await }
    }
}

impl Pool {
    /// sqlx's futures are boxed, since they have room for making a connection, which takes kilobytes.
    async fn acquire(&self, clock: &Arc<Clock>) -> Result<Conn> {
        let (link, observer) = match self {
            Self::Postgres { pool, observer } => {
                (Link::Postgres(Box::pin(pool.acquire()).await?), observer.clone())
            }
            Self::Sqlite(pool) => (Link::Sqlite(Box::pin(pool.acquire()).await?), None),
        };
        Ok(Conn::new(link, observer, clock.clone()))
    }
}
