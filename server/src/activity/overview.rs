//! The sums of recent commands, by clock hour.

use std::{collections::BTreeMap, sync::Arc};

use serde::Serialize;
use statledger_shared::MAX_AMOUNT;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    days::{self, Days},
    queries::{self, LogEntry},
};
use crate::{
    database::Database,
    economy::current::Economies,
    error::Result,
    feed::follow::Feed,
    figures::{
        queries::sums::{SumRow, Table, since},
        row::HOUR_MS,
        sums::{APPLIED, EVENTS, Label, Measure},
    },
};

#[derive(Default, Serialize, ToSchema)]
pub struct Overview {
    /// The start of the first hour that is counted.
    pub since_ms: i64,
    pub now_ms: i64,
    /// Commands by action, or else by `(kind)`, and then by `applied` or refusal code. `(create)`
    /// and `(timeout)` count new players and holds that timed out, which are not commands.
    pub commands: BTreeMap<String, BTreeMap<String, i64>>,
    /// Amounts gained by stat, and then by action or `(cause)`.
    pub created: BTreeMap<String, BTreeMap<String, i64>>,
    /// Amounts given up, likewise.
    pub drained: BTreeMap<String, BTreeMap<String, i64>>,
    /// The hours that had any command, oldest first.
    pub hours: Vec<Hour>,
}

#[derive(Serialize, ToSchema)]
pub struct Hour {
    pub at_ms: i64,
    pub applied: i64,
    pub refused: i64,
}

pub struct Activity {
    pub database: Database,
    pub economies: Arc<Economies>,
    pub feed: Arc<Feed>,
}

impl Activity {
    /// Today and the days before it.
    pub async fn days(&self, count: i64) -> Result<Days> {
        self.feed.relay().await?;
        let (now, versions) = self.economies.refresh().await?;
        days::read(&self.database, versions.current().date_at(now.game_ms()), count).await
    }

    /// The present hour and those before it, on all servers.
    pub async fn overview(&self, hours: i64) -> Result<Overview> {
        self.feed.relay().await?;
        let now_ms = self.economies.refresh().await?.0.game_ms();
        let since_ms = (now_ms / HOUR_MS + 1 - hours) * HOUR_MS;
        let mut overview = Overview { since_ms, now_ms, ..Overview::default() };
        let events = EVENTS.map(|kind| Label::Kind(kind).text());
        let mut by_hour = BTreeMap::new();
        for (measure, totals) in [
            (Measure::Commands, &mut overview.commands),
            (Measure::Created, &mut overview.created),
            (Measure::Drained, &mut overview.drained),
        ] {
            for row in since(&self.database, Table::HOURS, measure, since_ms).await? {
                let SumRow { when: at_ms, name, part, total: sum } = row;
                if measure == Measure::Commands && !events.contains(&name) {
                    let hour =
                        by_hour.entry(at_ms).or_insert(Hour { at_ms, applied: 0, refused: 0 });
                    *(if part == APPLIED { &mut hour.applied } else { &mut hour.refused }) += sum;
                }
                let total = totals.entry(name).or_default().entry(part).or_default();
                *total = (*total + sum).min(MAX_AMOUNT);
            }
        }
        overview.hours = by_hour.into_values().collect();
        Ok(overview)
    }

    /// The changes that leave no receipt, newest first.
    pub async fn log(&self, before: Option<Uuid>, limit: usize) -> Result<Vec<LogEntry>> {
        queries::log_entries(&self.database, before, limit as i64).await
    }
}
