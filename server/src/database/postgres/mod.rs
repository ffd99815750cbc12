//! Connecting to PostgreSQL.

mod ahead;
mod privileges;
mod schema;
pub mod suitability;
pub mod url;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow, bail};
use futures_util::future::join_all;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, Executor, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use self::schema::SETTINGS;
use super::{
    conn::DEADLINE,
    pool::{Access, Connections, Database, Pool},
};

/// A statement that the server has given up on must not run on.
const POOL_SETTINGS: &str = "SET statement_timeout = '6s'";

/// A plan is kept for the life of its connection, and may be made while the tables are still
/// empty. These leave the planner only the index lookups that stay right as the tables grow.
/// Citus cannot make a plan without the arguments.
const LANE_SETTINGS: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off;
    SET enable_hashjoin = off; SET enable_mergejoin = off;
    SELECT set_config('plan_cache_mode', 'force_generic_plan', false)
        WHERE current_setting('citus.version', true) IS NULL";

/// In a large ledger many spends log a whole page, and the disk becomes the limit. Only a superuser
/// may have those compressed. A long state, such as a seller's, is compressed at each write, for which
/// lz4 is much quicker than the default. Whatever the operator has chosen stands.
const USE_LZ4: &str = "SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE source = 'default' AND 'lz4' = ANY (enumvals) AND (name = 'default_toast_compression'
        OR name = 'wal_compression' AND current_setting('is_superuser') = 'on')";

/// Also how long a ping may take, so that a pool of connections gone silent is soon replaced.
const PING_AFTER: Duration = Duration::from_millis(500);

const OTHER_NAME: &str = ". To accept a certificate for another name, set sslmode=verify-ca, give \
    its authority's file as both sslrootcert and the variable SSL_CERT_FILE, and unset SSL_CERT_DIR";

pub(super) async fn open(
    url: &str,
    schema: Option<&str>,
    connections: Connections,
    access: Access,
) -> anyhow::Result<Database> {
    let options = url::options(url)?;
    // PgBouncer refuses a client that sends `extra_float_digits`, and no column here is a float.
    let options =
        options.application_name("statledger").extra_float_digits(None).disable_statement_logging();
    // A server will come to need them all, and would then wait with nothing to tell why.
    let needed = if access == Access::Create { connections.0 } else { 2 };
    let mut sessions = connect(&options, needed).await?.into_iter();
    let (mut conn, mut other) = sessions.next().zip(sessions.next()).expect("two were opened");
    join_all(sessions.map(Connection::close)).await;
    suitability::check_session(&mut conn, &mut other).await?;
    other.close().await?;
    suitability::check_version(&conn)?;

    let search_path = schema.map(|name| format!("SET search_path = {}", schema::quoted(name)));
    let search_path = search_path.unwrap_or_default();
    conn.execute(AssertSqlSafe(search_path.clone())).await?;
    schema::prepare(&mut conn, schema, access).await?;
    conn.close().await?;

    let common = [SETTINGS, POOL_SETTINGS, &search_path].join(";");
    let reads = pool(&options, connections.for_reads(), &common);
    // Commits can stall while reads go on, so no write may take a connection from the reads.
    let for_writes = |size, settings: &str| Pool::Postgres {
        pool: pool(&options, size, settings),
        observer: Some(reads.clone()),
    };
    let lanes = for_writes(connections.for_lanes(), &[&common, LANE_SETTINGS, USE_LZ4].join(";"));
    let writes = for_writes(connections.for_writes(), &common);
    Ok(Database::new(lanes, writes, Pool::Postgres { pool: reads, observer: None }))
}

/// Opens so many connections at once. A pooler takes any number of clients and then lets their queries
/// wait, so each must also answer one.
async fn connect(options: &PgConnectOptions, count: u32) -> anyhow::Result<Vec<PgConnection>> {
    let place = format!("PostgreSQL at {}:{}", options.get_host(), options.get_port());
    let open = async || {
        let mut conn = options.connect().await?;
        conn.execute("SELECT 1").await.map(|_| conn)
    };
    let attempt = async |_| {
        let conn = tokio::time::timeout(2 * DEADLINE, open()).await;
        let conn = conn.with_context(|| format!("{place} does not answer"))?;
        conn.map_err(|error| {
            let help =
                if error.to_string().contains("not valid for name") { OTHER_NAME } else { "" };
            anyhow!("cannot connect to {place}: {error}{help}")
        })
    };
    let attempts = join_all((0..count).map(attempt)).await;
    let granted = attempts.iter().flatten().count();
    match attempts.into_iter().collect() {
        Err(error) if granted > 0 => bail!(
            "only {granted} of the {count} connections that are needed were free ({error}): let \
             the database or its pooler give more, or lower a server's --database-connections, \
             to as few as {}",
            Connections::FEWEST
        ),
        all_or_none => all_or_none,
    }
}

fn pool(options: &PgConnectOptions, size: u32, settings: &str) -> PgPool {
    let settings: Arc<str> = settings.into();
    PgPoolOptions::new()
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
            let settings = AssertSqlSafe(settings.clone());
            Box::pin(async move { conn.execute(settings).await.map(drop) })
        })
        .connect_lazy_with(options.clone())
}
