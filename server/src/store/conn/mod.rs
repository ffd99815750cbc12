//! One connection to either database, so that a query is written once.
//!
//! A query may hold these placeholders:
//! - `{now}`: the database's clock in Unix milliseconds, which is for [`Conn::time_from`] to judge;
//! - `{lock}`: `FOR UPDATE`, which SQLite's single writer does not need;
//! - `{rows}`: a table `t` of the [`Rows`] passed with it.

mod args;
mod rows;
mod stall;
mod standby;
mod transaction;

use std::{sync::Arc, time::Duration};

use futures_util::{TryStreamExt, stream::BoxStream};
use sqlx::{
    AssertSqlSafe, Either, Executor, FromRow, PgPool, Postgres, Sqlite,
    pool::PoolConnection,
    postgres::{PgQueryResult, PgRow},
    sqlite::{SqliteQueryResult, SqliteRow},
};

pub use self::transaction::{MaybeTransaction, Transaction};
pub(super) use self::{
    args::{Arg, Value, args},
    rows::Rows,
};
use super::{Error, Result};
use crate::clock::{Clock, Moment};

/// There is no TCP keepalive, so without a deadline a stalled link would hang a call for good.
pub(super) const DEADLINE: Duration = Duration::from_secs(5);
/// How long SQLite waits for a file that another program has locked.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) enum Link {
    Postgres(PoolConnection<Postgres>),
    Sqlite(PoolConnection<Sqlite>),
}

pub struct Conn {
    link: Option<Link>,
    deadline: Duration,
    /// A query was sent and has not ended well, so the state of the link is unknown.
    in_call: bool,
    /// For a connection that writes to PostgreSQL. See [`stall`].
    observer: Option<PgPool>,
    clock: Arc<Clock>,
    /// No answer on this connection is from before then.
    acquired: Moment,
}

pub(super) trait Row:
    for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send + Unpin
{
}
impl<T: for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send + Unpin> Row for T {}

/// Declares a struct that is read from a row whose columns are in the order of its fields.
macro_rules! named_row {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)* }
    ) => {
        $(#[$attribute])*
        $visibility struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl<'r, R: sqlx::Row> sqlx::FromRow<'r, R> for $name
        where
            ($($type,)*): sqlx::FromRow<'r, R>,
        {
            fn from_row(row: &'r R) -> sqlx::Result<Self> {
                let ($($field,)*) = <($($type,)*)>::from_row(row)?;
                Ok(Self { $($field),* })
            }
        }
    };
}
pub(super) use named_row;

impl Conn {
    pub(super) fn new(link: Link, observer: Option<PgPool>, clock: Arc<Clock>) -> Self {
        // SQLite has no link that could stall, and its own timeout for a busy file.
        let deadline = if matches!(link, Link::Sqlite(_)) { Duration::MAX } else { DEADLINE };
        Self {
            link: Some(link),
            deadline,
            in_call: false,
            observer,
            clock,
            acquired: Moment::now(),
        }
    }

    /// The time to go by, given what `{now}` was in an answer on this connection.
    pub(super) fn time_from(&self, shown_ms: i64) -> i64 {
        let (now_ms, jump) = self.clock.read(shown_ms, self.acquired);
        if let Some(jump) = jump {
            tracing::error!("the database's clock {jump}");
        }
        now_ms
    }

    pub(super) fn is_postgres(&self) -> bool {
        matches!(self.link, Some(Link::Postgres(_)))
    }

    /// Closes the connection instead of returning it to the pool, which ends any transaction on it.
    fn close(&mut self) {
        match self.link.take() {
            Some(Link::Postgres(conn)) => match self.observer.take().filter(|_| self.in_call) {
                Some(observer) => stall::close_when_ended(conn, observer),
                None => drop(conn.detach()),
            },
            Some(Link::Sqlite(conn)) => drop(conn.detach()),
            None => {}
        }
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

    /// The rows of several queries, each with a table of its own. They come from one snapshot: for
    /// PostgreSQL they make one statement, and for SQLite the caller has begun a transaction.
    pub(super) async fn fetch_union<T: Row>(
        &mut self,
        queries: impl IntoIterator<Item = (&str, Rows)>,
    ) -> Result<Vec<T>> {
        let queries: Vec<_> = queries.into_iter().filter(|(_, rows)| !rows.is_empty()).collect();
        if self.is_postgres() {
            let mut args = Vec::new();
            let parts = queries.into_iter().map(|(sql, rows)| rows.fill_in(sql, &mut args));
            let sql = parts.collect::<Vec<_>>().join(" UNION ALL ");
            return self.fetch(&sql, args).await;
        }
        let mut found = Vec::new();
        for (sql, rows) in queries {
            found.extend(self.fetch_rows(sql, rows).await?);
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
            match self.link.as_mut().expect("the link is taken only when it is closed") {
                Link::Postgres(conn) => {
                    let now = "floor(date_part('epoch', clock_timestamp()) * 1000)::bigint";
                    let sql = sql.replace("{now}", now).replace("{lock}", "FOR UPDATE");
                    let query = sqlx::query_with(AssertSqlSafe(sql), Arg::for_postgres(args)?);
                    let rows = gather(conn.fetch_many(query), PgQueryResult::rows_affected);
                    standby::unless_wait_is_cancelled(rows).await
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
        // Boxed, or each future that might make a query would carry the room for one.
        let output = tokio::time::timeout(self.deadline, Box::pin(call)).await;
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
    /// A dropped call cancels nothing on the server, so its link must stay out of the pool.
    fn drop(&mut self) {
        if self.in_call {
            self.close();
        }
    }
}
