//! One connection to either database, so that a query is written once.
//!
//! A query may hold these placeholders:
//! - `{now}`: the database's clock in Unix milliseconds;
//! - `{lock}`: `FOR UPDATE`, which SQLite's single writer does not need;
//! - `{rows}`: a table `t` of the [`Rows`] passed with it.

mod args;

use std::time::Duration;

use sqlx::{
    AssertSqlSafe, FromRow, Postgres, Sqlite, pool::PoolConnection, postgres::PgRow,
    sqlite::SqliteRow,
};

use self::args::Column;
pub(super) use self::args::{Arg, Rows, Value, args};
use super::{Error, Result};

/// There is no TCP keepalive, so without a deadline a stalled link would hang a call for good.
pub(super) const DEADLINE: Duration = Duration::from_secs(5);

/// SQLite takes rows as parameters. Chunks whose sizes are powers of two need few statements.
const SQLITE_CHUNK_ROWS: usize = 128;

pub(super) enum Link {
    Postgres(PoolConnection<Postgres>),
    Sqlite(PoolConnection<Sqlite>),
}

pub struct Conn {
    link: Option<Link>,
    deadline: Duration,
    in_call: bool,
    in_transaction: bool,
}

pub(super) trait Row:
    for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send + Unpin
{
}
impl<T: for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send + Unpin> Row for T {}

impl Conn {
    pub(super) fn new(link: Link) -> Self {
        // SQLite has no link that could stall, and its own timeout for a busy file.
        let deadline = if matches!(link, Link::Sqlite(_)) { Duration::MAX } else { DEADLINE };
        Self { link: Some(link), deadline, in_call: false, in_transaction: false }
    }

    pub(super) fn is_postgres(&self) -> bool {
        matches!(self.link, Some(Link::Postgres(_)))
    }

    /// Starts a transaction that will write, unless one is open.
    pub(super) async fn begin(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.in_transaction, true) {
            return Ok(());
        }
        // A later step up from reading to writing would fail at once in SQLite, without waiting.
        self.execute(if self.is_postgres() { "BEGIN" } else { "BEGIN IMMEDIATE" }, []).await
    }

    /// Starts a transaction that sees one state of the database for as long as it takes.
    pub(super) async fn begin_snapshot(&mut self) -> Result<()> {
        self.in_transaction = true;
        if !self.is_postgres() {
            return self.execute("BEGIN", []).await;
        }
        self.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", []).await?;
        self.execute("SET LOCAL idle_in_transaction_session_timeout = 0", []).await?;
        self.deadline = Duration::from_secs(600);
        Ok(())
    }

    pub(super) async fn commit(&mut self) -> Result<()> {
        self.end("COMMIT").await
    }

    pub(super) async fn rollback(&mut self) -> Result<()> {
        self.end("ROLLBACK").await
    }

    async fn end(&mut self, sql: &'static str) -> Result<()> {
        if self.in_transaction {
            self.execute(sql, []).await?;
            self.in_transaction = false;
        }
        Ok(())
    }

    pub(super) async fn execute(&mut self, sql: &str, args: impl Into<Vec<Arg>>) -> Result<()> {
        self.fetch::<()>(sql, args).await.map(drop)
    }

    pub(super) async fn optional<T: Row>(
        &mut self,
        sql: &str,
        args: impl Into<Vec<Arg>>,
    ) -> Result<Option<T>> {
        Ok(self.fetch(sql, args).await?.pop())
    }

    pub(super) async fn one<T: Row>(&mut self, sql: &str, args: impl Into<Vec<Arg>>) -> Result<T> {
        let missing = || Error::Damaged(format!("no row for: {sql}"));
        self.optional(sql, args).await?.ok_or_else(missing)
    }

    /// `sql` is always text from this module: values travel as arguments.
    pub(super) async fn fetch<T: Row>(
        &mut self,
        sql: &str,
        args: impl Into<Vec<Arg>>,
    ) -> Result<Vec<T>> {
        let args = args.into();
        let call = async {
            match self.link.as_mut().expect("the link is taken only on drop") {
                Link::Postgres(conn) => {
                    let now = "floor(date_part('epoch', clock_timestamp()) * 1000)::bigint";
                    let sql = sql.replace("{now}", now).replace("{lock}", "FOR UPDATE");
                    let args = Arg::for_postgres(args)?;
                    sqlx::query_as_with(AssertSqlSafe(sql), args).fetch_all(&mut **conn).await
                }
                Link::Sqlite(conn) => {
                    let now = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";
                    let sql = sql.replace("{now}", now).replace("{lock}", "");
                    let args = Arg::for_sqlite(args)?;
                    sqlx::query_as_with(AssertSqlSafe(sql), args).fetch_all(&mut **conn).await
                }
            }
        };
        self.in_call = true;
        let rows = tokio::time::timeout(self.deadline, call).await;
        let rows = rows.map_err(|_| Error::Unavailable("it did not answer in time".into()))??;
        self.in_call = false;
        Ok(rows)
    }

    /// Runs a query on a table of values. SQLite may take several statements for it.
    pub(super) async fn fetch_rows<T: Row>(&mut self, sql: &str, rows: Rows) -> Result<Vec<T>> {
        if rows.len == 0 {
            return Ok(Vec::new());
        }
        if self.is_postgres() {
            return self.fetch(&sql.replace("{rows}", &rows.unnest(1)), rows.into_args()).await;
        }
        let names = rows.names.iter().zip(1..).map(|(name, n)| format!("column{n} AS {name}"));
        let names = names.collect::<Vec<_>>().join(", ");
        let row = format!("({})", vec!["?"; rows.names.len()].join(","));
        let mut columns: Vec<_> = rows.columns.into_iter().map(Column::into_args).collect();
        let (mut left, mut found) = (rows.len, Vec::new());
        while left > 0 {
            let count = SQLITE_CHUNK_ROWS.min(1 << left.ilog2());
            let values = vec![row.as_str(); count].join(",");
            let table = format!("(SELECT {names} FROM (VALUES {values})) AS t");
            let mut args = Vec::with_capacity(count * columns.len());
            for _ in 0..count {
                args.extend(columns.iter_mut().filter_map(Iterator::next));
            }
            found.extend(self.fetch(&sql.replace("{rows}", &table), args).await?);
            left -= count;
        }
        Ok(found)
    }

    pub(super) async fn execute_rows(&mut self, sql: &str, rows: Rows) -> Result<()> {
        self.fetch_rows::<()>(sql, rows).await.map(drop)
    }
}

impl Drop for Conn {
    /// A dropped call cancels nothing on the server. Closing the connection ends its transaction,
    /// and keeps a link in an unknown state out of the pool.
    fn drop(&mut self) {
        match self.link.take().filter(|_| self.in_call || self.in_transaction) {
            Some(Link::Postgres(conn)) => drop(conn.detach()),
            Some(Link::Sqlite(conn)) => drop(conn.detach()),
            None => {}
        }
    }
}
