//! The game's days, weeks and months: their numbers, their ends, and how a new version moves them.

use serde::{Deserialize, Serialize};

use crate::{
    Economy,
    calendar::{WEEKDAYS, first_of_month, month_of},
    values::NEVER,
};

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

impl Economy {
    /// The first instant after `at_ms` at which a period starts.
    pub(crate) fn next_start_ms(&self, period: Period, at_ms: i64) -> Option<i64> {
        match self.moved(period) {
            Some(moved) if at_ms < moved.start_ms => Some(moved.start_ms),
            Some(moved) if at_ms < moved.end_ms => Some(moved.end_ms),
            _ => self.calendar_start_ms(period, self.calendar_number(period, at_ms) + 1),
        }
    }

    /// The first instant after `at_ms` at which a period ends or a window closes.
    pub(crate) fn next_end_ms(&self, per: &Per, at_ms: i64) -> i64 {
        let end_ms = match per {
            Per::Period(period) => self.next_start_ms(*period, at_ms),
            Per::Window(name) => self.window(name).map(|window| window.closes_ms(at_ms)),
        };
        end_ms.unwrap_or(NEVER)
    }

    /// Rises by one when the running period ends, and never otherwise.
    pub(crate) fn period_number(&self, period: Period, at_ms: i64) -> Option<i64> {
        Some(self.running(period, at_ms)?.number)
    }

    /// The periods as this version goes on from `previous`. If it starts them at other times, the
    /// running one ends at the new start nearest to its old end, so that nothing pays twice.
    pub(crate) fn move_periods(&self, previous: &Self) -> Vec<MovedPeriod> {
        if self.starts() == previous.starts() {
            return previous.inherited.moved.clone();
        }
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

    fn starts(&self) -> [&str; 3] {
        [&self.timezone, &self.day_starts, &self.week_starts]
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
        self.inherited.moved.iter().copied().find(|moved| moved.period == period)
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
