//! Keeps a server within its number of connections while PostgreSQL's commits stall.
//!
//! A backend that waits for a standby or a disk does not notice that its socket has closed. If the
//! pool replaced each connection that was given up, such backends would pile up until the database
//! took no more. So the connection keeps its place in the pool for as long as its backend may be stuck.

use std::time::Duration;

use sqlx::{Connection, PgPool, Postgres, pool::PoolConnection};
use tokio::time::{sleep, timeout};

use super::{Conn, Link, Result};

const ASK_EVERY: Duration = Duration::from_millis(500);

/// Any of the ledger's statements will do: the server does not know which backend was its own.
const IS_STALLED: &str = "SELECT EXISTS (SELECT FROM pg_stat_activity
    WHERE application_name = 'statledger' AND usename = session_user AND datname = current_database()
        AND state = 'active' AND query_start < statement_timestamp() - interval '400 ms')";

pub(super) fn close_when_ended(mut conn: PoolConnection<Postgres>, observer: PgPool) {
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
    let mut conn = Conn::new(Link::Postgres(observer.acquire().await?), None, Default::default());
    let (is_stalled,) = conn.one(IS_STALLED, []).await?;
    Ok(is_stalled)
}
