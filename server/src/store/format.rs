//! Whether the database admits this program.

use super::{Error, Result, conn::Conn};
use crate::format::FORMAT;

/// Judges the column `ledger.oldest_format`, which a statement has read along with something else.
pub(super) fn admit(oldest_format: i64) -> Result<()> {
    if oldest_format > FORMAT { Err(Error::TooOld { oldest_format }) } else { Ok(()) }
}

impl Conn {
    pub(super) async fn check_format(&mut self) -> Result<()> {
        let (oldest_format,) = self.one("SELECT oldest_format FROM ledger", []).await?;
        admit(oldest_format)
    }
}
