//! The periods of one version of the economy: their numbers, their ends, and the resets that follow
//! them. They go by name: `day`, `week`, `month` and those of the file. `ever` never ends.

use serde::{Deserialize, Serialize};

use super::{
    calendar::{Calendar, WEEKDAYS, first_of_month, month_of},
    period::Period,
    window::{Schedule, Window},
};
use crate::base::{Amounts, BTreeMap, NEVER};

#[cfg(feature = "file")]
pub(crate) const CALENDAR_PERIODS: [&str; 3] = ["day", "week", "month"];

/// One numbered span of a period.
#[derive(Clone, Copy)]
pub(crate) struct Round {
    pub number: i64,
    pub start_ms: i64,
    /// `NEVER` for the last of a list.
    pub end_ms: i64,
}

#[derive(Clone, Copy)]
enum Cycle<'e> {
    Day,
    Week,
    Month,
    Named(&'e Period),
}

/// The period that was running when a version last moved the start of periods.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MovedPeriod {
    period: String,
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
    pub named: &'e BTreeMap<String, Period>,
    pub windows: &'e BTreeMap<String, Window>,
    pub moved: &'e [MovedPeriod],
    pub left_openings: &'e Amounts,
}

impl<'e> Periods<'e> {
    fn window(&self, name: &str) -> Option<Schedule<'e>> {
        Some(Schedule { window: self.windows.get(name)?, calendar: self.calendar })
    }

    /// The first instant after `at_ms` at which a period ends or a window closes.
    pub fn next_end_ms(&self, per: &str, at_ms: i64) -> i64 {
        let Some(cycle) = self.cycle(per) else {
            return self.window(per).map_or(NEVER, |window| window.closes_ms(at_ms));
        };
        match self.moved(per) {
            Some(moved) if at_ms < moved.start_ms => moved.start_ms,
            Some(moved) if at_ms < moved.end_ms => moved.end_ms,
            _ => self.calendar_start_ms(cycle, self.calendar_number(cycle, at_ms) + 1),
        }
    }

    /// The first instant after `at_ms` at which a stat with this `reset` is reset.
    pub fn next_reset_ms(&self, per: &str, at_ms: i64) -> i64 {
        let left_ms = self.left_openings.get(per).copied().filter(|end_ms| *end_ms > at_ms);
        self.next_end_ms(per, at_ms).min(left_ms.unwrap_or(NEVER))
    }

    /// The last such instant up to `to_ms`, given one that is not after it.
    pub fn last_reset_ms(&self, per: &str, mut reset_ms: i64, to_ms: i64) -> i64 {
        if let Some(round) = self.round(per, to_ms) {
            return round.start_ms.max(reset_ms);
        }
        loop {
            match self.next_reset_ms(per, reset_ms) {
                next_ms if next_ms > to_ms => return reset_ms,
                next_ms => reset_ms = next_ms,
            }
        }
    }

    /// Whether this version's publication itself resets a stat with this `reset`.
    pub fn resets_at_publication(&self, per: &str, previous: &Self) -> bool {
        let is_open = |periods: &Self| {
            periods.window(per).is_some_and(|window| window.stretch(self.since_ms).is_open)
        };
        // A version that format 2 published lists no opening that it left, and reset at once.
        let left_ms = self.left_openings.get(per);
        left_ms.map_or_else(|| is_open(previous) && !is_open(self), |ms| *ms == self.since_ms)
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

    /// The round around an instant that is not before this version's own. Its number rises by one
    /// when the running round ends, and never otherwise. `None` unless the name is a period's.
    pub fn round(&self, period: &str, at_ms: i64) -> Option<Round> {
        let (cycle, moved) = (self.cycle(period)?, self.moved(period));
        if let Some(&MovedPeriod { number, start_ms, end_ms, .. }) = moved
            && at_ms < end_ms
        {
            return Some(Round { number, start_ms, end_ms });
        }
        let number = self.calendar_number(cycle, at_ms);
        Some(Round {
            number: number + moved.map_or(0, |moved| moved.shift),
            start_ms: self.calendar_start_ms(cycle, number),
            end_ms: self.calendar_start_ms(cycle, number + 1),
        })
    }

    /// Where a period starts at other times than under `previous`, its running round ends at the new
    /// start nearest to its old end, so that nothing pays twice.
    #[cfg(feature = "file")]
    pub fn moved_from(&self, previous: &Self, has_other_days: bool) -> Vec<MovedPeriod> {
        let moved = |period: &str| {
            let is_moved = match self.named.get(period) {
                Some(own) => own.times() != previous.named.get(period)?.times(),
                None => has_other_days,
            };
            if !is_moved {
                return previous.moved(period).cloned();
            }
            let (cycle, running) = (self.cycle(period)?, previous.round(period, self.since_ms)?);
            // A round without an end gets the first one that is now listed.
            let near_ms = if running.end_ms == NEVER { self.since_ms } else { running.end_ms };
            let last = self.calendar_number(cycle, near_ms);
            let [before_ms, after_ms] = [last, last + 1].map(|n| self.calendar_start_ms(cycle, n));
            let is_nearer = near_ms - before_ms < after_ms - near_ms;
            let (next, end_ms) = match is_nearer && before_ms > self.since_ms {
                true => (last, before_ms),
                false => (last + 1, after_ms),
            };
            let (period, Round { number, start_ms, .. }) = (period.into(), running);
            Some(MovedPeriod { period, number, start_ms, end_ms, shift: number + 1 - next })
        };
        let names = CALENDAR_PERIODS.into_iter().chain(self.named.keys().map(String::as_str));
        names.filter_map(moved).collect()
    }

    fn cycle(&self, period: &str) -> Option<Cycle<'e>> {
        Some(match period {
            "day" => Cycle::Day,
            "week" => Cycle::Week,
            "month" => Cycle::Month,
            _ => Cycle::Named(self.named.get(period)?),
        })
    }

    fn moved(&self, period: &str) -> Option<&'e MovedPeriod> {
        self.moved.iter().find(|moved| moved.period == period)
    }

    /// Counts as if the period had never been moved. Day, week and month 0 have 1 January 1970.
    fn calendar_number(&self, cycle: Cycle, at_ms: i64) -> i64 {
        let date = || self.calendar.date_at(at_ms);
        match cycle {
            Cycle::Day => date(),
            Cycle::Week => (date() + self.week_lead()).div_euclid(7),
            Cycle::Month => month_of(date()),
            Cycle::Named(period) => period.number_at(at_ms),
        }
    }

    fn calendar_start_ms(&self, cycle: Cycle, number: i64) -> i64 {
        self.calendar.start_ms(match cycle {
            Cycle::Day => number,
            Cycle::Week => 7 * number - self.week_lead(),
            Cycle::Month => first_of_month(number),
            Cycle::Named(period) => return period.start_ms(number),
        })
    }

    /// The days of week 0 that came before 1 January 1970, which was a Thursday.
    fn week_lead(&self) -> i64 {
        let first = WEEKDAYS.iter().position(|name| *name == self.week_starts).unwrap_or(0);
        (3 - first as i64).rem_euclid(7)
    }
}
