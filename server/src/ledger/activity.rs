//! Sums up what commands did, for the metrics and the console's overview.
//!
//! These sums are stored every few seconds, apart from the receipts, so a crash loses the last few.

use std::{collections::BTreeMap, sync::Mutex};

use serde::Serialize;
use statledger_shared::{Cause, Kind, MAX_AMOUNT, Receipt, RefusalCode};
use utoipa::ToSchema;

use super::{Ledger, Result, group::Committed};
use crate::{
    json::word,
    store::{Activity, Measure},
};

const HOUR_MS: i64 = 3_600_000;
const APPLIED: &str = "applied";

#[derive(Default)]
pub(super) struct Tally(Mutex<Activity>);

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

fn add_up<'a>(receipt: &'a Receipt, is_action: impl Fn(&str) -> bool, sums: &mut Sums<'a>) {
    let mut add = |measure, name, part, amount: i64| {
        let sum = sums.entry((measure, name, part)).or_default();
        *sum = (*sum + amount).min(MAX_AMOUNT);
    };
    let detail = &receipt.detail;
    // A caller may send any name, and each must not get a series of its own.
    let action = detail.action.as_deref().filter(|name| is_action(name)).map(Label::Name);
    let kind = Label::Kind(receipt.kind);
    let outcome = detail.refusal.as_ref().map_or(Label::Name(APPLIED), |r| Label::Refusal(r.code));
    add(
        Measure::Commands,
        action.filter(|_| receipt.kind == Kind::Action).unwrap_or(kind),
        outcome,
        1,
    );

    for (index, change) in receipt.changes.iter().enumerate() {
        // These only move an amount.
        if matches!(change.cause, Cause::Hold | Cause::Release | Cause::Transfer) {
            continue;
        }
        let source =
            action.filter(|_| index >= detail.accrued).unwrap_or(Label::Cause(change.cause));
        let measure = if change.delta < 0 { Measure::Drained } else { Measure::Created };
        add(measure, Label::Name(&change.stat), source, change.delta.abs());
    }
    for (stat, spent) in &detail.spent {
        add(Measure::Drained, Label::Name(stat), action.unwrap_or(kind), *spent);
    }
}

#[derive(Default, Serialize, ToSchema)]
pub struct Overview {
    /// The start of the first hour that is counted.
    pub since_ms: i64,
    pub now_ms: i64,
    /// Receipts by action, or by `(kind)` for other commands, and then by `applied` or refusal code.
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

impl Ledger {
    pub(super) fn record_activity(&self, committed: &Committed) {
        let answers = committed.replies.iter().flat_map(|(_, reply)| &reply.answers).flatten();
        self.metrics.repeats.inc_by(answers.filter(|answer| answer.replayed).count() as u64);

        let economies = self.economies();
        let mut sums = Sums::new();
        for stored in committed.writes.iter().flat_map(|write| &write.receipts) {
            add_up(
                &stored.receipt,
                |name| economies.current().actions.contains_key(name),
                &mut sums,
            );
        }
        let hour_ms = committed.pulse.now_ms() / HOUR_MS * HOUR_MS;
        let mut tally = self.tally.0.lock().unwrap();
        for ((measure, name, part), sum) in sums {
            let (name, part) = (name.text(), part.text());
            self.export(measure, &name, &part, sum as u64);
            let total = tally.entry((hour_ms, measure, name, part)).or_default();
            *total = (*total + sum).min(MAX_AMOUNT);
        }
    }

    fn export(&self, measure: Measure, name: &str, part: &str, sum: u64) {
        let stat = || [("stat", name.to_owned())];
        match measure {
            Measure::Created => self.metrics.created.get_or_create(&stat()).inc_by(sum),
            Measure::Drained => self.metrics.spent.get_or_create(&stat()).inc_by(sum),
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
    pub(super) async fn flush_activity(&self) {
        let activity = std::mem::take(&mut *self.tally.0.lock().unwrap());
        if !activity.is_empty()
            && let Err(error) = self.database.add_activity(&activity).await
        {
            tracing::warn!(%error, "the overview will miss the last few seconds");
        }
    }

    /// The present hour and those before it, on all servers.
    pub async fn overview(&self, hours: i64) -> Result<Overview> {
        self.flush_activity().await;
        let now_ms = self.refresh().await?.0.now_ms();
        let since_ms = (now_ms / HOUR_MS + 1 - hours) * HOUR_MS;
        let mut overview = Overview { since_ms, now_ms, ..Overview::default() };
        let mut by_hour = BTreeMap::new();
        for (measure, totals) in [
            (Measure::Commands, &mut overview.commands),
            (Measure::Created, &mut overview.created),
            (Measure::Drained, &mut overview.drained),
        ] {
            for (at_ms, name, part, sum) in self.database.activity_since(measure, since_ms).await? {
                if measure == Measure::Commands {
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
}
