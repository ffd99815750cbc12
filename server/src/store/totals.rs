//! An operator's adjustment of a pool or a counter.

use statledger_shared::{Refusal, decide::adjust_total};
use uuid::Uuid;

use super::{Database, Result, conn::args, from_json, to_json};

#[derive(Clone, Debug)]
pub enum Total {
    Pool { name: String },
    Counter { name: String, key: String },
}

pub struct TotalAdjustment {
    pub id: Uuid,
    pub total: Total,
    pub add: i64,
    pub actor: String,
    pub reason: String,
}

pub struct Adjusted {
    /// The new total.
    pub answer: std::result::Result<i64, Refusal>,
    /// For an id that was taken, the fingerprint that it is stored with.
    pub stored: Option<i64>,
}

impl Database {
    pub async fn adjust_total(&self, new: &TotalAdjustment, fingerprint: i64) -> Result<Adjusted> {
        let mut conn = self.transaction().await?;
        // The lock that comes with the read also puts duplicates in a row.
        let (kind, name, have, used) = match &new.total {
            Total::Pool { name } => {
                let sql = "SELECT remaining, supplied FROM pools WHERE name = $1 {lock}";
                let (remaining, supplied) = conn.one(sql, args![name]).await?;
                ("pool", name, remaining, supplied)
            }
            Total::Counter { name, key } => {
                let sql = "INSERT INTO counters (name, key, stripe, value)
                    VALUES ($1, $2, 'adjusted', 0)
                    ON CONFLICT (name, key, stripe) DO UPDATE SET value = counters.value";
                conn.execute(sql, args![name, key]).await?;
                let value =
                    conn.stripes(name, key).await?.into_values().fold(0, i64::saturating_add);
                ("counter", name, value, value)
            }
        };
        let scope = format!("{kind}:{name}");
        let sql = "SELECT fingerprint, answer FROM shared_ids WHERE scope = $1 AND id = $2";
        if let Some((stored, answer)) =
            conn.optional::<(i64, String)>(sql, args![&scope, new.id]).await?
        {
            conn.rollback().await?;
            return Ok(Adjusted { answer: from_json(&answer, &scope)?, stored: Some(stored) });
        }

        let answer = adjust_total(have, used, new.add);
        let sql = "INSERT INTO shared_ids (scope, id, fingerprint, answer) VALUES ($1, $2, $3, $4)";
        conn.execute(sql, args![&scope, new.id, fingerprint, to_json(&answer)]).await?;
        if answer.is_ok() {
            let mut note = format!("{:+}", new.add);
            match &new.total {
                Total::Pool { .. } => {
                    let sql =
                        "UPDATE pools SET remaining = remaining + $2, supplied = supplied + $2
                        WHERE name = $1";
                    conn.execute(sql, args![name, new.add]).await?;
                }
                Total::Counter { key, .. } => {
                    let sql = "UPDATE counters SET value = value + $3
                        WHERE name = $1 AND key = $2 AND stripe = 'adjusted'";
                    conn.execute(sql, args![name, key, new.add]).await?;
                    if !key.is_empty() {
                        note += &format!(" for key {key:?}");
                    }
                }
            }
            let note = Some(format!("{note}: {}", new.reason));
            conn.log(&new.actor, &format!("{kind}_adjusted"), name, note).await?;
        }
        conn.commit().await?;
        Ok(Adjusted { answer, stored: None })
    }
}
