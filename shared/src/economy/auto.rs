//! When an automatic action is tried, and what the file tells of all of them beforehand.

use serde::{Deserialize, Serialize};

/// The steps that all automatic actions together get between two of a player's own commands.
pub const AUTO_STEPS: i64 = 25_000_000;

/// With neither `every_ms` nor `after` it is tried whenever something has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Auto {
    /// At each multiple of this after the player's creation.
    pub every_ms: Option<i64>,
    /// When this timer runs out, or this window or period ends.
    pub after: Option<String>,
    /// Only for this long after the player's own latest command.
    pub away_ms: Option<i64>,
    /// The steps of a try beside those of its formulas, and what a run adds to that.
    pub try_steps: i64,
    pub run_steps: i64,
    pub draws_dice: bool,
    /// The stats, families, timers and limits that a run can change, with the stats and families
    /// whose keys read those. They are sorted.
    pub changes: Vec<String>,
    /// A run can make another action due, or let one with `auto = true` pass.
    pub has_follow_ups: bool,
}

impl Auto {
    /// Whether it is `auto = true`.
    pub fn is_on_change(&self) -> bool {
        self.every_ms.is_none() && self.after.is_none()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Automatic {
    /// The automatic actions, in the order of the file.
    pub order: Vec<String>,
    /// The `changes` of those with `auto = true` and of those that wait for a timer.
    pub follow_ups: Vec<String>,
    /// The periods and windows at whose ends something changes that an `auto = true` reads.
    pub wakes: Vec<String>,
    /// One of them has a `set`, or a cost for which it may release a parcel.
    pub breaks_holds: bool,
    /// What it takes to bring a player to one more instant.
    pub instant_steps: i64,
}
