//! What a simulation found. These types are its JSON, and the modules word and draw them.

mod chart;
mod page;
mod tables;

use std::{collections::BTreeMap, fmt};

use serde::Serialize;
use statledger_shared::{Cause, RefusalCode};

use crate::words::{counted, percent};

#[derive(Debug, PartialEq, Serialize)]
pub struct Report {
    pub players: usize,
    pub start: String,
    pub days: usize,
    pub seed: u64,
    pub kinds: Vec<KindReport>,
    /// The stats, the families and the values.
    pub stats: Vec<Series>,
    pub actions: Vec<ActionReport>,
    /// For each day, the share of the time in sessions in which there was nothing to do.
    pub waiting: Vec<f64>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct KindReport {
    pub name: String,
    pub players: usize,
    pub waiting: f64,
    /// Of each series, at the end.
    pub medians: BTreeMap<String, f64>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Series {
    pub name: String,
    pub kind: SeriesKind,
    #[serde(skip)]
    was: Option<String>,
    /// At the end of each day.
    pub days: Vec<Band<f64>>,
    /// The largest first.
    pub sources: Vec<Flow>,
    pub sinks: Vec<Flow>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SeriesKind {
    Stat,
    Family,
    Value,
}

/// Eight in ten players lie between its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Band<T> {
    pub p10: T,
    pub median: T,
    pub p90: T,
}

/// It has either an action or another cause.
#[derive(Debug, PartialEq, Serialize)]
pub struct Flow {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The mean over all players, for the whole run.
    pub per_player: f64,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct ActionReport {
    pub name: String,
    #[serde(skip)]
    pub(crate) was: Option<String>,
    pub backend_only: bool,
    /// It runs by itself. Its uses are then runs, and it counts as affordable once one is seen.
    pub automatic: bool,
    pub uses_per_player: f64,
    /// The share of players who could perform it at some time.
    pub reached: f64,
    /// Since the player's creation. `None` where that many never could.
    pub first_affordable_ms: Band<Option<i64>>,
    /// The commonest first.
    pub stuck: Vec<Obstacle>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Obstacle {
    pub code: RefusalCode,
    /// The stat, family, condition or pool that the refusal names.
    pub subject: Option<String>,
    /// Of all players.
    pub share: f64,
}

/// A report, and perhaps that of an older file with the same players and seed.
#[derive(Serialize)]
pub struct Comparison {
    pub file: String,
    #[serde(flatten)]
    pub report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Box<Comparison>>,
}

impl Series {
    pub(crate) fn new(name: &str, kind: SeriesKind, was: Option<String>) -> Self {
        let (days, sources, sinks) = Default::default();
        Self { name: name.into(), kind, was, days, sources, sinks }
    }

    fn last(&self) -> Band<f64> {
        self.days.last().copied().unwrap_or_default()
    }
}

impl Band<f64> {
    /// Each is an amount that some player has.
    pub(crate) fn of(mut amounts: Vec<f64>) -> Self {
        amounts.sort_by(f64::total_cmp);
        let last = amounts.len().saturating_sub(1);
        let at = |percent: usize| amounts.get(last * percent / 100).copied().unwrap_or(0.0);
        Self { p10: at(10), median: at(50), p90: at(90) }
    }
}

impl Flow {
    /// Causes are in brackets, since an action may have the same name.
    fn label(&self) -> String {
        let cause = self.cause.map(|cause| format!("({cause:?})").to_lowercase());
        self.action.clone().or(cause).unwrap_or_default()
    }
}

impl Report {
    /// The mean over the kinds, by their numbers of players.
    fn waiting(&self) -> String {
        let sum: f64 = self.kinds.iter().map(|kind| kind.waiting * kind.players as f64).sum();
        percent(sum / self.players as f64)
    }
}

impl Comparison {
    pub fn to_html(&self) -> String {
        page::html(self)
    }

    fn old_report(&self) -> Option<&Report> {
        self.old.as_ref().map(|old| &old.report)
    }

    fn old_series(&self, new: &Series) -> Option<&Series> {
        let is_same =
            |old: &&Series| [Some(&new.name), new.was.as_ref()].contains(&Some(&old.name));
        self.old_report()?.stats.iter().find(is_same)
    }

    fn old_action(&self, new: &ActionReport) -> Option<&ActionReport> {
        let names = [Some(&new.name), new.was.as_ref()];
        self.old_report()?.actions.iter().find(|old| names.contains(&Some(&old.name)))
    }

    fn setting(&self) -> String {
        let Report { players, days, start, seed, .. } = &self.report;
        let (players, days) = (counted(*players, "player"), counted(*days, "day"));
        let old = self.old.as_ref().map(|old| format!(" \"Before\" is {}.", old.file));
        format!("{players} for {days} from {start}, with seed {seed}.{}", old.unwrap_or_default())
    }

    fn waiting(&self) -> String {
        let before = self.old_report().map(|old| format!(" (before: {})", old.waiting()));
        let (now, before) = (self.report.waiting(), before.unwrap_or_default());
        format!("The average player has nothing to do for {now} of their time in the game{before}.")
    }
}

/// The short form, for a terminal.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}\n", self.file, self.setting())?;
        for table in [tables::stats(self), tables::actions(self)] {
            if !table.rows.is_empty() {
                writeln!(f, "{}", table.to_text())?;
            }
        }
        writeln!(f, "{}", self.waiting())
    }
}
