//! Whether the database admits this program, and how far it has been migrated.

use super::{Error, Result, conn::Conn};
use crate::format::FORMAT;

/// The schema of format 1, which states no oldest format.
pub(super) const FIRST_SCHEMA: i64 = 1;

/// Judges the column `ledger.oldest_format`, which a statement has read along with something else.
pub(super) fn admit(oldest_format: i64) -> Result<()> {
    if oldest_format > FORMAT { Err(Error::TooOld { oldest_format }) } else { Ok(()) }
}

impl Conn {
    /// The number of the latest migration that has run.
    pub(super) async fn schema(&mut self) -> Result<i64> {
        let sql = "SELECT MAX(version) FROM _sqlx_migrations WHERE description = 'statledger'";
        let (schema,) = self.one(sql, []).await?;
        Ok(schema)
    }

    pub(super) async fn check_format(&mut self) -> Result<()> {
        let (oldest_format,) = self.one("SELECT oldest_format FROM ledger", []).await?;
        admit(oldest_format)
    }
}
