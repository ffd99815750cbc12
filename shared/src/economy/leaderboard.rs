//! A leaderboard's rules, and its rounds.

use serde::{Deserialize, Serialize};

use super::periods::Periods;
use crate::{
    base::{Amounts, NEVER},
    formula::Formula,
};

/// Ranks up to this one are exact, so a prize reaches no further.
pub const EXACT_RANKS: i64 = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Leaderboard {
    /// It reads one stat or one value.
    pub score: Formula,
    /// The period or window that resets that stat, and so ends a round.
    pub per: Option<String>,
    pub is_low_best: bool,
    /// By rising `top`.
    pub prizes: Vec<Prize>,
    pub prizes_after_ms: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Prize {
    pub top: i64,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    pub contents: Amounts,
}

/// Where a board stands when a version is published.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoardStart {
    /// The version since which it has ranked the same thing in the same way.
    pub edition: i64,
    /// The number of the running round.
    pub round: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoardRound {
    pub edition: i64,
    /// 0 on a board without rounds.
    pub number: i64,
    /// `None` if no end is in sight.
    pub ends_at_ms: Option<i64>,
}

impl Leaderboard {
    /// The round around an instant that is not before the publication.
    ///
    /// A window's openings have no numbers, so such a round goes by the instant at which it ends. It
    /// keeps that number if a later version moves the end.
    pub(super) fn round(&self, periods: Periods, start: BoardStart, at_ms: i64) -> BoardRound {
        let edition = start.edition;
        let Some(per) = &self.per else {
            return BoardRound { edition, number: 0, ends_at_ms: None };
        };
        let ends_at_ms = Some(periods.next_reset_ms(per, at_ms)).filter(|ms| *ms != NEVER);
        let number = match periods.round(per, at_ms) {
            Some(round) => round.number,
            None if start.round != 0 && at_ms < periods.next_reset_ms(per, periods.since_ms) => {
                start.round
            }
            None => ends_at_ms.unwrap_or(periods.since_ms + 1),
        };
        BoardRound { edition, number, ends_at_ms }
    }

    /// What a player of this rank wins.
    pub fn prize(&self, rank: i64) -> Option<&Amounts> {
        self.prizes.iter().find(|prize| rank <= prize.top).map(|prize| &prize.contents)
    }
}
