//! Opening a database by its URL.

use std::path::PathBuf;

use anyhow::{bail, ensure};

use super::{
    migrate,
    pool::{Access, Connections, Database},
    postgres,
    replace::SqliteFile,
    settings::{initialise, join_wait_for_clock},
    sqlite,
};
use crate::error::Result;

/// No error repeats the URL, which may hold a password.
pub async fn open(
    url: &str,
    schema: Option<&str>,
    connections: Connections,
    access: Access,
) -> anyhow::Result<Database> {
    let database = match url.split_once(':') {
        Some(("postgres" | "postgresql", _)) => {
            postgres::open(url, schema, connections, access).await?
        }
        Some(("sqlite", _)) if schema.is_some() => bail!("--schema is for PostgreSQL only"),
        Some(("sqlite", _)) => sqlite::open(url, access).await?,
        _ => bail!("the database URL must start with sqlite:// or postgres://"),
    };
    if access.migrates() {
        initialise(&database).await?;
    }
    if access != Access::Copy {
        ensure!(
            is_migrated(&database).await?,
            "this database is from an earlier release, and a command that only reads does not \
             migrate it: first upgrade with `statledger serve`"
        );
        database.reader().await?.check_format().await?;
        join_wait_for_clock(&database).await?;
    }
    Ok(database)
}

/// The files on this machine that hold the database at this URL, or that open it.
pub fn files_of(url: &str) -> Vec<PathBuf> {
    SqliteFile::at(url).map_or_else(|| postgres::url::files(url), SqliteFile::with_companions)
}

/// Whether every migration that this program knows has run.
pub async fn is_migrated(database: &Database) -> Result<bool> {
    let sql = "SELECT MAX(version) FROM _sqlx_migrations WHERE description = 'statledger'";
    let (latest,): (i64,) = database.reader().await?.one(sql, []).await?;
    Ok(latest >= migrate::POSTGRES.len() as i64)
}
