//! Finding, making and migrating the ledger's tables, in a database that may have others too.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{anyhow, bail, ensure};
use sqlx::{
    AssertSqlSafe, Connection, Executor, PgConnection,
    migrate::{MigrateError, Migration},
};

use super::{
    ahead::{self, LOCK_TIMEOUT, TABLES_ARE_LOCKED},
    privileges::{Objects, revoke_from_others},
    suitability::check_encoding,
};
use crate::database::{
    migrate::{NO_LEDGER, POSTGRES as MIGRATIONS, explain, migrator},
    pool::Access,
};

/// A server that is cut off must not keep its locks, and no query here is worth compiling. The
/// version guard needs each statement to see the latest commits, whatever the database's default.
pub(super) const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '5s';
    SET lock_timeout = '5s'; SET jit = off; SET client_min_messages = warning;
    SET default_transaction_isolation = 'read committed'";

/// Before this migration, tables kept the rights that default privileges had given to other roles.
const FIRST_CLOSED: i64 = 8;
/// Where sqlx lists the migrations that have run.
const APPLIED: &str = "_sqlx_migrations";

/// Every request queues behind a migration that waits for a table, so it must not wait for long.
/// It does wait for over a second, after which PostgreSQL ends an autovacuum or a deadlock for it.
const MIGRATION_SETTINGS: &str = "SET lock_timeout = '2s'; SET statement_timeout = 0";
const MIGRATION_TRIES: u32 = 3;
/// Lets the requests that queued behind a try be answered.
const MIGRATION_PAUSE: Duration = Duration::from_secs(1);

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Changes nothing if the tables are up to date, so that takes no right beyond reading them.
pub(super) async fn prepare(
    conn: &mut PgConnection,
    schema: Option<&str>,
    access: Access,
) -> anyhow::Result<()> {
    let missing = missing_migrations(conn).await?;
    ensure!(
        access == Access::Create || missing.len() < MIGRATIONS.len(),
        "{NO_LEDGER}. If it is in a schema of its own, pass --schema, as a role that may use that"
    );
    if missing.is_empty() || !access.migrates() {
        return Ok(());
    }
    // Waiting for another server's migration holds nobody up, so it comes before the time limit.
    ahead::take_turn(conn).await?;
    conn.execute(SETTINGS).await?;
    let missing = missing_migrations(conn).await?;
    if missing.len() == MIGRATIONS.len() {
        check_encoding(conn).await?;
        check_no_other_ledger_was_meant(conn, schema).await?;
    }
    if let Some(name) = schema {
        create_schema(conn, name).await?;
    }
    check_names_are_free(conn, &missing).await?;
    if missing.len() < MIGRATIONS.len() {
        ahead::run(conn, &missing).await?;
    }
    migrate(conn, &missing).await
}

/// One that has run with another text counts as missing, for the migrator to refuse.
async fn missing_migrations(conn: &mut PgConnection) -> anyhow::Result<Vec<Migration>> {
    let exists = sqlx::query_scalar("SELECT to_regclass('_sqlx_migrations') IS NOT NULL");
    let mut applied = BTreeMap::<i64, Vec<u8>>::new();
    if exists.fetch_one(&mut *conn).await? {
        let sql = "SELECT version, checksum FROM _sqlx_migrations WHERE description = 'statledger'";
        applied.extend(sqlx::query_as::<_, (i64, Vec<u8>)>(sql).fetch_all(conn).await?);
    }
    let is_missing = |it: &&Migration| applied.get(&it.version).is_none_or(|s| *s != *it.checksum);
    Ok(migrator(MIGRATIONS).iter().filter(is_missing).cloned().collect())
}

/// A `--schema` that was added, forgotten or misspelt must not start an empty ledger, in which every
/// order would be paid again. A second ledger takes a schema that someone has made for it.
async fn check_no_other_ledger_was_meant(
    conn: &mut PgConnection,
    schema: Option<&str>,
) -> anyhow::Result<()> {
    let sql = "SELECT nspname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relname = 'pool_holds_due'
            AND (current_schema() IS NULL OR $1 AND current_schema() = 'public')
        ORDER BY 1";
    let others: Vec<String> =
        sqlx::query_scalar(sql).bind(schema.is_none()).fetch_all(conn).await?;
    let Some(first) = others.first() else { return Ok(()) };
    bail!(
        "this database already has a ledger in another schema ({}), and nothing was changed: pass \
         --schema {first} to use it, or move it as docs/databases.md shows. For a second ledger, \
         first create its schema yourself, and name that with --schema",
        others.join(", ")
    )
}

