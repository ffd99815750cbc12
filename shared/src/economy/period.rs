//! One of the file's `[periods]`: spans of time that follow each other, and are the same for all.

use serde::{Deserialize, Serialize};

use super::calendar::{Calendar, DAY_MS};
use crate::base::{Meta, NEVER};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Period {
    /// 0 for one with `starts`.
    pub every_ms: i64,
    /// When number 0 starts.
    pub from_ms: i64,
    /// For whole days, which follow the wall clock. Date 0 starts at `from_ms`.
    pub days: Option<Calendar>,
    /// When number 1 and each later one start.
    pub starts_ms: Vec<i64>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub meta: Meta,
}

impl Period {
    pub(super) fn number_at(&self, at_ms: i64) -> i64 {
        match &self.days {
            Some(days) => days.date_at(at_ms).div_euclid(self.every_ms / DAY_MS),
            None if self.every_ms > 0 => (at_ms - self.from_ms).div_euclid(self.every_ms),
            None => self.starts_ms.partition_point(|start_ms| *start_ms <= at_ms) as i64,
        }
    }

    pub(super) fn start_ms(&self, number: i64) -> i64 {
        match &self.days {
            Some(days) => days.start_ms(number * (self.every_ms / DAY_MS)),
            None if self.every_ms > 0 || number == 0 => self.from_ms + number * self.every_ms,
            None => self.starts_ms.get(number as usize - 1).copied().unwrap_or(NEVER),
        }
    }

    /// All that says when it starts.
    pub fn times(&self) -> impl PartialEq {
        (self.every_ms, self.from_ms, &self.days, &self.starts_ms)
    }
}
