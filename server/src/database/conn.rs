//! One connection to either database, so that a query is written once.
//!
//! A query may hold these placeholders:
//! - `{now}`: the database's clock in Unix milliseconds, which is for [`Conn::time_from`] to judge;
//! - `{lock}`: `FOR UPDATE`, which SQLite's single writer does not need;
//! - `{rows}`: a table `t` of the [`Rows`] passed with it.

use std::{sync::Arc, time::Duration};

use futures_util::{TryStreamExt, stream::BoxStream};
use sqlx::{
    AssertSqlSafe, Connection, Either, Executor, FromRow, PgPool, Postgres, Sqlite,
    pool::PoolConnection, postgres::PgQueryResult, sqlite::SqliteQueryResult,
};
use tokio::time::{sleep, timeout};

use super::{
    row::Row,
    standby::unless_wait_is_cancelled,
    values::{Arg, Rows},
};
use crate::{
    clock::{Clock, DbNow, Moment},
    error::{Error, Result},
    format::FORMAT,
};

/// There is no TCP keepalive, so without a deadline a stalled link would hang a call for good.
pub const DEADLINE: Duration = Duration::from_secs(5);
/// How long SQLite waits for a file that another program has locked.
pub const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// A commit that writes to the log waits for the standby, and the log arrives there in order. This
/// lock is such a write. It changes no row, and nothing waits for it.
const WRITE_TO_THE_LOG: &str = "SELECT version FROM economies WHERE version = 1";

pub enum Pooled {
    Postgres(PoolConnection<Postgres>),
    Sqlite(PoolConnection<Sqlite>),
}

pub struct Conn {
    pooled: Option<Pooled>,
    pub(super) deadline: Duration,
    /// A query was sent and has not ended well, so the state of the link is unknown.
    in_call: bool,
    /// For a connection that writes to PostgreSQL. See [`close_when_ended`].
    observer: Option<PgPool>,
    clock: Arc<Clock>,
    /// No answer on this connection is from before then.
    acquired: Moment,
}

impl Conn {
    pub fn new(pooled: Pooled, observer: Option<PgPool>, clock: Arc<Clock>) -> Self {
        // SQLite has no link that could stall, and its own timeout for a busy file.
        let deadline = if matches!(pooled, Pooled::Sqlite(_)) { Duration::MAX } else { DEADLINE };
        Self {
            pooled: Some(pooled),
            deadline,
            in_call: false,
            observer,
            clock,
            acquired: Moment::now(),
        }
    }

