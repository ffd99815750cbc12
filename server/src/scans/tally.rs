//! What a reversal across players did, or would do.

use serde::{Deserialize, Serialize};
use statledger_shared::{Economy, PlayerId, Receipt};
use utoipa::ToSchema;

use super::{sums::Sums, uses::Coverage};

/// How many of the players who fall short are named.
const NAMED_SHORT: usize = 20;

#[derive(Clone, Default, Serialize, ToSchema)]
pub struct Reversals {
    pub coverage: Coverage,
    /// What this run has reversed, or in a preview would.
    pub now: Tally,
    /// What this batch had reversed before: in an earlier run, or in a step whose answer was lost.
    pub earlier: Tally,
    pub left: Left,
}

/// Uses that stay as they are, by the reason.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Left {
    /// Reversed already, by hand or in another batch.
    pub reversed: i64,
    /// Commits of holds, which take `commits`.
    pub commits: i64,
    /// They took from a pool.
    pub stock: i64,
    /// They stopped a timer, and so can be reversed only without a refund.
    pub stop: i64,
    /// Parcels that another player has accepted, and orders.
    pub two_sided: i64,
    /// Pruned, or erased with their player, during the run.
    pub gone: i64,
    /// Holds that began in the period and are still open. They pay when they are committed.
    pub open_holds: i64,
}

/// The sums of the reversals' receipts.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Tally {
    pub uses: i64,
    pub players: i64,
    /// What the players lose.
    pub taken: Sums,
    /// What they get back.
    pub returned: Sums,
    /// What cannot be taken, since it is spent.
    pub shortfall: Sums,
    /// What cannot be given back, since it does not fit under a `max`.
    pub lost: Sums,
    /// How many players have a shortfall.
    pub players_short: i64,
    /// The first 20 of those.
    pub short: Vec<PlayerId>,
}

/// A [`Tally`] that is being added to. Each player's reversals come one after another.
#[derive(Default, Serialize, Deserialize)]
pub struct Tallying {
    pub tally: Tally,
    latest: Option<PlayerId>,
    is_latest_short: bool,
}

impl Tallying {
    pub fn add(&mut self, reversal: &Receipt, economy: &Economy) {
        let (tally, player) = (&mut self.tally, &reversal.player);
        tally.uses += 1;
        if self.latest.as_ref() != Some(player) {
            (self.latest, self.is_latest_short) = (Some(player.clone()), false);
            tally.players += 1;
        }
        let present = |stat| economy.stat_since(stat, reversal.economy);
        for change in reversal.changes.iter().skip(reversal.detail.accrued) {
            let sums = if change.delta < 0 { &mut tally.taken } else { &mut tally.returned };
            sums.add(economy, present(&change.stat), change.delta.abs());
            tally.lost.add(economy, present(&change.stat), change.lost);
        }
        for (stat, missing) in &reversal.detail.shortfall {
            tally.shortfall.add(economy, present(stat), *missing);
            if !std::mem::replace(&mut self.is_latest_short, true) {
                tally.players_short += 1;
                tally.short.push(player.clone());
                tally.short.truncate(NAMED_SHORT);
            }
        }
    }
}
