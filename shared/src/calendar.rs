//! When days and weeks start, without a time zone database.

use serde::{Deserialize, Serialize};

pub(crate) const DAY_MS: i64 = 86_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Period {
    Day,
    Week,
    Ever,
}

/// Pairs of a date, counted in days from 1970-01-01, and the instant at which its day starts.
/// A day that is not listed starts 24 hours after the one before, so only clock changes take room.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(value_type = Vec<Vec<i64>>))]
pub struct Calendar(pub(crate) Vec<(i64, i64)>);

impl Calendar {
    /// The first instant after `at_ms` at which a period starts.
    pub(crate) fn next_start_ms(&self, period: Period, at_ms: i64) -> Option<i64> {
        let today = self.date_at(at_ms);
        match period {
            Period::Day => Some(self.start_ms(today + 1)),
            // 1970-01-01 was a Thursday, three days after a Monday.
            Period::Week => Some(self.start_ms(today - (today + 3).rem_euclid(7) + 7)),
            Period::Ever => None,
        }
    }

    /// The part that a client needs: it is exact for thirty years from shortly before `from_ms`.
    pub fn excerpt(&self, from_ms: i64) -> Self {
        let first = self.0.partition_point(|(_, start)| *start <= from_ms - 8 * DAY_MS);
        let end = self.0.partition_point(|(_, start)| *start <= from_ms + 30 * 366 * DAY_MS);
        Self(self.0[first.saturating_sub(1)..end].to_vec())
    }

    pub(crate) fn start_ms(&self, date: i64) -> i64 {
        let (listed, start_ms) = self.before(self.0.partition_point(|(listed, _)| *listed <= date));
        start_ms + (date - listed) * DAY_MS
    }

    fn date_at(&self, at_ms: i64) -> i64 {
        let next = self.0.partition_point(|(_, start_ms)| *start_ms <= at_ms);
        let (listed, start_ms) = self.before(next);
        let date = listed + (at_ms - start_ms).div_euclid(DAY_MS);
        // The last hour of a 25-hour day still belongs to it.
        self.0.get(next).map_or(date, |(next, _)| date.min(next - 1))
    }

    fn before(&self, index: usize) -> (i64, i64) {
        self.0.get(index.saturating_sub(1)).copied().unwrap_or((0, 0))
    }
}
