//! Hourly sums of what the commands did.

use std::collections::BTreeMap;

use statledger_shared::MAX_AMOUNT;

use super::{
    Database, Result,
    conn::{Rows, args, named_row},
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

impl Database {
    pub async fn add_activity(&self, sums: &HourlySums) -> Result<()> {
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
        let mut tx = self.transaction().await?;
        tx.execute_rows(&sql, rows).await?;
        tx.commit().await
    }

    /// Adds the sums of the hours that have not begun to those of the running one.
    pub async fn bring_activity_back(&self, now_ms: i64) -> Result<()> {
        let mut tx = self.transaction().await?;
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
    pub async fn activity_since(&self, measure: Measure, hour_ms: i64) -> Result<Vec<ActivityRow>> {
        let sql = "SELECT hour_ms, name, part, total FROM activity
            WHERE hour_ms >= $1 AND measure = $2";
        self.reader().await?.fetch(sql, args![hour_ms, measure.name()]).await
    }
}
