//! Storing what the relay has added up.

pub mod scores;
pub mod sums;

use self::sums::Table;
use super::row::AddedUp;
use crate::{
    database::{Database, Transaction},
    error::Result,
};

/// Whoever changes the feed or a leaderboard takes this lock, and so takes turns with the relay. Also
/// gives the last position of the feed that was trimmed.
pub async fn lock_relay(database: &Database) -> Result<(Transaction, i64)> {
    let mut tx = database.transaction().await?;
    let (trimmed,) = tx.one("SELECT trimmed FROM feed_start {lock}", []).await?;
    Ok((tx, trimmed))
}

pub async fn store(tx: &mut Transaction, AddedUp { hours, days, news }: AddedUp) -> Result<()> {
    sums::add(tx, Table::HOURS, &hours).await?;
    sums::add(tx, Table::DAYS, &days).await?;
    scores::add(tx, &news).await
}