    /// The time to go by, given what `{now}` was in an answer on this connection.
    pub fn time_from(&self, shown_ms: i64) -> i64 {
        let (now_ms, jump) = self.clock.read(shown_ms, self.acquired);
        if let Some(jump) = jump {
            tracing::error!("the database's clock {jump}");
        }
        now_ms
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self.pooled, Some(Pooled::Postgres(_)))
    }

    pub async fn now(&mut self) -> Result<DbNow> {
        let sql = "SELECT {now}, dev_clock_ms, current_economy FROM ledger";
        let (shown_ms, dev_clock_ms, economy) = self.one(sql, []).await?;
        Ok(DbNow { real_ms: self.time_from(shown_ms), dev_clock_ms, economy })
    }

    pub async fn check_format(&mut self) -> Result<()> {
        let (oldest_format,) = self.one("SELECT oldest_format FROM ledger", []).await?;
        admit(oldest_format)
    }

    /// Once this has committed, the standby has all that was read before it.
    ///
    /// A commit that never reached the standby shows all the same after the primary has restarted,
    /// or its wait was cancelled. An answer that writes nothing, such as a repeat's, needs this.
    pub async fn await_standby(&mut self) -> Result<()> {
        if !self.is_postgres() {
            return Ok(());
        }
        let has_standby = "current_setting('synchronous_standby_names') <> ''";
        self.execute(&format!("{WRITE_TO_THE_LOG} AND {has_standby} FOR KEY SHARE"), []).await
    }

    /// Fails on a database that is read-only, and waits on one whose commits stall.
    pub async fn try_a_commit(&mut self) -> Result<()> {
        self.execute(&format!("{WRITE_TO_THE_LOG} FOR KEY SHARE"), []).await
    }

    /// Closes the connection instead of returning it to the pool, which ends any transaction on it.
    pub(super) fn close(&mut self) {
        match self.pooled.take() {
            Some(Pooled::Postgres(conn)) => match self.observer.take().filter(|_| self.in_call) {
                Some(observer) => close_when_ended(conn, observer),
                None => drop(conn.detach()),
            },
            Some(Pooled::Sqlite(conn)) => drop(conn.detach()),
            None => {}
        }
    }

    pub async fn execute(&mut self, sql: &str, args: impl Into<Vec<Arg>>) -> Result<()> {
        self.fetch::<()>(sql, args).await.map(drop)
    }

    pub async fn optional<T: Row>(
        &mut self,
        sql: &str,
        args: impl Into<Vec<Arg>>,
    ) -> Result<Option<T>> {
        Ok(self.fetch(sql, args).await?.pop())
    }

    pub async fn one<T: Row>(&mut self, sql: &str, args: impl Into<Vec<Arg>>) -> Result<T> {
        let missing = || Error::Damaged(format!("no row for: {sql}"));
        self.optional(sql, args).await?.ok_or_else(missing)
    }

    pub async fn fetch<T: Row>(&mut self, sql: &str, args: impl Into<Vec<Arg>>) -> Result<Vec<T>> {
        Ok(self.run(sql, args.into()).await?.0)
    }

    pub async fn fetch_rows<T: Row>(&mut self, sql: &str, rows: Rows) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for (sql, args) in rows.statements(sql, self.is_postgres()) {
            found.extend(self.fetch(&sql, args).await?);
        }
        Ok(found)
    }

    /// The rows of several queries, each with a table of its own. They come from one snapshot: for
    /// PostgreSQL they make one statement, and for SQLite the caller has begun a transaction.
    ///
    /// `padding` replaces `{padding}` in a query that shares its statement, to make it as wide as the
    /// others. Alone it does without, since each column costs time in every row.
    pub async fn fetch_union<T: Row>(
        &mut self,
        queries: [(&str, Rows); 3],
        padding: &str,
    ) -> Result<Vec<T>> {
        let queries: Vec<_> = queries.into_iter().filter(|(_, rows)| !rows.is_empty()).collect();
        if self.is_postgres() && queries.len() > 1 {
            let mut args = Vec::new();
            let parts = queries.into_iter().map(|(sql, rows)| rows.fill_in(sql, &mut args));
            let sql = parts.collect::<Vec<_>>().join(" UNION ALL ");
            return self.fetch(&sql.replace("{padding}", padding), args).await;
        }
        let mut found = Vec::new();
        for (sql, rows) in queries {
            found.extend(self.fetch_rows(&sql.replace("{padding}", ""), rows).await?);
        }
        Ok(found)
    }

    /// Says how many rows it changed.
    pub async fn execute_rows(&mut self, sql: &str, rows: Rows) -> Result<u64> {
        let mut changed = 0;
        for (sql, args) in rows.statements(sql, self.is_postgres()) {
            changed += self.run::<()>(&sql, args).await?.1;
        }
        Ok(changed)
    }

    /// `sql` is always text from this program: values travel as arguments.
    async fn run<T: Row>(&mut self, sql: &str, args: Vec<Arg>) -> Result<(Vec<T>, u64)> {
        let call = async {
            match self.pooled.as_mut().expect("the connection is taken only when it is closed") {
                Pooled::Postgres(conn) => {
                    let now = "floor(date_part('epoch', clock_timestamp()) * 1000)::bigint";
                    let sql = sql.replace("{now}", now).replace("{lock}", "FOR UPDATE");
                    let query = sqlx::query_with(AssertSqlSafe(sql), Arg::for_postgres(args)?);
                    let rows = gather(conn.fetch_many(query), PgQueryResult::rows_affected);
                    unless_wait_is_cancelled(rows).await
                }
                Pooled::Sqlite(conn) => {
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

/// Judges the column `ledger.oldest_format`, which a statement has read along with something else.
pub fn admit(oldest_format: i64) -> Result<()> {
    if oldest_format > FORMAT { Err(Error::TooOld { oldest_format }) } else { Ok(()) }
}

const ASK_EVERY: Duration = Duration::from_millis(500);

/// Any of the ledger's statements will do: the server does not know which backend was its own.
const IS_STALLED: &str = "SELECT EXISTS (SELECT FROM pg_stat_activity
    WHERE application_name = 'statledger' AND usename = session_user AND datname = current_database()
        AND state = 'active' AND query_start < statement_timestamp() - interval '400 ms')";

/// Keeps a server within its number of connections while PostgreSQL's commits stall.
///
/// A backend that waits for a standby or a disk does not notice that its socket has closed. If the
/// pool replaced each connection that was given up, such backends would pile up until the database
/// took no more. So the connection keeps its place in the pool for as long as its backend may be stuck.
fn close_when_ended(mut conn: PoolConnection<Postgres>, observer: PgPool) {
    tokio::spawn(async move {
        tokio::select! {
            _ = conn.ping() => {}
            () = until_nothing_is_stalled(&observer) => {}
        }
        drop(conn.detach());
    });
}

/// Also ends if the database cannot be asked. The link is then what has failed, and a place that
/// stayed taken would be missed after a failover.
async fn until_nothing_is_stalled(observer: &PgPool) {
    loop {
        sleep(ASK_EVERY).await;
        if !matches!(timeout(2 * ASK_EVERY, is_stalled(observer)).await, Ok(Ok(true))) {
            return;
        }
    }
}

async fn is_stalled(observer: &PgPool) -> Result<bool> {
    let mut conn = Conn::new(Pooled::Postgres(observer.acquire().await?), None, Default::default());
    let (is_stalled,) = conn.one(IS_STALLED, []).await?;
    Ok(is_stalled)
}
