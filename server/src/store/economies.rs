//! The published versions of the economy.

use serde::Serialize;
use statledger_shared::Economy;
use utoipa::ToSchema;

use super::{
    Database, Result,
    conn::{Rows, args},
};

#[derive(Clone, Debug)]
pub struct Version {
    pub version: i64,
    pub since_ms: i64,
    pub source: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Version)]
pub struct VersionSummary {
    pub version: i64,
    pub since_ms: i64,
    /// Who published it.
    pub actor: String,
}

pub struct Publication<'a> {
    pub source: &'a str,
    pub economy: &'a Economy,
    pub actor: &'a str,
    /// Publish only on top of this version.
    pub if_version: Option<i64>,
    /// Given with `--economy`, so published only if that flag last gave another text.
    pub from_flag: bool,
}

/// Each with the version that is current afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Published {
    New(i64),
    Unchanged(i64),
    Mismatch(i64),
}

impl Database {
    pub async fn version(&self, version: i64) -> Result<Option<Version>> {
        let sql = "SELECT since_ms, source FROM economies WHERE version = $1";
        let row = self.reader().await?.optional(sql, args![version]).await?;
        Ok(row.map(|(since_ms, source)| Version { version, since_ms, source }))
    }

    /// Oldest first.
    pub async fn versions_after(&self, version: i64) -> Result<Vec<Version>> {
        let sql = "SELECT version, since_ms, source FROM economies
            WHERE version > $1 ORDER BY version";
        let rows = self.reader().await?.fetch(sql, args![version]).await?;
        let version = |(version, since_ms, source)| Version { version, since_ms, source };
        Ok(rows.into_iter().map(version).collect())
    }

    /// Newest first.
    pub async fn version_summaries(&self) -> Result<Vec<VersionSummary>> {
        let sql = "SELECT version, since_ms, actor FROM economies ORDER BY version DESC";
        let rows = self.reader().await?.fetch(sql, []).await?;
        let summary = |(version, since_ms, actor)| VersionSummary { version, since_ms, actor };
        Ok(rows.into_iter().map(summary).collect())
    }

    pub async fn publish(&self, new: Publication<'_>) -> Result<Published> {
        let mut conn = self.transaction().await?;
        let sql = "SELECT economy, flag_source FROM ledger {lock}";
        let (current, flag_source): (i64, Option<String>) = conn.one(sql, []).await?;
        let sql = "SELECT since_ms, source FROM economies WHERE version = $1";
        let (last_ms, last_source): (i64, String) =
            conn.optional(sql, args![current]).await?.unwrap_or_default();

        let published = if new.if_version.is_some_and(|version| version != current) {
            Published::Mismatch(current)
        } else if last_source == new.source
            || new.from_flag && flag_source.as_deref() == Some(new.source)
        {
            Published::Unchanged(current)
        } else {
            let version = current + 1;
            // The clock may have stepped back, but versions must stay in order of time.
            let since_ms = conn.pulse().await?.now_ms().max(last_ms);
            let sql = "INSERT INTO economies (version, since_ms, actor, source)
                VALUES ($1, $2, $3, $4)";
            conn.execute(sql, args![version, since_ms, new.actor, new.source]).await?;
            conn.execute("UPDATE ledger SET economy = $1", args![version]).await?;
            let pools = Rows::of(&new.economy.pools)
                .column("name", |(name, _)| name)
                .column("stock", |(_, pool)| pool.initial)
                .build();
            let sql = "INSERT INTO pools (name, remaining, supplied, erased)
                SELECT name, stock, stock, 0 FROM {rows} WHERE true ON CONFLICT DO NOTHING";
            conn.execute_rows(sql, pools).await?;
            conn.log(new.actor, "economy_published", &version.to_string(), None).await?;
            Published::New(version)
        };
        if new.from_flag {
            conn.execute("UPDATE ledger SET flag_source = $1", args![new.source]).await?;
        }
        conn.commit().await?;
        Ok(published)
    }
}
