//! When the economy's windows are open over the coming days.

use std::collections::BTreeMap;

use jiff::{
    Timestamp, ToSpan,
    tz::{TimeZone, TimeZoneDatabase},
};
use serde::Serialize;
use statledger_shared::Economy;
use utoipa::ToSchema;

/// No further day is added to a calendar that has this many openings. A window begins about one
/// opening a day at most, so the last day's are bounded by the size of the file.
const MAX_OPENINGS: usize = 2000;

#[derive(Serialize, ToSchema)]
pub struct WindowCalendar {
    now_ms: i64,
    timezone: String,
    /// The dates that are covered, from today in the economy's zone, such as `2026-01-05`.
    dates: Vec<String>,
    /// There are fewer dates than were asked for, because of the number of openings.
    cut: bool,
    /// Each window's present or next opening, however far off, and its later ones that begin on
    /// the dates. A window that is over has none.
    windows: BTreeMap<String, Vec<Opening>>,
}

#[derive(Serialize, ToSchema)]
struct Opening {
    /// Null if it has always been open.
    from: Option<Edge>,
    /// Exclusive. Null if it never closes.
    until: Option<Edge>,
}

#[derive(Serialize, ToSchema)]
struct Edge {
    at_ms: i64,
    /// The date and time in the economy's zone, such as `2026-01-05T18:00:00`.
    local: String,
}

impl WindowCalendar {
    pub fn new(economy: &Economy, now_ms: i64, days: usize) -> Self {
        let zone = TimeZoneDatabase::bundled().get(&economy.timezone);
        let zone = zone.expect("the file was checked against the same zones");
        let edge = |at_ms| Edge { at_ms, local: local(&zone, at_ms).to_string() };
        let opening_at = |name: &str, at_ms| {
            let (from_ms, until_ms) = economy.window(name)?.opening(at_ms)?;
            Some(Opening { from: (from_ms > 0).then(|| edge(from_ms)), until: until_ms.map(edge) })
        };
        let first = |name: &String| (name.clone(), Vec::from_iter(opening_at(name, now_ms)));
        let mut windows: BTreeMap<_, _> = economy.windows.keys().map(first).collect();

        let (mut dates, mut count) = (Vec::new(), 0);
        for date in local(&zone, now_ms).date().series(1.day()).take(days) {
            let date = date.to_string();
            let has_begun = |edge: &Edge| edge.local[..date.len()] <= *date;
            for (name, openings) in &mut windows {
                while let Some(end) = openings.last().and_then(|last| last.until.as_ref())
                    && has_begun(end)
                    && let Some(next) = opening_at(name, end.at_ms)
                    && next.from.as_ref().is_some_and(has_begun)
                {
                    openings.push(next);
                    count += 1;
                }
            }
            dates.push(date);
            if count >= MAX_OPENINGS {
                break;
            }
        }
        Self { now_ms, timezone: economy.timezone.clone(), cut: dates.len() < days, dates, windows }
    }
}

fn local(zone: &TimeZone, at_ms: i64) -> jiff::civil::DateTime {
    zone.to_datetime(Timestamp::from_millisecond(at_ms).unwrap_or(Timestamp::MAX))
}
