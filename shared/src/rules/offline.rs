//! The instant at which a command is judged, which for one that was made offline is in the past.
//!
//! A player's time only moves forward, and never beyond the present. So whatever times they claim,
//! their history is one that a player who was online at those times could have had.

use uuid::Uuid;

use super::Rules;
use crate::{Economy, Player};

impl Rules<'_> {
    /// The start of the span in which the player's next command may be placed.
    pub(crate) fn earliest_ms(self, player: &Player, now_ms: i64) -> i64 {
        let now_ms = self.time_of(player, now_ms);
        let mut earliest_ms = self.time_of(player, now_ms - self.current().offline_ms);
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
        made_at_ms.map_or(now_ms, |ms| ms.min(now_ms)).max(self.earliest_ms(player, now_ms))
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
