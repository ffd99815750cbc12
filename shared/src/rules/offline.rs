//! The instant at which a command is judged, which for one that was made offline is in the past.
//!
//! A player's time only moves forward, and never beyond the present. So whatever times they claim,
//! their history is one that a player who was online at those times could have had.

use uuid::Uuid;

use super::Rules;
use crate::{Economy, Player};

impl Rules<'_> {
    /// The present for this player when the clock says `now_ms`. A clock may step back, but a
    /// receipt never arrives before the one before it.
    pub fn present_ms(self, player: &Player, now_ms: i64) -> i64 {
        self.time_of(player, now_ms).max(player.latest_ms())
    }

    /// The start of the span in which the player's next command may be placed.
    pub(crate) fn earliest_ms(self, player: &Player, now_ms: i64) -> i64 {
        let (now_ms, economy) = (self.present_ms(player, now_ms), self.current());
        let mut earliest_ms =
            (now_ms - economy.offline_ms).max(player.at_ms).max(economy.judges_from_ms());
        // A timeout that could wait no longer is a receipt, and nothing is placed before a receipt.
        for hold in &player.holds {
            if hold.expires_at_ms + hold.grace_ms <= now_ms {
                earliest_ms = earliest_ms.max(hold.expires_at_ms);
            }
        }
        earliest_ms
    }

    /// When a command that arrives at `now_ms` is judged. Pass no `made_at_ms` for one that is
    /// judged on arrival.
    pub fn judged_at_ms(self, player: &Player, made_at_ms: Option<i64>, now_ms: i64) -> i64 {
        let now_ms = self.present_ms(player, now_ms);
        made_at_ms.map_or(now_ms, |ms| ms.min(now_ms)).max(self.earliest_ms(player, now_ms))
    }

    /// The rules as they were at an instant that [`Self::judged_at_ms`] gave for this player.
    #[cfg(feature = "decide")]
    pub(crate) fn as_of(self, player: &Player, at_ms: i64) -> Self {
        let version = self.current().version_judging(at_ms).max(player.economy);
        Self::new(&self.0[..self.0.partition_point(|economy| economy.version <= version)])
    }
}

impl Economy {
    /// Whether the action is judged only on arrival.
    pub fn needs_network(&self, action: &str) -> bool {
        self.action(action).is_some_and(|action| action.on_arrival)
    }
}

impl Player {
    /// Whether the end of this open hold is judged only on arrival.
    pub fn hold_needs_network(&self, id: Uuid) -> bool {
        self.holds.iter().any(|hold| hold.id == id && hold.grace_ms == 0)
    }
}
