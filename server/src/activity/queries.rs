//! The log of changes that leave no receipt, and what was paid on each day.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    database::{Database, args, named_row},
    error::Result,
};

named_row! {
    #[derive(Serialize, ToSchema)]
    pub struct LogEntry {
        pub id: Uuid,
        pub at_ms: i64,
        pub actor: String,
        /// `economy_published`, `key_created`, `key_revoked`, `player_erased`, `pool_adjusted`,
        /// `counter_adjusted`, `parcel_sent`, `parcel_withdrawn` or `name_changed`.
        pub event: String,
        /// The version, key, pool, counter, parcel or tag, or a keyed hash of the erased player's id.
        pub subject: String,
        pub note: Option<String>,
    }
}

/// Newest first.
pub async fn log_entries(
    database: &Database,
    before: Option<Uuid>,
    limit: i64,
) -> Result<Vec<LogEntry>> {
    let sql = "SELECT id, at_ms, actor, event, subject, note FROM log
        WHERE id < $1 ORDER BY id DESC LIMIT $2";
    let before = before.unwrap_or(Uuid::max());
    database.reader().await?.fetch(sql, args![before, limit]).await
}

/// From that date on: the revenue of each date and currency, and how many paid on each date.
pub async fn sales_since(
    database: &Database,
    date: i64,
) -> Result<(Vec<(i64, String, i64)>, Vec<(i64, i64)>)> {
    let mut conn = database.reader().await?;
    let revenue = "SELECT date, currency, CAST(SUM(revenue) AS BIGINT) FROM product_orders WHERE date >= $1 GROUP BY date, currency";
    let payers =
        "SELECT date, COUNT(DISTINCT payer) FROM product_orders WHERE date >= $1 GROUP BY date";
    Ok((conn.fetch(revenue, args![date]).await?, conn.fetch(payers, args![date]).await?))
}
