//! Deciding one player's reversals in memory, each on top of the one before.
//!
//! A rehearsal will not do, since it starts from the stored player each time. Someone with more uses
//! than fit a page would then seem to have the same gold to give back on every page.

use std::{collections::BTreeSet, sync::Arc};

use serde::{Deserialize, Serialize};
use statledger_shared::{
    Amounts, MAX_AMOUNT, Player, Receipt,
    decide::{PlayerRecord, PlayerStatus, ReceiptLookup, Reply, Request, Secrets, StoredReceipt},
    memory::Memory,
};
use uuid::Uuid;

use crate::economy::versions::Versions;

/// What the reversals of earlier pages would have done to a player. It is a difference and not a
/// state, which with its members might be too large for a cursor.
#[derive(Serialize, Deserialize)]
pub struct Carry {
    moved: Amounts,
    released: Vec<Uuid>,
    timers: Amounts,
}

impl Carry {
    fn between(before: &Player, after: &Player) -> Self {
        let stats: BTreeSet<_> = before.stat_names().chain(after.stat_names()).collect();
        let moved = stats.into_iter().map(|stat| (stat, after.amount(stat) - before.amount(stat)));
        let moved = moved.filter(|(_, by)| *by != 0).map(|(stat, by)| (stat.into(), by)).collect();
        let is_released = |id: &Uuid| after.holds.iter().all(|hold| hold.id != *id);
        let released = before.holds.iter().map(|hold| hold.id).filter(is_released).collect();
        Self { moved, released, timers: after.timers.clone() }
    }

    fn apply(self, player: &mut Player) {
        player.holds.retain(|hold| !self.released.contains(&hold.id));
        for (stat, by) in &self.moved {
            // The player may have played since the last page.
            let most = MAX_AMOUNT - player.held(stat);
            player.set_amount(stat, (player.amount(stat) + by).clamp(0, most));
        }
        player.timers = self.timers;
    }
}

/// One player's reversals of one page, with all that deciding them reads.
pub struct Preview {
    pub request: Request,
    pub originals: Vec<Receipt>,
    pub stored: Arc<Player>,
    pub carry: Option<Carry>,
}

impl Preview {
    /// Also gives what to carry into the player's next page.
    pub fn decide(self, versions: &Versions, now_ms: i64) -> (Reply, Carry) {
        let present =
            versions.rules().draft(Arc::unwrap_or_clone(self.stored), now_ms).into_player();
        let mut player = present.clone();
        self.carry.into_iter().for_each(|carry| carry.apply(&mut player));

        let stored = |receipt: Receipt| {
            (
                receipt.id,
                ReceiptLookup::Stored(StoredReceipt { receipt: receipt.into(), fingerprint: 0 }),
            )
        };
        let receipts = self.originals.into_iter().map(stored).collect();
        let status = PlayerStatus::Active(player.into());
        let record = PlayerRecord { status, receipts, ..PlayerRecord::default() };
        // A hold that is released returns its stock, and how much a pool has makes no difference.
        let mut memory = Memory::new(now_ms, Secrets::default());
        memory.economies = versions.to_vec();
        memory.players.insert(self.request.player.clone(), record);
        let (_, reply) = memory.run(self.request);
        let carry = Carry::between(&present, reply.player.as_deref().unwrap_or(&present));
        (reply, carry)
    }
}
