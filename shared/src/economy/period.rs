//! The game's days, weeks and months: their numbers, their ends, and the resets that follow them.

use serde::{Deserialize, Deserializer, Serialize, de::IntoDeserializer};

use super::{
    calendar::{Calendar, WEEKDAYS, first_of_month, month_of},
    window::{Schedule, Window},
};
use crate::base::{Amounts, BTreeMap, NEVER};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Period {
    Day,
    Week,
    Month,
    Ever,
}

/// What a limit counts in, and what a reset waits for the end of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Per {
    Period(Period),
    Window(String),
}

impl<'de> Deserialize<'de> for Per {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let period: Result<_, D::Error> = Period::deserialize(name.as_str().into_deserializer());
        Ok(period.map_or(Self::Window(name), Self::Period))
    }
}

/// The period that was running when a version last moved the start of periods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MovedPeriod {
    period: Period,
    number: i64,
    start_ms: i64,
    end_ms: i64,
    /// Added to the calendar's number for each later period, so that none is skipped or repeated.
    shift: i64,
}

/// The periods and windows of one version of the economy.
#[derive(Clone, Copy)]
pub(crate) struct Periods<'e> {
    pub since_ms: i64,
    pub calendar: &'e Calendar,
    pub week_starts: &'e str,
    pub windows: &'e BTreeMap<String, Window>,
    pub moved: &'e [MovedPeriod],
    pub left_openings: &'e Amounts,
}

impl<'e> Periods<'e> {
    fn window(&self, name: &str) -> Option<Schedule<'e>> {
        Some(Schedule { window: self.windows.get(name)?, calendar: self.calendar })
    }

    /// The first instant after `at_ms` at which a period starts.
    pub fn next_start_ms(&self, period: Period, at_ms: i64) -> Option<i64> {
        match self.moved(period) {
            Some(moved) if at_ms < moved.start_ms => Some(moved.start_ms),
            Some(moved) if at_ms < moved.end_ms => Some(moved.end_ms),
            _ => self.calendar_start_ms(period, self.calendar_number(period, at_ms) + 1),
        }
    }

    /// The first instant after `at_ms` at which a period ends or a window closes.
    pub fn next_end_ms(&self, per: &Per, at_ms: i64) -> i64 {
        let end_ms = match per {
            Per::Period(period) => self.next_start_ms(*period, at_ms),
            Per::Window(name) => self.window(name).map(|window| window.closes_ms(at_ms)),
        };
        end_ms.unwrap_or(NEVER)
    }

    /// The first instant after `at_ms` at which a stat with this `reset` is reset.
    pub fn next_reset_ms(&self, per: &Per, at_ms: i64) -> i64 {
        let left_ms = self.left_opening_ms(per).filter(|end_ms| *end_ms > at_ms);
        self.next_end_ms(per, at_ms).min(left_ms.unwrap_or(NEVER))
    }

    /// Whether this version's publication itself resets a stat with this `reset`.
    pub fn resets_at_publication(&self, per: &Per, previous: &Self) -> bool {
        let Per::Window(name) = per else { return false };
        let is_open = |periods: &Self| {
            periods.window(name).is_some_and(|window| window.stretch(self.since_ms).is_open)
        };
        // A version that format 2 published lists no opening that it left, and reset at once.
        self.left_opening_ms(per)
            .map_or_else(|| is_open(previous) && !is_open(self), |end_ms| end_ms == self.since_ms)
    }

    fn left_opening_ms(&self, per: &Per) -> Option<i64> {
        let Per::Window(name) = per else { return None };
        self.left_openings.get(name).copied()
    }

    /// For each window that was running and that this version, or an earlier one, has moved away:
    /// when that opening ends. Next season's dates can then be published during this one.
    #[cfg(feature = "file")]
    pub fn left_from(&self, previous: &Self) -> Amounts {
        let now_ms = self.since_ms;
        let left = |name: &String| {
            let (old, new) = (previous.window(name)?, self.window(name)?);
            let has_begun = |window: Schedule| {
                window.stretch(now_ms).is_open && window.opened_ms(now_ms) < now_ms
            };
            let was_left = previous.left_openings.get(name).filter(|ms| **ms > now_ms);
            let is_open = new.stretch(now_ms).is_open;
            let old_end_ms = match was_left {
                _ if has_begun(new) => return None,
                Some(end_ms) => *end_ms,
                None if has_begun(old) || old.stretch(now_ms).is_open && !is_open => {
                    old.closes_ms(now_ms)
                }
                None => return None,
            };
            let end_ms = old_end_ms.min(new.opens_ms(now_ms));
            // An opening without an end has none to wait for.
            Some((name.clone(), if end_ms == NEVER { now_ms } else { end_ms }))
        };
        self.windows.keys().filter_map(left).collect()
    }

    /// Rises by one when the running period ends, and never otherwise.
    pub fn number(&self, period: Period, at_ms: i64) -> Option<i64> {
        Some(self.running(period, at_ms)?.number)
    }

    /// For a version that starts periods at other times than `previous`. The running one ends at the
    /// new start nearest to its old end, so that nothing pays twice.
    #[cfg(feature = "file")]
    pub fn moved_from(&self, previous: &Self) -> Vec<MovedPeriod> {
        let moved = |period| {
            let running = previous.running(period, self.since_ms)?;
            let last = self.calendar_number(period, running.end_ms);
            let (before_ms, after_ms) = self
                .calendar_start_ms(period, last)
                .zip(self.calendar_start_ms(period, last + 1))?;
            let is_nearer = running.end_ms - before_ms < after_ms - running.end_ms;
            let (next, end_ms) = match is_nearer && before_ms > self.since_ms {
                true => (last, before_ms),
                false => (last + 1, after_ms),
            };
            Some(MovedPeriod { end_ms, shift: running.number + 1 - next, ..running })
        };
        [Period::Day, Period::Week, Period::Month].into_iter().filter_map(moved).collect()
    }

    /// The period around an instant that is not before this version's own.
    fn running(&self, period: Period, at_ms: i64) -> Option<MovedPeriod> {
        let moved = self.moved(period);
        moved.filter(|moved| at_ms < moved.end_ms).or_else(|| {
            let number = self.calendar_number(period, at_ms);
            let shift = moved.map_or(0, |moved| moved.shift);
            let start_ms = self.calendar_start_ms(period, number)?;
            let end_ms = self.calendar_start_ms(period, number + 1)?;
            Some(MovedPeriod { period, number: number + shift, start_ms, end_ms, shift })
        })
    }

    fn moved(&self, period: Period) -> Option<MovedPeriod> {
        self.moved.iter().copied().find(|moved| moved.period == period)
    }

    /// Counts periods from the one that has 1 January 1970, as if they had never been moved.
    fn calendar_number(&self, period: Period, at_ms: i64) -> i64 {
        let date = self.calendar.date_at(at_ms);
        match period {
            Period::Day => date,
            Period::Week => (date + self.week_lead()).div_euclid(7),
            Period::Month => month_of(date),
            Period::Ever => 0,
        }
    }

    fn calendar_start_ms(&self, period: Period, number: i64) -> Option<i64> {
        let date = match period {
            Period::Day => number,
            Period::Week => 7 * number - self.week_lead(),
            Period::Month => first_of_month(number),
            Period::Ever => return None,
        };
        Some(self.calendar.start_ms(date))
    }

    /// The days of week 0 that came before 1 January 1970, which was a Thursday.
    fn week_lead(&self) -> i64 {
        let first = WEEKDAYS.iter().position(|name| *name == self.week_starts).unwrap_or(0);
        (3 - first as i64).rem_euclid(7)
    }
}
