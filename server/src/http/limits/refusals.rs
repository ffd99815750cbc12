//! The budgets for refusals, each of which is stored and costs the player nothing.

use std::{net::IpAddr, time::Duration};

use statledger_shared::{
    PlayerId, Receipt,
    decide::{Answer, CommandError, Refusals},
};

use super::budget::Budget;
use crate::json::to_json;

/// A refusal counts once more for each time that its changes and details fill this. With the rest
/// of its row and its indexes, one unit is then under 900 bytes.
const BYTES_PER_UNIT: usize = 512;

pub struct RefusalBudgets {
    /// 2 a second. The burst has room for a long offline queue of which nothing passes.
    players: Budget<PlayerId>,
    /// 1 a minute, since all that a frozen player sends is refused.
    frozen: Budget<PlayerId>,
    /// 10 a second, which is under 800 MB a day.
    guests: Budget<IpAddr>,
}

impl RefusalBudgets {
    pub fn new() -> Self {
        Self {
            players: Budget::new(Duration::from_millis(500), 1000),
            frozen: Budget::new(Duration::from_secs(60), 200),
            guests: Budget::new(Duration::from_millis(100), 5000),
        }
    }

    /// A player who is over their own budget sends nothing, so their flood takes no room in a lane.
    pub fn check(&self, player: &PlayerId) -> Result<(), Duration> {
        self.players.check(player)
    }

    /// The other two budgets stop only refusals. So a guest plays on beside a neighbour who
    /// floods, and a player who is unfrozen plays on at once.
    pub fn allowed(&self, player: &PlayerId, guests_address: Option<IpAddr>) -> Refusals {
        if guests_address.is_some_and(|address| self.guests.check(&address).is_err()) {
            Refusals::NotStored
        } else if self.frozen.check(player).is_err() {
            Refusals::StoredUnlessFrozen
        } else {
            Refusals::Stored
        }
    }

    pub fn charge(
        &self,
        (player, guests_address): (&PlayerId, Option<IpAddr>),
        answers: &[Result<Answer, CommandError>],
        is_frozen: bool,
    ) {
        let new = answers.iter().flatten().filter(|answer| !answer.replayed);
        let stored = new.map(|answer| units(&answer.receipt)).sum();
        self.players.charge(player, stored + u32::from(was_stopped(answers)));
        if is_frozen {
            self.frozen.charge(player, stored);
        }
        if let Some(address) = guests_address {
            self.guests.charge(&address, stored);
        }
    }

    pub fn forget_idle_callers(&self) {
        self.players.forget_idle_callers();
        self.frozen.forget_idle_callers();
        self.guests.forget_idle_callers();
    }
}

/// Whether the request met a refusal that it was not allowed to store.
fn was_stopped(answers: &[Result<Answer, CommandError>]) -> bool {
    matches!(answers.last(), Some(Err(CommandError::TooManyRefusals)))
}

fn units(Receipt { changes, detail, .. }: &Receipt) -> u32 {
    match detail.refusal {
        Some(_) => 1 + (to_json(&(changes, detail)).len() / BYTES_PER_UNIT) as u32,
        None => 0,
    }
}
