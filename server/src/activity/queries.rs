//! Hourly sums of what the commands did, and the log of other changes.

use std::{collections::BTreeMap, fmt::Debug};

use serde::Serialize;
use statledger_shared::MAX_AMOUNT;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    database::{Database, Rows, args, named_row},
    error::Result,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    /// Named by action or kind, in parts by `applied` or refusal code.
    Commands,
    /// Named by stat, in parts by action or cause.
    Created,
    Drained,
}

impl Measure {
    fn name(self) -> &'static str {
        match self {
            Self::Commands => "commands",
            Self::Created => "created",
            Self::Drained => "drained",
        }
    }
}

/// Totals by hour, measure, name and part.
pub type HourlySums = BTreeMap<(i64, Measure, String, String), i64>;

named_row! {
    pub struct ActivityRow {
        pub hour_ms: i64,
        pub name: String,
        pub part: String,
        pub total: i64,
    }
}

fn add_to_existing() -> String {
    format!(
        "ON CONFLICT (hour_ms, measure, name, part)
        DO UPDATE SET total = CASE WHEN activity.total + excluded.total > {MAX_AMOUNT}
            THEN {MAX_AMOUNT} ELSE activity.total + excluded.total END"
    )
}

pub async fn add_activity(database: &Database, sums: &HourlySums) -> Result<()> {
    let rows = Rows::of(sums)
        .column("hour_ms", |((hour_ms, ..), _)| *hour_ms)
        .column("measure", |((_, measure, ..), _)| measure.name())
        .column("name", |((.., name, _), _)| name)
        .column("part", |((.., part), _)| part)
        .column("total", |(_, total)| *total)
        .build();
    let sql = format!(
        "INSERT INTO activity (hour_ms, measure, name, part, total)
        SELECT * FROM {{rows}} WHERE true {}",
        add_to_existing()
    );
    let mut tx = database.transaction().await?;
    tx.execute_rows(&sql, rows).await?;
    tx.commit().await
}

/// Adds the sums of the hours that have not begun to those of the running one.
pub async fn bring_activity_back(database: &Database, now_ms: i64) -> Result<()> {
    let mut tx = database.transaction().await?;
    let sql = format!(
        "INSERT INTO activity (hour_ms, measure, name, part, total)
        SELECT $1 / 3600000 * 3600000, measure, name, part,
            CASE WHEN SUM(total) > {MAX_AMOUNT} THEN {MAX_AMOUNT} ELSE SUM(total) END
        FROM activity WHERE hour_ms > $1 GROUP BY measure, name, part {}",
        add_to_existing()
    );
    tx.execute(&sql, args![now_ms]).await?;
    tx.execute("DELETE FROM activity WHERE hour_ms > $1", args![now_ms]).await?;
    tx.commit().await
}

/// The rows from that hour on.
pub async fn activity_since(
    database: &Database,
    measure: Measure,
    hour_ms: i64,
) -> Result<Vec<ActivityRow>> {
    let sql = "SELECT hour_ms, name, part, total FROM activity
        WHERE hour_ms >= $1 AND measure = $2";
    database.reader().await?.fetch(sql, args![hour_ms, measure.name()]).await
}

named_row! {
    #[derive(Serialize, ToSchema)]
    pub struct LogEntry {
        pub id: Uuid,
        pub at_ms: i64,
        pub actor: String,
        /// `economy_published`, `key_created`, `key_revoked`, `player_erased`, `pool_adjusted` or
        /// `counter_adjusted`.
        pub event: String,
        /// The version, key, pool or counter, or a keyed hash of the erased player's id.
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
