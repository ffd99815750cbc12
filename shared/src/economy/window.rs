//! Spans of time: windows, which are the same for all players, and timers.

use serde::{Deserialize, Serialize};

use super::calendar::{Calendar, DAY_MS, weekday};
use crate::base::{Meta, NEVER};

/// How many days that touch are followed. A window without `for` that stays open for longer than a
/// year, and so through every change of the clocks, never closes.
const MAX_TOUCHING: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Window {
    pub from_ms: Option<i64>,
    /// Exclusive.
    pub until_ms: Option<i64>,
    pub repeat: Option<Repeat>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Repeat {
    /// Whether it opens on each game day, from Monday to Sunday. At least one is true.
    pub days: Vec<bool>,
    /// When it would open on each game day, if not at that day's start.
    pub starts: Option<Calendar>,
    /// For how long, if not until the next day starts.
    pub for_ms: Option<i64>,
}

/// A running time that each player has for themselves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Timer {
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

/// Whether a window is open or a timer runs, and an instant up to which that stays so.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub is_open: bool,
    pub until_ms: i64,
}

/// A window with the calendar of its economy.
#[derive(Clone, Copy)]
pub struct Schedule<'e> {
    pub(crate) window: &'e Window,
    pub(crate) calendar: &'e Calendar,
}

impl Schedule<'_> {
    /// The start and the exclusive end of the opening around an instant, or else of the next one.
    /// `None` as the end means that it never closes.
    pub fn opening(self, at_ms: i64) -> Option<(i64, Option<i64>)> {
        let open_ms = Some(self.opens_ms(at_ms)).filter(|open_ms| *open_ms != NEVER)?;
        let until_ms = self.closes_ms(open_ms);
        Some((self.opened_ms(open_ms), (until_ms != NEVER).then_some(until_ms)))
    }

    /// It may end where nothing changes, such as between two openings that touch.
    pub(crate) fn stretch(self, at_ms: i64) -> Stretch {
        let until_ms = self.window.until_ms.unwrap_or(NEVER);
        let (is_open, edge_ms) = match (&self.window.repeat, self.window.from_ms) {
            _ if at_ms >= until_ms => return Stretch { is_open: false, until_ms: NEVER },
            (_, Some(from_ms)) if at_ms < from_ms => (false, from_ms),
            (None, _) => (true, NEVER),
            (Some(repeat), _) => {
                let (date, starts) = (self.last_date(repeat, at_ms), self.starts(repeat));
                let next_ms = starts.start_ms(repeat.date_from(date + 1, 1));
                let end_ms = match repeat.for_ms {
                    // Whole days follow the wall clock, so that a week ends where the next starts.
                    Some(for_ms) if for_ms % DAY_MS == 0 => starts.start_ms(date + for_ms / DAY_MS),
                    Some(for_ms) => starts.start_ms(date) + for_ms,
                    None => self.calendar.start_ms(date + 1),
                };
                (at_ms < end_ms, if at_ms < end_ms { end_ms.min(next_ms) } else { next_ms })
            }
        };
        Stretch { is_open, until_ms: edge_ms.min(until_ms) }
    }

    /// The end of the present opening, or else of the next one.
    pub(crate) fn closes_ms(self, at_ms: i64) -> i64 {
        let open_ms = self.opens_ms(at_ms);
        if self.merges() {
            return self.first_ms(open_ms, false).or(self.window.until_ms).unwrap_or(NEVER);
        }
        self.stretch(open_ms).until_ms
    }

    /// When the opening around an instant began.
    pub(crate) fn opened_ms(self, mut at_ms: i64) -> i64 {
        let from_ms = self.window.from_ms.unwrap_or(0);
        let Some(repeat) = &self.window.repeat else { return from_ms };
        for _ in 0..MAX_TOUCHING {
            let start_ms = self.starts(repeat).start_ms(self.last_date(repeat, at_ms)).max(from_ms);
            at_ms = start_ms - 1;
            if !(self.merges() && self.stretch(at_ms).is_open) {
                return start_ms;
            }
        }
        from_ms
    }

    /// Whether days that touch make one opening. With `for`, each start begins a new one.
    fn merges(self) -> bool {
        self.window.repeat.as_ref().is_some_and(|repeat| repeat.for_ms.is_none())
    }

    /// The first instant from `at_ms` on at which it is open.
    pub(crate) fn opens_ms(self, at_ms: i64) -> i64 {
        self.first_ms(at_ms, true).unwrap_or(NEVER)
    }

    /// The first instant from `at_ms` on at which the window is open, or closed.
    fn first_ms(self, mut at_ms: i64, is_open: bool) -> Option<i64> {
        for _ in 0..MAX_TOUCHING {
            let stretch = self.stretch(at_ms);
            if stretch.is_open == is_open || at_ms == NEVER {
                return Some(at_ms);
            }
            at_ms = stretch.until_ms;
        }
        None
    }

    /// The game day of the latest opening that has begun.
    fn last_date(self, repeat: &Repeat, at_ms: i64) -> i64 {
        repeat.date_from(self.starts(repeat).date_at(at_ms), -1)
    }

    fn starts<'a>(&'a self, repeat: &'a Repeat) -> &'a Calendar {
        repeat.starts.as_ref().unwrap_or(self.calendar)
    }
}

impl Repeat {
    /// The nearest date with an opening, going forwards if `step` is 1 and backwards if it is -1.
    fn date_from(&self, date: i64, step: i64) -> i64 {
        let mut dates = (0..7).map(|days| date + days * step);
        dates.find(|date| self.days.get(weekday(*date)) == Some(&true)).unwrap_or(date)
    }
}
