//! Hourly sums of what the commands did.

use std::collections::BTreeMap;

use statledger_shared::MAX_AMOUNT;

use super::{
    Database, Result,
    conn::{Rows, args},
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
pub type Activity = BTreeMap<(i64, Measure, String, String), i64>;

impl Database {
    pub async fn add_activity(&self, activity: &Activity) -> Result<()> {
        let rows = Rows::of(activity)
            .column("hour_ms", |((hour_ms, ..), _)| *hour_ms)
            .column("measure", |((_, measure, ..), _)| measure.name())
            .column("name", |((.., name, _), _)| name)
            .column("part", |((.., part), _)| part)
            .column("total", |(_, total)| *total)
            .build();
        let sql = format!(
            "INSERT INTO activity (hour_ms, measure, name, part, total)
            SELECT * FROM {{rows}} WHERE true ON CONFLICT (hour_ms, measure, name, part)
            DO UPDATE SET total = CASE WHEN activity.total + excluded.total > {MAX_AMOUNT}
                THEN {MAX_AMOUNT} ELSE activity.total + excluded.total END"
        );
        let mut conn = self.transaction().await?;
        conn.execute_rows(&sql, rows).await?;
        conn.commit().await
    }

    /// Hour, name, part and total of each row from that hour on.
    pub async fn activity_since(
        &self,
        measure: Measure,
        hour_ms: i64,
    ) -> Result<Vec<(i64, String, String, i64)>> {
        let sql = "SELECT hour_ms, name, part, total FROM activity
            WHERE hour_ms >= $1 AND measure = $2";
        self.reader().await?.fetch(sql, args![hour_ms, measure.name()]).await
    }
}
