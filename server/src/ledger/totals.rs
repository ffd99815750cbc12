//! An operator's adjustment of a pool or a counter.

use statledger_shared::{
    Refusal,
    decide::{CommandError, adjust_total, fingerprint},
};
use uuid::Uuid;

use super::Result;
use crate::store::{Database, StoredAdjustment, Total};

pub struct TotalAdjustment {
    pub id: Uuid,
    pub add: i64,
    pub actor: String,
    pub reason: String,
}

pub struct TotalAnswer {
    /// The new total, or why it stayed as it was.
    pub outcome: std::result::Result<i64, Refusal>,
    pub replayed: bool,
}

impl TotalAdjustment {
    /// As with a command, a refusal is stored too, and a repeat gets the first answer.
    pub(super) async fn run(self, database: &Database, total: Total<'_>) -> Result<TotalAnswer> {
        let Self { id, add, actor, reason } = self;
        let (event, name, key) = match total {
            Total::Pool { name } => ("pool_adjusted", name, ""),
            Total::Counter { name, key } => ("counter_adjusted", name, key),
        };
        let fingerprint = fingerprint(&(key, add));

        let mut tx = database.transaction().await?;
        // The lock comes first, so that of two duplicates the second finds the id of the first.
        let locked = tx.lock_total(total).await?;
        if let Some(earlier) = tx.adjustment(total, id).await? {
            // The lock makes this commit wait for a synchronous standby, and a rollback would not.
            tx.commit().await?;
            if earlier.fingerprint != fingerprint {
                return Err(CommandError::IdReused(id).into());
            }
            return Ok(TotalAnswer { outcome: earlier.outcome, replayed: true });
        }

        let outcome = adjust_total(locked.value, locked.supplied, add);
        let stored = StoredAdjustment { fingerprint, outcome };
        tx.add_adjustment(total, id, &stored).await?;
        if stored.outcome.is_ok() {
            tx.add_to_total(total, add).await?;
            let for_key = if key.is_empty() { String::new() } else { format!(" for key {key:?}") };
            tx.log(&actor, event, name, Some(format!("{add:+}{for_key}: {reason}"))).await?;
        }
        tx.commit().await?;
        Ok(TotalAnswer { outcome: stored.outcome, replayed: false })
    }
}
