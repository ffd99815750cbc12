//! The published versions of the economy.

use std::ops::Range;

use serde::Serialize;
use statledger_shared::Economy;
use utoipa::ToSchema;

use super::outline::Outline;
use crate::{
    database::{Database, Rows, Transaction, args, named_row},
    error::{Error, Result},
};

named_row! {
    #[derive(Clone, Debug, Default)]
    pub struct Version {
        pub version: i64,
        pub since_ms: i64,
        pub source: String,
    }
}

const VERSION: &str = "SELECT version, since_ms, source_text FROM economies WHERE version = $1";

named_row! {
    #[derive(Serialize, ToSchema)]
    #[schema(as = Version)]
    pub struct VersionSummary {
        pub version: i64,
        pub since_ms: i64,
        /// Who published it.
        pub actor: String,
    }
}

/// What the last publication left.
pub struct LastPublication {
    /// Version 0, with an empty text, before the first.
    pub current: Version,
    /// The text that `--economy` last gave.
    pub flag_source: Option<String>,
}

pub async fn version(database: &Database, version: i64) -> Result<Option<Version>> {
    database.reader().await?.optional(VERSION, args![version]).await
}

/// The newest version that has an outline, or 0. Those before it have one too.
pub async fn last_outlined(database: &Database) -> Result<i64> {
    let sql = "SELECT COALESCE(MAX(version), 0) FROM outlines";
    let (version,) = database.reader().await?.one(sql, []).await?;
    Ok(version)
}

/// The version that was current at this instant, or the first.
pub async fn version_at(database: &Database, at_ms: i64) -> Result<i64> {
    let sql = "SELECT COALESCE(MAX(version), 1) FROM economies WHERE since_ms <= $1";
    let (version,) = database.reader().await?.one(sql, args![at_ms]).await?;
    Ok(version)
}

/// Newest first.
pub async fn version_summaries(database: &Database) -> Result<Vec<VersionSummary>> {
    let sql = "SELECT version, since_ms, actor FROM economies ORDER BY version DESC";
    database.reader().await?.fetch(sql, []).await
}

/// Every pool that was ever published, by name, with the stock that no hold has.
pub async fn pool_stocks(database: &Database) -> Result<Vec<(String, i64)>> {
    database.reader().await?.fetch("SELECT name, remaining FROM pools ORDER BY name", []).await
}

/// The text that `--economy` last gave.
pub async fn flag_source(database: &Database) -> Result<Option<String>> {
    let (source,) = database.reader().await?.one("SELECT flag_source FROM ledger", []).await?;
    Ok(source)
}

/// The published versions of the economy. Asking for one that is missing is an error.
pub trait VersionStore: Send + Sync {
    fn outlines(&self, versions: Range<i64>) -> impl Future<Output = Result<Vec<String>>> + Send;

    fn source_and_outline(
        &self,
        version: i64,
    ) -> impl Future<Output = Result<(String, String)>> + Send;
}

impl VersionStore for Database {
    async fn outlines(&self, Range { start, end }: Range<i64>) -> Result<Vec<String>> {
        let sql = "SELECT outline FROM outlines WHERE version >= $1 AND version < $2";
        let rows: Vec<(String,)> = self.reader().await?.fetch(sql, args![start, end]).await?;
        if rows.len() as i64 != end - start {
            return Err(Error::Damaged(format!("an outline from version {start} on is missing")));
        }
        Ok(rows.into_iter().map(|(outline,)| outline).collect())
    }

    async fn source_and_outline(&self, version: i64) -> Result<(String, String)> {
        let sql = "SELECT source_text, outline FROM economies JOIN outlines USING (version)
            WHERE version = $1";
        self.reader().await?.one(sql, args![version]).await
    }
}

/// Keeps every other publisher waiting until this transaction ends.
pub async fn lock_economy(tx: &mut Transaction) -> Result<LastPublication> {
    let sql = "SELECT current_economy, flag_source FROM ledger {lock}";
    let (version, flag_source): (i64, _) = tx.one(sql, []).await?;
    let current = tx.optional(VERSION, args![version]).await?;
    Ok(LastPublication { current: current.unwrap_or_default(), flag_source })
}

/// Makes this version the current one.
pub async fn add_version(tx: &mut Transaction, new: Version, actor: &str) -> Result<()> {
    let sql =
        "INSERT INTO economies (version, since_ms, actor, source_text) VALUES ($1, $2, $3, $4)";
    tx.execute(sql, args![new.version, new.since_ms, actor, new.source]).await?;
    tx.execute("UPDATE ledger SET current_economy = $1", args![new.version]).await
}

/// `None` for version 0, which stands for the time before the first.
pub async fn outline(tx: &mut Transaction, version: i64) -> Result<Option<Outline>> {
    if version == 0 {
        return Ok(None);
    }
    let sql = "SELECT outline FROM outlines WHERE version = $1";
    let (json,): (String,) = tx.one(sql, args![version]).await?;
    Outline::from_json(&json).map(Some)
}

/// Servers that start together may each derive the same one.
pub async fn add_outline(tx: &mut Transaction, version: i64, outline: String) -> Result<()> {
    let sql = "INSERT INTO outlines (version, outline) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    tx.execute(sql, args![version, outline]).await
}

/// Stores the economy's pools that are new, each with its initial stock.
pub async fn add_pools(tx: &mut Transaction, economy: &Economy) -> Result<()> {
    let pools = Rows::of(&economy.pools)
        .column("name", |(name, _)| name)
        .column("stock", |(_, pool)| pool.initial)
        .build();
    let sql = "INSERT INTO pools (name, remaining, supplied, erased)
        SELECT name, stock, stock, 0 FROM {rows} WHERE true ON CONFLICT DO NOTHING";
    tx.execute_rows(sql, pools).await.map(drop)
}

pub async fn set_flag_source(tx: &mut Transaction, source: &str) -> Result<()> {
    tx.execute("UPDATE ledger SET flag_source = $1", args![source]).await
}
