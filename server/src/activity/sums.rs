//! Sums up what commands did, for the metrics and the console's overview.
//!
//! These sums are stored every few seconds, apart from the receipts, so a crash loses the last few.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use serde::Serialize;
use statledger_shared::{
    Cause, Economy, Kind, MAX_AMOUNT, Receipt, RefusalCode,
    decide::{Answer, Write},
};
use utoipa::ToSchema;
use uuid::Uuid;

use super::queries::{self, ActivityRow, HourlySums, LogEntry, Measure};
use crate::{
    clock::DbNow, database::Database, economy::current::Economies, error::Result, json::word,
    metrics::Metrics,
};

const HOUR_MS: i64 = 3_600_000;
const APPLIED: &str = "applied";
/// These happen without a command, so they are counted by name but in no hour's total.
const EVENTS: [Kind; 2] = [Kind::Create, Kind::Timeout];

/// An action, or else a word of the contract in brackets, which no action's name can be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label<'a> {
    Name(&'a str),
    Kind(Kind),
    Cause(Cause),
    Refusal(RefusalCode),
}

impl Label<'_> {
    fn text(self) -> String {
        match self {
            Self::Name(name) => name.into(),
            Self::Kind(kind) => format!("({})", word(&kind)),
            Self::Cause(cause) => format!("({})", word(&cause)),
            Self::Refusal(code) => word(&code),
        }
    }
}

type Sums<'a> = BTreeMap<(Measure, Label<'a>, Label<'a>), i64>;

/// The receipt's action, if the economy has it. A caller may send any name, and each must not get a
/// series of its own.
fn known_action<'a>(receipt: &'a Receipt, economy: &Economy) -> Option<Label<'a>> {
    let action = receipt.detail.action.as_deref();
    action.filter(|name| economy.actions.contains_key(*name)).map(Label::Name)
}

fn count<'a>(receipt: &'a Receipt, economy: &Economy, sums: &mut Sums<'a>) {
    let action = known_action(receipt, economy).filter(|_| receipt.kind == Kind::Action);
    let refusal = receipt.detail.refusal.as_ref();
    let outcome = refusal.map_or(Label::Name(APPLIED), |refusal| Label::Refusal(refusal.code));
    let name = action.unwrap_or(Label::Kind(receipt.kind));
    *sums.entry((Measure::Commands, name, outcome)).or_default() += 1;
}

fn add_amounts<'a>(receipt: &'a Receipt, economy: &Economy, sums: &mut Sums<'a>) {
    let mut add = |measure, stat: &'a String, part, amount: i64| {
        let Some(name) = economy.counts_under(stat) else { return };
        let sum = sums.entry((measure, Label::Name(name), part)).or_default();
        *sum = (*sum + amount).min(MAX_AMOUNT);
    };
    let (detail, kind) = (&receipt.detail, Label::Kind(receipt.kind));
    let action = known_action(receipt, economy);
    for (index, change) in receipt.changes.iter().enumerate() {
        // These only move an amount.
        if matches!(change.cause, Cause::Hold | Cause::Release | Cause::Transfer | Cause::Rename) {
            continue;
        }
        let is_own = index >= detail.accrued && change.cause != Cause::Auto;
        let source = action.filter(|_| is_own).unwrap_or(Label::Cause(change.cause));
        let measure = if change.delta < 0 { Measure::Drained } else { Measure::Created };
        add(measure, &change.stat, source, change.delta.abs());
    }
    for (stat, spent) in &detail.spent {
        add(Measure::Drained, stat, action.unwrap_or(kind), *spent);
    }
}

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
    database: Database,
    economies: Arc<Economies>,
    metrics: Arc<Metrics>,
    /// What has happened on this server since the last flush.
    unstored: Mutex<HourlySums>,
}

impl Activity {
    pub fn new(database: &Database, economies: &Arc<Economies>, metrics: &Arc<Metrics>) -> Self {
        let (database, economies, metrics) = (database.clone(), economies.clone(), metrics.clone());
        Self { database, economies, metrics, unstored: Mutex::default() }
    }

    pub fn record<'a>(
        &self,
        now: DbNow,
        answers: impl Iterator<Item = &'a Answer>,
        writes: &'a [Write],
    ) {
        let versions = self.economies.known();
        let mut sums = Sums::new();
        // Commands are counted by their answers, since one may write several receipts.
        for answer in answers {
            if answer.replayed {
                self.metrics.repeats.inc();
            } else {
                count(&answer.receipt, versions.current(), &mut sums);
            }
        }
        for stored in writes.iter().flat_map(|write| &write.receipts) {
            if EVENTS.contains(&stored.receipt.kind) {
                count(&stored.receipt, versions.current(), &mut sums);
            }
            add_amounts(&stored.receipt, versions.current(), &mut sums);
        }
        let hour_ms = now.game_ms() / HOUR_MS * HOUR_MS;
        let mut unstored = self.unstored.lock().unwrap();
        for ((measure, name, part), sum) in sums {
            let (name, part) = (name.text(), part.text());
            self.export(measure, &name, &part, sum as u64);
            let total = unstored.entry((hour_ms, measure, name, part)).or_default();
            *total = (*total + sum).min(MAX_AMOUNT);
        }
    }

    fn export(&self, measure: Measure, name: &str, part: &str, sum: u64) {
        let stat = || [("stat", name.to_owned())];
        match measure {
            Measure::Created => self.metrics.stat_created.get_or_create(&stat()).inc_by(sum),
            Measure::Drained => self.metrics.stat_spent.get_or_create(&stat()).inc_by(sum),
            Measure::Commands => {
                let (outcome, code) =
                    if part == APPLIED { (APPLIED, "") } else { ("refused", part) };
                let labels = [("action", name), ("outcome", outcome), ("code", code)];
                let labels = labels.map(|(label, value)| (label, value.to_owned()));
                self.metrics.commands.get_or_create(&labels).inc_by(sum)
            }
        };
    }

    /// Sums that fail to be stored are dropped, since they may have been stored all the same.
    pub async fn flush(&self) {
        let sums = std::mem::take(&mut *self.unstored.lock().unwrap());
        if !sums.is_empty()
            && let Err(error) = queries::add_activity(&self.database, &sums).await
        {
            tracing::warn!(%error, "the overview will miss the last few seconds");
        }
    }

    /// The present hour and those before it, on all servers.
    pub async fn overview(&self, hours: i64) -> Result<Overview> {
        self.flush().await;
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
            for row in queries::activity_since(&self.database, measure, since_ms).await? {
                let ActivityRow { hour_ms: at_ms, name, part, total: sum } = row;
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
