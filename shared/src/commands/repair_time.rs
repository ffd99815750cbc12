//! Brings a player back from the future, where a jump of the clock has left them.

use std::sync::Arc;

use serde::Serialize;
use uuid::Uuid;

use super::{Denial, Operation};
use crate::{Balance, Detail, Draft, Kind, Player, PlayerId, decide::Context};

/// The one command that moves a player's time back. No route takes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RepairTime {}

impl Operation for RepairTime {
    fn kind(&self) -> Kind {
        Kind::TimeRepair
    }

    fn earlier_receipt(&self) -> Option<Uuid> {
        None
    }

    fn describe(&self, _: &Draft, _: &PlayerId) -> Detail {
        Detail::default()
    }

    fn draws_dice(&self, _: &Draft) -> bool {
        false
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let now_ms = context.now_ms().max(context.draft.economy.since_ms);
        // Every field is listed, so that a new instant cannot be forgotten here.
        let Player {
            at_ms,
            arrived_ms,
            created_ms,
            stats,
            uses,
            holds,
            timers,
            version: _,
            economy: _,
            idle_ms: _,
            frozen: _,
            account: _,
            members: _,
            resting: _,
            taken: _,
            // The draft is at the latest arrival, by which every gain has joined.
            gains: _,
        } = &mut context.draft.player;
        *arrived_ms = None;
        let ahead_ms = (*at_ms - now_ms).max(0);
        // What is running keeps the time that it has left.
        let mut running: Vec<_> = timers.values_mut().chain([at_ms]).collect();
        for Balance { tick_ms, free_until_ms, amount: _, fraction: _ } in stats.values_mut() {
            running.extend(tick_ms.iter_mut().chain(free_until_ms));
        }
        for hold in holds.iter_mut().map(Arc::make_mut) {
            running.extend(hold.ready_at_ms.iter_mut().chain([&mut hold.expires_at_ms]));
        }
        running.into_iter().for_each(|ms| *ms -= ahead_ms);
        // What happened before the jump stays when it was, so that no limit opens again.
        for past_ms in uses.values_mut().map(|last| &mut last.last_ms).chain(created_ms) {
            *past_ms = now_ms.min(*past_ms);
        }
        Ok(())
    }
}
