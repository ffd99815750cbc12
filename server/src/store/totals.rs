//! The rows that an operator's adjustment of a pool or a counter reads and writes.

use statledger_shared::Refusal;
use uuid::Uuid;

use super::{
    Result,
    conn::{Transaction, args},
    from_json, to_json,
};

/// An amount that belongs to no one player.
#[derive(Clone, Copy, Debug)]
pub enum Total<'a> {
    Pool { name: &'a str },
    Counter { name: &'a str, key: &'a str },
}

impl Total<'_> {
    /// An adjustment's id is unique within this.
    fn scope(self) -> String {
        match self {
            Self::Pool { name } => format!("pool:{name}"),
            Self::Counter { name, .. } => format!("counter:{name}"),
        }
    }
}

pub struct LockedTotal {
    pub value: i64,
    /// For a pool this includes the stock that is out. For a counter it is the value.
    pub supplied: i64,
}

/// What is kept under an adjustment's id, to answer a repeat with.
pub struct StoredAdjustment {
    pub fingerprint: i64,
    /// The new total, or why it stayed as it was.
    pub outcome: std::result::Result<i64, Refusal>,
}

impl Transaction {
    /// Keeps every other adjustment of this total waiting until the transaction ends.
    pub async fn lock_total(&mut self, total: Total<'_>) -> Result<LockedTotal> {
        match total {
            Total::Pool { name } => {
                let sql = "SELECT remaining, supplied FROM pools WHERE name = $1 {lock}";
                let (value, supplied) = self.one(sql, args![name]).await?;
                Ok(LockedTotal { value, supplied })
            }
            Total::Counter { name, key } => {
                // Adjustments have a stripe of their own, which may not exist yet. An upsert that
                // changes nothing locks it either way. Counts go on in the other stripes, and only
                // ever add.
                let sql = "INSERT INTO counters (name, key, stripe_name, value)
                    VALUES ($1, $2, 'adjusted', 0)
                    ON CONFLICT (name, key, stripe_name) DO UPDATE SET value = counters.value";
                self.execute(sql, args![name, key]).await?;
                let stripes = self.stripes(name, key).await?;
                let value = stripes.into_values().fold(0, i64::saturating_add);
                Ok(LockedTotal { value, supplied: value })
            }
        }
    }

    /// The total must be locked.
    pub async fn add_to_total(&mut self, total: Total<'_>, add: i64) -> Result<()> {
        match total {
            Total::Pool { name } => {
                let sql = "UPDATE pools SET remaining = remaining + $2, supplied = supplied + $2
                    WHERE name = $1";
                self.execute(sql, args![name, add]).await
            }
            Total::Counter { name, key } => {
                let sql = "UPDATE counters SET value = value + $3
                    WHERE name = $1 AND key = $2 AND stripe_name = 'adjusted'";
                self.execute(sql, args![name, key, add]).await
            }
        }
    }

    pub async fn adjustment(
        &mut self,
        total: Total<'_>,
        id: Uuid,
    ) -> Result<Option<StoredAdjustment>> {
        let scope = total.scope();
        let sql = "SELECT fingerprint, answer FROM shared_ids WHERE scope = $1 AND id = $2";
        let row: Option<(i64, String)> = self.optional(sql, args![&scope, id]).await?;
        let Some((fingerprint, answer)) = row else { return Ok(None) };
        Ok(Some(StoredAdjustment { fingerprint, outcome: from_json(&answer, &scope)? }))
    }

    pub async fn add_adjustment(
        &mut self,
        total: Total<'_>,
        id: Uuid,
        StoredAdjustment { fingerprint, outcome }: &StoredAdjustment,
    ) -> Result<()> {
        let sql = "INSERT INTO shared_ids (scope, id, fingerprint, answer) VALUES ($1, $2, $3, $4)";
        self.execute(sql, args![total.scope(), id, *fingerprint, to_json(outcome)]).await
    }
}
