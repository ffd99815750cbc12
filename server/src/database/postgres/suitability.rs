//! What a PostgreSQL must be for a ledger to work on it.

use std::collections::BTreeSet;

use anyhow::ensure;
use sqlx::{Executor, PgConnection, Row};

use crate::{database::pool::Database, error::Result};

/// The first with `plan_cache_mode`, without which the lanes would keep bad plans.
const OLDEST_VERSION: u32 = 12;

/// With `SQL_ASCII` PostgreSQL stores the bytes as they come.
const ANY_TEXT: &str = "current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')";

/// A migration closes its tables, but `pg_restore` makes them anew under the default privileges.
const OPEN_BY_DEFAULT: &str = "SELECT DISTINCT
        CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END
    FROM pg_class c, aclexplode(relacl) given, pg_default_acl, aclexplode(defaclacl) by_default
    WHERE c.oid = 'ledger'::regclass AND given.privilege_type = 'SELECT'
        AND given.grantee = by_default.grantee AND given.grantee <> relowner
        AND pg_get_userbyid(given.grantee) <> current_user
        AND defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace)";

/// Fails behind a pooler that lends a backend for one transaction at a time, where the settings of
/// a connection would be lost to it and would reach other clients.
///
/// Such a pooler gives two clients the same backend, or one client several. This finds that out with
/// plain queries, which leave nothing behind.
pub(super) async fn check_session(
    first: &mut PgConnection,
    second: &mut PgConnection,
) -> anyhow::Result<()> {
    // Some proxies keep a session together only once they have seen a `SET`. Poolers track this one.
    const PID: &str = "SET application_name = 'statledger'; SELECT pg_backend_pid()";
    let (conns, mut pids) = ([first, second], [BTreeSet::new(), BTreeSet::new()]);
    for turn in [0, 0, 1, 0, 1, 1, 0, 1] {
        pids[turn].insert(conns[turn].fetch_one(PID).await?.try_get::<i32, _>(0)?);
    }
    ensure!(
        pids.iter().all(|own| own.len() == 1) && pids[0] != pids[1],
        "the database URL leads to a pooler in transaction mode, and statledger needs a session for \
         each of its connections: use the direct address, or the pooler's session mode"
    );
    Ok(())
}

pub(super) fn check_version(conn: &PgConnection) -> anyhow::Result<()> {
    let major = conn.server_version_num().map_or(OLDEST_VERSION, |number| number / 10_000);
    ensure!(
        major >= OLDEST_VERSION,
        "this is PostgreSQL {major}, and statledger needs {OLDEST_VERSION} or later"
    );
    Ok(())
}

/// For a new ledger. One that an earlier release began stays open, with a warning.
pub(super) async fn check_encoding(conn: &mut PgConnection) -> anyhow::Result<()> {
    let sql = sqlx::AssertSqlSafe(format!("SELECT {ANY_TEXT}, current_setting('server_encoding')"));
    let (stores_any_text, encoding): (bool, String) = sqlx::query_as(sql).fetch_one(conn).await?;
    ensure!(
        stores_any_text,
        "this database is in {encoding}, which cannot store every player's id: make one with \
         `CREATE DATABASE game ENCODING 'UTF8' TEMPLATE template0`"
    );
    Ok(())
}

/// The settings of PostgreSQL under which a promise is weaker, each as a sentence.
pub async fn weaknesses(database: &Database) -> Result<Vec<String>> {
    if database.is_sqlite() {
        return Ok(Vec::new());
    }
    // Neon turns `fsync` off by design, since a commit there waits for its storage service instead.
    let sql = format!(
        "SELECT name, setting FROM pg_settings WHERE CASE name
            WHEN 'fsync' THEN setting = 'off' AND current_setting('neon.timeline_id', true) IS NULL
            WHEN 'synchronous_commit' THEN setting = 'off' OR setting = 'local' AND has_standby
            WHEN 'lc_messages' THEN setting !~ '^($|C($|\\.)|POSIX|en|English)' AND has_standby
            WHEN 'server_encoding' THEN NOT {ANY_TEXT}
        END"
    );
    let sql = sql.replace("has_standby", "current_setting('synchronous_standby_names') <> ''");
    let settings: Vec<(String, String)> = database.reader().await?.fetch(&sql, []).await?;
    let sentence = |(name, value): (String, String)| {
        let effect = match (name.as_str(), value.as_str()) {
            (_, "off") => "commits are not durable, and a crash can lose answered commands",
            (_, "local") => "a failover can lose answered commands",
            ("lc_messages", _) => "a cancelled wait for the standby goes unnoticed",
            _ => "a request with text that it cannot store fails. Move the ledger to UTF8",
        };
        format!("PostgreSQL has {name} = {value}: {effect}")
    };
    let roles: Vec<(String,)> = database.reader().await?.fetch(OPEN_BY_DEFAULT, []).await?;
    let exposure = |(role,): (String,)| {
        format!(
            "the role {role} can read the token secret, and default privileges name it: unless \
             you granted that, revoke its rights on the ledger's tables"
        )
    };
    Ok(settings.into_iter().map(sentence).chain(roles.into_iter().map(exposure)).collect())
}
