//! Connecting to PostgreSQL.

mod privileges;
pub mod schema;
pub mod suitability;

use std::{path::PathBuf, str::FromStr, sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, Executor, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use self::schema::SETTINGS;
use super::{
    conn::DEADLINE,
    pool::{Access, Database, Pool},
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

/// In a large ledger each spend logs three whole pages, and the disk becomes the limit. Only a
/// superuser may change this, and whatever the operator has chosen stands.
const COMPRESS_LOG: &str = "SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'wal_compression' AND source = 'default' AND 'lz4' = ANY (enumvals)
        AND current_setting('is_superuser') = 'on'";

/// Also how long a ping may take, so that a pool of connections gone silent is soon replaced.
const PING_AFTER: Duration = Duration::from_millis(500);

pub(super) async fn open(
    url: &str,
    schema: Option<&str>,
    access: Access,
) -> anyhow::Result<Database> {
    let options = PgConnectOptions::from_str(url).context("the database URL is not valid")?;
    // PgBouncer refuses a client that sends `extra_float_digits`, and no column here is a float.
    let options =
        options.application_name("statledger").extra_float_digits(None).disable_statement_logging();
    let (mut conn, mut other) = tokio::try_join!(connect(&options), connect(&options))?;
    suitability::check_session(&mut conn, &mut other).await?;
    other.close().await?;
    suitability::check_version(&conn)?;

    let search_path = schema.map(|name| format!("SET search_path = {}", schema::quoted(name)));
    let search_path = search_path.unwrap_or_default();
    conn.execute(AssertSqlSafe(search_path.clone())).await?;
    schema::prepare(&mut conn, schema, access).await?;
    conn.close().await?;

    let common = [SETTINGS, POOL_SETTINGS, &search_path].join(";");
    let reads = pool(&options, 6, &common);
    // Commits can stall while reads go on, so no write may take a connection from the reads.
    let for_writes = |size, settings: &str| Pool::Postgres {
        pool: pool(&options, size, settings),
        observer: Some(reads.clone()),
    };
    let lanes = for_writes(6, &[&common, LANE_SETTINGS, COMPRESS_LOG].join(";"));
    let writes = for_writes(2, &common);
    Ok(Database::new(lanes, writes, Pool::Postgres { pool: reads, observer: None }))
}

/// The certificates, keys and password files that a connection to this URL may read.
pub(super) fn files(url: &str) -> Vec<PathBuf> {
    const PARAMETERS: [&str; 7] =
        ["sslrootcert", "ssl-root-cert", "ssl-ca", "sslcert", "ssl-cert", "sslkey", "ssl-key"];
    const VARIABLES: [&str; 4] = ["PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY", "PGPASSFILE"];
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let named = form_urlencoded::parse(query.as_bytes())
        .filter(|(name, _)| PARAMETERS.contains(&&**name))
        .map(|(_, path)| PathBuf::from(&*path));
    named.chain(VARIABLES.into_iter().filter_map(std::env::var_os).map(PathBuf::from)).collect()
}

async fn connect(options: &PgConnectOptions) -> anyhow::Result<PgConnection> {
    let place = format!("PostgreSQL at {}:{}", options.get_host(), options.get_port());
    let conn = tokio::time::timeout(2 * DEADLINE, options.connect()).await;
    let conn = conn.with_context(|| format!("{place} does not answer"))?;
    conn.map_err(|error| anyhow!("cannot connect to {place}: {error}"))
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
