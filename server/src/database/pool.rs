//! An open database and its pools of connections.

use std::sync::{Arc, OnceLock};

use sqlx::{PgPool, SqlitePool};
use uuid::Uuid;

use super::{
    conn::{Conn, Pooled},
    transaction::Transaction,
    values::args,
};
use crate::{
    clock::{Clock, DbNow},
    error::Result,
};

#[derive(Clone)]
pub(super) enum Pool {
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
    id_secret: Arc<OnceLock<Uuid>>,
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

/// The most connections that one program holds to PostgreSQL, and what each is for.
#[derive(Clone, Copy)]
pub struct Connections(pub u32);

impl Connections {
    pub const DEFAULT: Self = Self(14);
    /// One for the lanes, one for other writes, and two for reads, so that a long one leaves room.
    pub const FEWEST: u32 = 4;
    pub const MOST: u32 = 100;

    pub(super) fn for_writes(self) -> u32 {
        (self.0 / 7).max(1)
    }

    pub(super) fn for_lanes(self) -> u32 {
        (self.0 - self.for_writes()) / 2
    }

    pub(super) fn for_reads(self) -> u32 {
        self.0 - self.for_writes() - self.for_lanes()
    }
}

impl Database {
    pub(super) fn new(lanes: Pool, writes: Pool, reads: Pool) -> Self {
        Self { lanes, writes, reads, id_secret: Arc::default(), clock: Arc::default() }
    }

    pub async fn now(&self) -> Result<DbNow> {
        self.reader().await?.now().await
    }

    /// Fails unless the database takes a commit from this program. It changes nothing.
    pub async fn try_a_commit(&self) -> Result<()> {
        self.reader().await?.check_format().await?;
        if self.is_sqlite() { Ok(()) } else { self.writer().await?.try_a_commit().await }
    }

    pub async fn id_secret(&self, conn: &mut Conn) -> Result<&Uuid> {
        if let Some(secret) = self.id_secret.get() {
            return Ok(secret);
        }
        let (secret,) = conn.one("SELECT id_secret FROM ledger", []).await?;
        Ok(self.id_secret.get_or_init(|| secret))
    }

    /// How many groups are worth committing at once.
    pub fn lanes(&self) -> usize {
        if self.is_sqlite() { 1 } else { 2 }
    }

    /// Half of the connections for reads.
    pub fn connections_for_long_reads(&self) -> usize {
        let for_reads = match &self.reads {
            Pool::Postgres { pool, .. } => pool.options().get_max_connections(),
            Pool::Sqlite(pool) => pool.options().get_max_connections(),
        };
        for_reads as usize / 2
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

    pub async fn reader(&self) -> Result<Conn> {
        self.reads.acquire(&self.clock).await
    }

    pub async fn writer(&self) -> Result<Conn> {
        self.writes.acquire(&self.clock).await
    }

    /// For a write outside the lanes, which have the format checked by their own statements.
    pub async fn transaction(&self) -> Result<Transaction> {
        let mut tx = Transaction::begin(self.writer().await?).await?;
        tx.check_format().await?;
        Ok(tx)
    }

    pub async fn lane(&self) -> Result<Conn> {
        self.lanes.acquire(&self.clock).await
    }

    /// For a read that joins `Rows` to a table. PostgreSQL needs the lanes' settings to
    /// keep that to index lookups, while in SQLite the lanes' connection is the one writer.
    pub async fn batch_reader(&self) -> Result<Conn> {
        if self.is_sqlite() { self.reader().await } else { self.lane().await }
    }
}

impl Pool {
    /// sqlx's futures are boxed, since they have room for making a connection, which takes kilobytes.
    async fn acquire(&self, clock: &Arc<Clock>) -> Result<Conn> {
        let (pooled, observer) = match self {
            Self::Postgres { pool, observer } => {
                (Pooled::Postgres(Box::pin(pool.acquire()).await?), observer.clone())
            }
            Self::Sqlite(pool) => (Pooled::Sqlite(Box::pin(pool.acquire()).await?), None),
        };
        Ok(Conn::new(pooled, observer, clock.clone()))
    }
}
