//! The published versions of the economy.

use std::ops::Range;

use serde::Serialize;
use statledger_shared::Economy;
use utoipa::ToSchema;

use super::{
    Database, Error, Result, VersionStore,
    conn::{Rows, Transaction, args, named_row},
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

#[derive(Serialize, ToSchema)]
#[schema(as = Version)]
pub struct VersionSummary {
    pub version: i64,
    pub since_ms: i64,
    /// Who published it.
    pub actor: String,
}

/// What the last publication left.
pub struct LastPublication {
    /// Version 0, with an empty text, before the first.
    pub current: Version,
    /// The text that `--economy` last gave.
    pub flag_source: Option<String>,
}

impl Database {
    pub async fn version(&self, version: i64) -> Result<Option<Version>> {
        self.reader().await?.optional(VERSION, args![version]).await
    }

    /// The newest version that has an outline, or 0. Those before it have one too.
    pub async fn last_outlined(&self) -> Result<i64> {
        let sql = "SELECT COALESCE(MAX(version), 0) FROM outlines";
        let (version,) = self.reader().await?.one(sql, []).await?;
        Ok(version)
    }

    /// The version that was current at this instant, or the first.
    pub async fn version_at(&self, at_ms: i64) -> Result<i64> {
        let sql = "SELECT COALESCE(MAX(version), 1) FROM economies WHERE since_ms <= $1";
        let (version,) = self.reader().await?.one(sql, args![at_ms]).await?;
        Ok(version)
    }

    /// Newest first.
    pub async fn version_summaries(&self) -> Result<Vec<VersionSummary>> {
        let sql = "SELECT version, since_ms, actor FROM economies ORDER BY version DESC";
        let rows = self.reader().await?.fetch(sql, []).await?;
        let summary = |(version, since_ms, actor)| VersionSummary { version, since_ms, actor };
        Ok(rows.into_iter().map(summary).collect())
    }

    /// The text that `--economy` last gave.
    pub async fn flag_source(&self) -> Result<Option<String>> {
        let (source,) = self.reader().await?.one("SELECT flag_source FROM ledger", []).await?;
        Ok(source)
    }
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

impl Transaction {
    /// Keeps every other publisher waiting until this transaction ends.
    pub async fn lock_economy(&mut self) -> Result<LastPublication> {
        let sql = "SELECT current_economy, flag_source FROM ledger {lock}";
        let (version, flag_source): (i64, _) = self.one(sql, []).await?;
        let current = self.optional(VERSION, args![version]).await?;
        Ok(LastPublication { current: current.unwrap_or_default(), flag_source })
    }

    /// Makes this version the current one.
    pub async fn add_version(&mut self, new: Version, actor: &str) -> Result<()> {
        let sql =
            "INSERT INTO economies (version, since_ms, actor, source_text) VALUES ($1, $2, $3, $4)";
        self.execute(sql, args![new.version, new.since_ms, actor, new.source]).await?;
        self.execute("UPDATE ledger SET current_economy = $1", args![new.version]).await
    }

    /// The outline of the version before this one. The first has none before it.
    pub async fn outline_before(&mut self, version: i64) -> Result<Option<String>> {
        if version == 1 {
            return Ok(None);
        }
        let sql = "SELECT outline FROM outlines WHERE version = $1";
        let (outline,) = self.one(sql, args![version - 1]).await?;
        Ok(Some(outline))
    }

    /// Servers that start together may each derive the same one.
    pub async fn add_outline(&mut self, version: i64, outline: String) -> Result<()> {
        let sql = "INSERT INTO outlines (version, outline) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.execute(sql, args![version, outline]).await
    }

    /// Stores the economy's pools that are new, each with its initial stock.
    pub async fn add_pools(&mut self, economy: &Economy) -> Result<()> {
        let pools = Rows::of(&economy.pools)
            .column("name", |(name, _)| name)
            .column("stock", |(_, pool)| pool.initial)
            .build();
        let sql = "INSERT INTO pools (name, remaining, supplied, erased)
            SELECT name, stock, stock, 0 FROM {rows} WHERE true ON CONFLICT DO NOTHING";
        self.execute_rows(sql, pools).await.map(drop)
    }

    pub async fn set_flag_source(&mut self, source: &str) -> Result<()> {
        self.execute("UPDATE ledger SET flag_source = $1", args![source]).await
    }
}