/// `IF NOT EXISTS` would ask for the right to make schemas even if this one is there.
async fn create_schema(conn: &mut PgConnection, name: &str) -> anyhow::Result<()> {
    let exists = sqlx::query_scalar("SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)");
    if !exists.bind(name).fetch_one(&mut *conn).await? {
        let created = conn.execute(AssertSqlSafe(format!("CREATE SCHEMA {}", quoted(name)))).await;
        created.map_err(|error| anyhow!("cannot create the schema {name}: {error}"))?;
    }
    Ok(())
}

/// Reads the names off the lines that start with `CREATE`. An index has no rights of its own.
fn made_by<'a>(migrations: impl IntoIterator<Item = &'a Migration>) -> Objects<'a> {
    let mut made = Objects::default();
    for line in migrations.into_iter().flat_map(|migration| migration.sql.as_str().lines()) {
        match line.split([' ', '(', ';']).collect::<Vec<_>>()[..] {
            ["CREATE", "TABLE" | "VIEW" | "SEQUENCE", name, ..] => made.relations.push(name),
            ["CREATE", "FUNCTION", name, ..] => made.functions.push(name),
            _ => {}
        }
    }
    made
}

/// A migration would fail on such a name too, but without saying what to do.
async fn check_names_are_free(
    conn: &mut PgConnection,
    missing: &[Migration],
) -> anyhow::Result<()> {
    let sql = "SELECT relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = current_schema() AND relname = ANY ($1) ORDER BY 1";
    let mut names = made_by(missing).relations;
    names.push(APPLIED);
    let mut taken: Vec<String> = sqlx::query_scalar(sql).bind(names).fetch_all(&mut *conn).await?;
    if let Some(position) = taken.iter().position(|name| name == APPLIED) {
        let sql = "SELECT EXISTS (SELECT FROM _sqlx_migrations WHERE description <> 'statledger')";
        let is_shared: bool = sqlx::query_scalar(sql).fetch_one(conn).await?;
        if !is_shared || missing.len() < MIGRATIONS.len() {
            taken.remove(position);
        }
    }
    ensure!(
        taken.is_empty(),
        "this database has other tables under names that the ledger needs ({}), and nothing was \
         changed: give the ledger a schema of its own, with --schema statledger{}",
        taken.join(", "),
        match missing.len() < MIGRATIONS.len() {
            true => ", after moving its tables there as docs/databases.md shows",
            false => "",
        }
    );
    Ok(())
}

/// Migrates beside servers that are at work. They take tables in more than one order, so a
/// deadlock with them is routine.
///
/// It is one transaction, so that no other role ever sees a new table that is open to it.
async fn migrate(conn: &mut PgConnection, missing: &[Migration]) -> anyhow::Result<()> {
    const DEADLOCK: &str = "40P01";
    const NOT_PERMITTED: &str = "42501";
    let all = migrator(MIGRATIONS);
    // What an operator has granted on a table since it was closed stays.
    let mut to_close = made_by(missing);
    if missing.iter().any(|migration| migration.version <= FIRST_CLOSED) {
        to_close = made_by(all.iter());
        to_close.relations.push(APPLIED);
    }
    conn.execute(MIGRATION_SETTINGS).await?;
    for pause in (0..MIGRATION_TRIES).map(|tried| MIGRATION_PAUSE * tried.min(1)) {
        tokio::time::sleep(pause).await;
        let mut tx = conn.begin().await?;
        let Err(error) = all.run(&mut *tx).await else {
            let roles = revoke_from_others(&mut tx, &to_close).await?;
            tx.commit().await?;
            if !roles.is_empty() {
                tracing::warn!(
                    "took the rights on the ledger's tables from {}. Grant them again to any role \
                     that needs them, as docs/databases.md shows",
                    roles.join(", ")
                );
            }
            return Ok(());
        };
        tx.rollback().await?;
        let code = match &error {
            MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => {
                cause.as_database_error().and_then(|cause| cause.code())
            }
            _ => None,
        };
        match code.as_deref() {
            Some(LOCK_TIMEOUT | DEADLOCK) => {}
            Some(NOT_PERMITTED) => bail!(
                "{}. Start `statledger serve` once as a role that may create and alter its tables",
                explain(error)
            ),
            _ => return Err(explain(error)),
        }
    }
    bail!(TABLES_ARE_LOCKED)
}
