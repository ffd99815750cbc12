//! Connecting to PostgreSQL.

use std::{str::FromStr, time::Duration};

use anyhow::{Context, anyhow, ensure};
use sqlx::{
    ConnectOptions, Connection,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::{
    Database, IfMissing, Pool,
    migrate::{explain, migrator},
};
use crate::store::conn::DEADLINE;

const MIGRATIONS: &[&str] = &[include_str!("../../../migrations/postgres/0001_ledger.sql")];

/// A server that is cut off must not keep its locks, and no query here is worth compiling.
const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '5s';
    SET lock_timeout = '5s'; SET jit = off; SET client_min_messages = error";

/// A plan is kept for the life of its connection, and may be made while the tables are still
/// empty. These leave the planner only the index lookups that stay right as the tables grow.
/// Citus cannot make a plan without the arguments.
const LANE_SETTINGS: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off;
    SET enable_hashjoin = off; SET enable_mergejoin = off;
    SELECT set_config('plan_cache_mode', 'force_generic_plan', false)
        WHERE current_setting('citus.version', true) IS NULL";

/// In a large ledger each spend logs three whole pages, and the disk becomes the limit. Only a
/// superuser may change this, and whatever the operator has chosen stands.
const COMPRESS_LOG: &str = "SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'wal_compression' AND source = 'default' AND 'lz4' = ANY (enumvals)
        AND current_setting('is_superuser') = 'on'";

/// Also how long a ping may take, so that a pool of connections gone silent is soon replaced.
const PING_AFTER: Duration = Duration::from_millis(500);

pub(super) async fn open(url: &str, if_missing: IfMissing) -> anyhow::Result<Database> {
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
    migrator(MIGRATIONS).run(&mut conn).await.map_err(explain)?;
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
    let reads = pool(8, &[SETTINGS]);
    let lanes = pool(6, &[SETTINGS, LANE_SETTINGS, COMPRESS_LOG]);
    Ok(Database { lanes, writes: reads.clone(), reads })
}
