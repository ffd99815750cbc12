//! The sums that one write adds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statledger_shared::{
    Cause, Economy, Kind, MAX_AMOUNT, Receipt, RefusalCode,
    decide::{StoredReceipt, Write},
};

use crate::{json::word, metrics::Metrics};

pub const APPLIED: &str = "applied";
/// These happen without a command, so they are counted by name but in no hour's total.
pub const EVENTS: [Kind; 2] = [Kind::Create, Kind::Timeout];
/// After how many days a player's return is counted.
pub const RETENTION_DAYS: [(i64, &str); 3] = [(1, "1"), (7, "7"), (30, "30")];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// Named by action or kind, in parts by `applied` or refusal code.
    Commands,
    /// Named by stat, in parts by action or cause.
    Created,
    Drained,
    /// Named `active`, `new` or `returned`, the last in parts by the player's age in days.
    Players,
}

/// An action, or else a word of the contract in brackets, which no action's name can be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label<'a> {
    Name(&'a str),
    Kind(Kind),
    Cause(Cause),
    Refusal(RefusalCode),
}

impl Label<'_> {
    pub fn text(self) -> String {
        match self {
            Self::Name(name) => name.into(),
            Self::Kind(kind) => format!("({})", word(&kind)),
            Self::Cause(cause) => format!("({})", word(&cause)),
            Self::Refusal(code) => word(&code),
        }
    }
}

/// A measure, a name and a part.
pub type Series<'a> = (Measure, Label<'a>, Label<'a>);

/// Sorted, with each series once. Most writes have a few, so this is no map.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sums<'a>(pub Vec<(Series<'a>, i64)>);

impl<'a> Sums<'a> {
    pub fn of(write: &'a Write, economy: &Economy) -> Self {
        let mut sums = Self::default();
        for StoredReceipt { receipt, fingerprint } in &write.receipts {
            // A command may write several receipts, of which only its own has a fingerprint.
            if *fingerprint != 0 || EVENTS.contains(&receipt.kind) {
                sums.count(receipt, economy);
            }
            sums.add_amounts(receipt, economy);
        }
        if let Some(player) = write.state() {
            let mut count =
                |name, part| sums.add((Measure::Players, Label::Name(name), Label::Name(part)), 1);
            if write.read.is_none() {
                count("new", "");
            }
            if player.active_date > write.read.as_ref().map_or(0, |read| read.active_date) {
                count("active", "");
                let age = player.created_ms.map(|ms| player.active_date - economy.date_at(ms));
                RETENTION_DAYS
                    .iter()
                    .filter(|it| Some(it.0) == age)
                    .for_each(|it| count("returned", it.1));
            }
        }
        sums
    }

    fn add(&mut self, series: Series<'a>, amount: i64) {
        match self.0.binary_search_by(|(known, _)| known.cmp(&series)) {
            Ok(position) => self.0[position].1 = (self.0[position].1 + amount).min(MAX_AMOUNT),
            Err(position) => self.0.insert(position, (series, amount)),
        }
    }

    fn count(&mut self, receipt: &'a Receipt, economy: &Economy) {
        let action = known_action(receipt, economy).filter(|_| receipt.kind == Kind::Action);
        let refusal = receipt.detail.refusal.as_ref();
        let outcome = refusal.map_or(Label::Name(APPLIED), |refusal| Label::Refusal(refusal.code));
        self.add((Measure::Commands, action.unwrap_or(Label::Kind(receipt.kind)), outcome), 1);
    }

    fn add_amounts(&mut self, receipt: &'a Receipt, economy: &Economy) {
        let mut add = |measure, stat: &'a String, part, amount: i64| {
            if let Some(name) = economy.counts_under(stat) {
                self.add((measure, Label::Name(name), part), amount);
            }
        };
        let (detail, action) = (&receipt.detail, known_action(receipt, economy));
        // Of a parcel between players, only `extra` is made and only the fee is destroyed.
        let is_trade = receipt.kind == Kind::Accept && detail.from.is_some();
        for (index, change) in receipt.changes.iter().enumerate() {
            let only_moves = matches!(
                change.cause,
                Cause::Hold | Cause::Release | Cause::Transfer | Cause::Rename
            );
            if only_moves || is_trade && change.cause == Cause::Parcel {
                continue;
            }
            let is_own = index >= detail.accrued && change.cause != Cause::Auto;
            let source = action.filter(|_| is_own).unwrap_or(Label::Cause(change.cause));
            add(
                if change.delta < 0 { Measure::Drained } else { Measure::Created },
                &change.stat,
                source,
                change.delta.abs(),
            );
        }
        let source = action.unwrap_or(Label::Kind(receipt.kind));
        for (stat, spent) in if is_trade { &detail.fee } else { &detail.spent } {
            add(Measure::Drained, stat, source, *spent);
        }
        detail.extra.iter().for_each(|(stat, extra)| add(Measure::Created, stat, source, *extra));
    }
}

/// The receipt's action, if the economy has it. A caller may send any name, and each must not get a
/// series of its own.
fn known_action<'a>(receipt: &'a Receipt, economy: &Economy) -> Option<Label<'a>> {
    let action = receipt.detail.action.as_deref();
    action.filter(|name| economy.actions.contains_key(*name)).map(Label::Name)
}

/// Adds what these writes did to this server's metrics.
pub fn export(writes: &[Write], economy: &Economy, metrics: &Metrics) {
    let mut totals = BTreeMap::<_, u64>::new();
    for (series, sum) in writes.iter().flat_map(|write| Sums::of(write, economy).0) {
        *totals.entry(series).or_default() += sum as u64;
    }
    for ((measure, name, part), sum) in totals {
        match measure {
            Measure::Created => {
                _ = metrics.stat_created.get_or_create(&[("stat", name.text())]).inc_by(sum)
            }
            Measure::Drained => {
                _ = metrics.stat_spent.get_or_create(&[("stat", name.text())]).inc_by(sum)
            }
            Measure::Commands => {
                let is_applied = part == Label::Name(APPLIED);
                let (outcome, code) =
                    if is_applied { (APPLIED, String::new()) } else { ("refused", part.text()) };
                let labels = [("action", name.text()), ("outcome", outcome.into()), ("code", code)];
                metrics.commands.get_or_create(&labels).inc_by(sum);
            }
            Measure::Players => {}
        }
    }
}
