//! An open database, with its schema up to date, and its pools of connections.

mod migrate;
mod postgres;
mod sqlite;

use anyhow::bail;
use sqlx::{PgPool, SqlitePool};

use super::{
    Result,
    conn::{Conn, Link, args},
};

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
            Some(("postgres" | "postgresql", _)) => postgres::open(url, if_missing).await?,
            Some(("sqlite", _)) => sqlite::open(url, if_missing).await?,
            _ => bail!("the database URL must start with sqlite:// or postgres://"),
        };
        database.initialise().await?;
        Ok(database)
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
