//! One connection to either database, so that a query is written once.
//!
//! A query may hold these placeholders:
//! - `{now}`: the database's clock in Unix milliseconds;
//! - `{lock}`: `FOR UPDATE`, which SQLite's single writer does not need;
//! - `{rows}`: a table `t` of the [`Rows`] passed with it.

mod args;
mod rows;

use std::time::Duration;

use futures_util::{TryStreamExt, stream::BoxStream};
use sqlx::{
    AssertSqlSafe, Either, Executor, FromRow, Postgres, Sqlite,
    pool::PoolConnection,
    postgres::{PgQueryResult, PgRow},
    sqlite::{SqliteQueryResult, SqliteRow},
};

pub(super) use self::{
    args::{Arg, Value, args},
    rows::Rows,
};
use super::{Error, Result};

/// There is no TCP keepalive, so without a deadline a stalled link would hang a call for good.
pub(super) const DEADLINE: Duration = Duration::from_secs(5);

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

    pub(super) async fn fetch<T: Row>(
        &mut self,
        sql: &str,
        args: impl Into<Vec<Arg>>,
    ) -> Result<Vec<T>> {
        Ok(self.run(sql, args.into()).await?.0)
    }

    pub(super) async fn fetch_rows<T: Row>(&mut self, sql: &str, rows: Rows) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for (sql, args) in rows.statements(sql, self.is_postgres()) {
            found.extend(self.fetch(&sql, args).await?);
        }
        Ok(found)
    }

    /// Says how many rows it changed.
    pub(super) async fn execute_rows(&mut self, sql: &str, rows: Rows) -> Result<u64> {
        let mut changed = 0;
        for (sql, args) in rows.statements(sql, self.is_postgres()) {
            changed += self.run::<()>(&sql, args).await?.1;
        }
        Ok(changed)
    }

    /// `sql` is always text from this module: values travel as arguments.
    async fn run<T: Row>(&mut self, sql: &str, args: Vec<Arg>) -> Result<(Vec<T>, u64)> {
        let call = async {
            match self.link.as_mut().expect("the link is taken only on drop") {
                Link::Postgres(conn) => {
                    let now = "floor(date_part('epoch', clock_timestamp()) * 1000)::bigint";
                    let sql = sql.replace("{now}", now).replace("{lock}", "FOR UPDATE");
                    let query = sqlx::query_with(AssertSqlSafe(sql), Arg::for_postgres(args)?);
                    gather(conn.fetch_many(query), PgQueryResult::rows_affected).await
                }
                Link::Sqlite(conn) => {
                    let now = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";
                    let sql = sql.replace("{now}", now).replace("{lock}", "");
                    let query = sqlx::query_with(AssertSqlSafe(sql), Arg::for_sqlite(args)?);
                    gather(conn.fetch_many(query), SqliteQueryResult::rows_affected).await
                }
            }
        };
        self.in_call = true;
        let output = tokio::time::timeout(self.deadline, call).await;
        let output =
            output.map_err(|_| Error::Unavailable("it did not answer in time".into()))??;
        self.in_call = false;
        Ok(output)
    }
}

/// A query's rows, and how many it changed.
async fn gather<Done, R: sqlx::Row, T: for<'r> FromRow<'r, R>>(
    mut steps: BoxStream<'_, sqlx::Result<Either<Done, R>>>,
    changed_by: fn(&Done) -> u64,
) -> sqlx::Result<(Vec<T>, u64)> {
    let (mut rows, mut changed) = (Vec::new(), 0);
    while let Some(step) = steps.try_next().await? {
        match step {
            Either::Left(done) => changed += changed_by(&done),
            Either::Right(row) => rows.push(T::from_row(&row)?),
        }
    }
    Ok((rows, changed))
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
