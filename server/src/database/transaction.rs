//! Guards that own a transaction, so that none can be left open on a connection of the pool.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use super::conn::Conn;
use crate::error::Result;

/// A snapshot's queries read the whole ledger, and may take far longer than a command's.
const SNAPSHOT_DEADLINE: Duration = Duration::from_secs(600);

/// An open transaction. Dropping it closes the connection, and the database then rolls back.
/// [`Self::rollback`] does the same and keeps the connection.
pub struct Transaction(Option<Conn>);

impl Transaction {
    /// Starts a transaction that will write.
    pub async fn begin(conn: Conn) -> Result<Self> {
        // A later step up from reading to writing would fail at once in SQLite, without waiting.
        let sql = if conn.is_postgres() { "BEGIN" } else { "BEGIN IMMEDIATE" };
        Self::start(conn, sql).await
    }

    /// Starts a transaction that sees one state of the database for as long as it takes.
    pub async fn begin_snapshot(conn: Conn) -> Result<Self> {
        if !conn.is_postgres() {
            return Self::start(conn, "BEGIN").await;
        }
        let mut tx = Self::start(conn, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
        tx.execute("SET LOCAL idle_in_transaction_session_timeout = 0", []).await?;
        tx.execute("SET LOCAL statement_timeout = 0", []).await?;
        tx.deadline = SNAPSHOT_DEADLINE;
        Ok(tx)
    }

    pub async fn commit(self) -> Result<()> {
        self.end("COMMIT").await
    }

    pub async fn rollback(self) -> Result<()> {
        self.end("ROLLBACK").await
    }

    async fn start(conn: Conn, sql: &'static str) -> Result<Self> {
        let mut tx = Self(Some(conn));
        tx.execute(sql, []).await?;
        Ok(tx)
    }

    async fn end(mut self, sql: &'static str) -> Result<()> {
        self.execute(sql, []).await?;
        // Only a transaction that is known to have ended gives its connection back to the pool.
        self.0 = None;
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(conn) = &mut self.0 {
            conn.close();
        }
    }
}

impl Deref for Transaction {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        self.0.as_ref().expect("the connection is taken only when the transaction ends")
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Conn {
        self.0.as_mut().expect("the connection is taken only when the transaction ends")
    }
}

/// A connection for work that mostly writes with one statement. PostgreSQL makes that statement a
/// transaction by itself, which saves the round trips of `BEGIN` and `COMMIT`.
pub enum MaybeTransaction {
    Autocommit(Conn),
    Open(Transaction),
}

impl MaybeTransaction {
    /// SQLite always gets a transaction: it has no round trips to save, and it may need several
    /// statements where PostgreSQL takes one.
    pub async fn new(conn: Conn, several_statements: bool) -> Result<Self> {
        let needed = several_statements || !conn.is_postgres();
        Self::Autocommit(conn).begin_if(needed).await
    }

    /// Starts a transaction if one is needed and none is open.
    pub async fn begin_if(self, needed: bool) -> Result<Self> {
        match self {
            Self::Autocommit(conn) if needed => Transaction::begin(conn).await.map(Self::Open),
            unchanged => Ok(unchanged),
        }
    }

    pub fn conn(&mut self) -> &mut Conn {
        match self {
            Self::Autocommit(conn) => conn,
            Self::Open(tx) => tx,
        }
    }

    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Autocommit(_) => Ok(()),
            Self::Open(tx) => tx.commit().await,
        }
    }

    /// Undoes only what was written since a transaction began.
    pub async fn rollback(self) -> Result<()> {
        match self {
            Self::Autocommit(_) => Ok(()),
            Self::Open(tx) => tx.rollback().await,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::database::{Access, Connections, open};

    #[tokio::test]
    async fn a_dropped_transaction_writes_nothing_and_leaves_none_open() {
        let folder = tempfile::tempdir().unwrap();
        let url = format!("sqlite://{}", folder.path().join("dropped.db").display());
        let database = open(&url, None, Connections::DEFAULT, Access::Create).await.unwrap();
        let mut dropped = database.transaction().await.unwrap();
        dropped.execute("UPDATE ledger SET flag_source = 'dropped'", []).await.unwrap();
        drop(dropped);
        // SQLite has one connection for writing, so this would find the other transaction on it.
        database.transaction().await.unwrap().commit().await.unwrap();
        let mut conn = database.reader().await.unwrap();
        let (source,): (Option<String>,) =
            conn.one("SELECT flag_source FROM ledger", []).await.unwrap();
        assert_eq!(source, None);
    }
}
