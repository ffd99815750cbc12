//! When each date's day starts, without a time zone database.

use serde::{Deserialize, Serialize};

pub(crate) const DAY_MS: i64 = 86_400_000;
pub(crate) const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Counts from Monday. Date 0, 1 January 1970, was a Thursday.
pub(crate) fn weekday(date: i64) -> usize {
    (date + 3).rem_euclid(7) as usize
}

/// The first date of a month that is counted from January 1970.
pub(crate) fn first_of_month(month: i64) -> i64 {
    // With years that start in March the leap day comes last, and each five months have 153 days.
    let since_march = month + 1970 * 12 - 2;
    let (year, month) = (since_march / 12, since_march % 12);
    let since_year_0 = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
    since_year_0 - 719_468
}

pub(crate) fn month_of(date: i64) -> i64 {
    // 400 years have 4800 months and 146,097 days, so this is at most one month off.
    let near = date * 4800 / 146_097;
    near + i64::from(first_of_month(near + 1) <= date) - i64::from(first_of_month(near) > date)
}

/// Pairs of a date, counted in days from 1970-01-01, and the instant at which its day starts.
/// A day that is not listed starts 24 hours after the one before, so only clock changes take room.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(value_type = Vec<Vec<i64>>))]
pub struct Calendar(pub(crate) Vec<(i64, i64)>);

impl Calendar {
    /// The part that is exact for thirty years from a week before `from_ms`.
    pub(crate) fn excerpt(&self, from_ms: i64) -> Self {
        let first = self.0.partition_point(|(_, start)| *start <= from_ms - 8 * DAY_MS);
        let end = self.0.partition_point(|(_, start)| *start <= from_ms + 30 * 366 * DAY_MS);
        Self(self.0[first.saturating_sub(1)..end].to_vec())
    }

    pub(crate) fn start_ms(&self, date: i64) -> i64 {
        let (listed, start_ms) = self.before(self.0.partition_point(|(listed, _)| *listed <= date));
        start_ms + (date - listed) * DAY_MS
    }

    pub(crate) fn date_at(&self, at_ms: i64) -> i64 {
        let next = self.0.partition_point(|(_, start_ms)| *start_ms <= at_ms);
        let (listed, start_ms) = self.before(next);
        let date = listed + (at_ms - start_ms).div_euclid(DAY_MS);
        // The last hour of a 25-hour day still belongs to it.
        self.0.get(next).map_or(date, |(next, _)| date.min(next - 1))
    }

    pub fn starts_a_day(&self, at_ms: i64) -> bool {
        self.start_ms(self.date_at(at_ms)) == at_ms
    }

    fn before(&self, index: usize) -> (i64, i64) {
        self.0.get(index.saturating_sub(1)).copied().unwrap_or((0, 0))
    }
}
