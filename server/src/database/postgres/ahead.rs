//! The slow part of a migration, which runs ahead of the rest while the earlier release still serves.
//!
//! A line with `IF NOT EXISTS` adds what that release does not notice. Here it runs outside any
//! transaction, and builds its index without keeping writers out. Its migration then finds it done.

use std::time::Duration;

use anyhow::{anyhow, bail};
use sqlx::{AssertSqlSafe, Executor, PgConnection, migrate::Migration};

pub(super) const LOCK_TIMEOUT: &str = "55P03";
pub(super) const TABLES_ARE_LOCKED: &str = "cannot migrate the database, since another session \
    keeps its tables locked, as pg_dump, `statledger audit` and `statledger export` do: start again \
    when that has ended";

const INDEX: &str = "INDEX IF NOT EXISTS ";
const ASK_EVERY: Duration = Duration::from_millis(50);

/// Waits until no other server migrates, and keeps them waiting until this connection closes.
///
/// It asks again and again, since an index that is being built waits for every statement that was
/// under way, and so would wait for good for one that waits for this lock.
pub(super) async fn take_turn(conn: &mut PgConnection) -> sqlx::Result<()> {
    let sql = "SELECT pg_try_advisory_lock(hashtext('statledger migration'))";
    while !sqlx::query_scalar::<_, bool>(sql).fetch_one(&mut *conn).await? {
        tokio::time::sleep(ASK_EVERY).await;
    }
    Ok(())
}

/// It goes on where it was stopped.
pub(super) async fn run(conn: &mut PgConnection, missing: &[Migration]) -> anyhow::Result<()> {
    let lines = missing.iter().flat_map(|migration| migration.sql.as_str().lines());
    for line in lines.filter(|line| line.contains("IF NOT EXISTS") && !line.starts_with("--")) {
        let done = match line.split_once(INDEX) {
            Some((_, rest)) => {
                build_index(conn, line, rest.split(' ').next().unwrap_or(rest)).await
            }
            // Every request queues behind this while it waits for its table.
            None => execute(conn, ["SET lock_timeout = '2s'", line]).await,
        };
        match done {
            Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some(LOCK_TIMEOUT) => {
                bail!(TABLES_ARE_LOCKED)
            }
            done => done.map_err(|error| {
                anyhow!(
                    "cannot migrate the database: {error}. Start `statledger serve` once as a role \
                     that may create and alter its tables"
                )
            })?,
        }
    }
    Ok(())
}

async fn build_index(conn: &mut PgConnection, line: &str, name: &str) -> sqlx::Result<()> {
    tracing::info!("building the index {name}, beside any servers of the earlier release");
    execute(conn, ["SET lock_timeout = 0; SET statement_timeout = 0"]).await?;
    // A build that was stopped leaves an index that no query may use.
    let sql = "SELECT EXISTS (SELECT FROM pg_index
        WHERE indexrelid = to_regclass($1) AND NOT indisvalid)";
    if sqlx::query_scalar(sql).bind(name).fetch_one(&mut *conn).await? {
        execute(conn, [&*format!("DROP INDEX CONCURRENTLY {name}")]).await?;
    }
    execute(conn, [&*line.replace(INDEX, "INDEX CONCURRENTLY IF NOT EXISTS ")]).await
}

/// One at a time, since several in one message would be a transaction.
async fn execute<const N: usize>(conn: &mut PgConnection, all: [&str; N]) -> sqlx::Result<()> {
    for sql in all {
        conn.execute(AssertSqlSafe(sql.to_owned())).await?;
    }
    Ok(())
}
