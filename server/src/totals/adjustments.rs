//! An operator's adjustment of a pool or a counter.

use statledger_shared::{
    Refusal,
    api::TotalAdjustment,
    decide::{CommandError, adjust_total, fingerprint},
};

use super::queries::{self, StoredAdjustment, Total};
use crate::{
    database::{Database, write_log},
    error::Result,
};

pub struct TotalAnswer {
    /// The new total, or why it stayed as it was.
    pub outcome: Result<i64, Refusal>,
    pub replayed: bool,
}

/// As with a command, a refusal is stored too, and a repeat gets the first answer.
pub async fn adjust(
    database: &Database,
    total: Total<'_>,
    adjustment: &TotalAdjustment,
    actor: &str,
) -> Result<TotalAnswer> {
    let &TotalAdjustment { id, add, ref key, ref reason } = adjustment;
    let (event, name) = match total {
        Total::Pool { name } => ("pool_adjusted", name),
        Total::Counter { name, .. } => ("counter_adjusted", name),
    };
    let fingerprint = fingerprint(&(key, add));

    let mut tx = database.transaction().await?;
    // The lock comes first, so that of two duplicates the second finds the id of the first.
    let locked = queries::lock_total(&mut tx, total).await?;
    if let Some(earlier) = queries::adjustment(&mut tx, total, id).await? {
        // The lock makes this commit wait for a synchronous standby, and a rollback would not.
        tx.commit().await?;
        if earlier.fingerprint != fingerprint {
            return Err(CommandError::IdReused(id).into());
        }
        return Ok(TotalAnswer { outcome: earlier.outcome, replayed: true });
    }

    let outcome = adjust_total(locked.value, locked.supplied, add);
    let stored = StoredAdjustment { fingerprint, outcome };
    queries::add_adjustment(&mut tx, total, id, &stored).await?;
    if stored.outcome.is_ok() {
        queries::add_to_total(&mut tx, total, add).await?;
        let for_key = if key.is_empty() { String::new() } else { format!(" for key {key:?}") };
        write_log(&mut tx, actor, event, name, Some(format!("{add:+}{for_key}: {reason}"))).await?;
    }
    tx.commit().await?;
    Ok(TotalAnswer { outcome: stored.outcome, replayed: false })
}
