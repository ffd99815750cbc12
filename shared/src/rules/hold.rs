//! How a hold ends.

use uuid::Uuid;

use super::{Draft, Rules, Unseen, World};
use crate::{Caller, Cause, End, OnTimeout, Player, Refusal, RefusalCode as Code};

impl<'e> Rules<'e> {
    /// Ends the first hold that is due by `now_ms`, at the instant of its deadline.
    pub(crate) fn time_out(self, player: &Player, now_ms: i64) -> Option<Draft<'e>> {
        let due_ms = player.due_ms().filter(|due_ms| *due_ms <= self.time_of(player, now_ms))?;
        let position = player.holds.iter().position(|hold| hold.expires_at_ms == due_ms)?;
        let end = match player.holds[position].terms.on_timeout {
            OnTimeout::Release => End::Release,
            OnTimeout::Forfeit => End::Forfeit,
        };
        let mut draft = self.advance(player.clone(), due_ms);
        draft.close(position, end, &mut Unseen);
        Some(draft)
    }
}

impl Draft<'_> {
    pub fn end_hold(
        &mut self,
        hold: Uuid,
        end: End,
        caller: Caller,
        world: &mut dyn World,
    ) -> Result<(), Refusal> {
        self.detail.hold = Some(hold);
        if self.player.frozen && caller == Caller::Player {
            return Err(Code::Frozen.into());
        }
        let position = self.player.holds.iter().position(|open| open.id == hold);
        let position = position.ok_or(Code::UnknownHold)?;
        let terms = self.player.holds[position].terms;
        let allowed = match end {
            End::Commit => terms.settled_by.admits(caller),
            // Otherwise a player who is about to lose would release instead.
            End::Release => caller == Caller::Server || terms.on_timeout == OnTimeout::Release,
            End::Forfeit => true,
        };
        if !allowed {
            return Err(Code::NotAllowed.into());
        }
        self.close(position, end, world);
        Ok(())
    }

    fn close(&mut self, position: usize, end: End, world: &mut dyn World) {
        let hold = self.player.holds.remove(position);
        self.detail.hold = Some(hold.id);
        self.detail.action = Some(hold.action);
        self.detail.quantity = Some(hold.payout.quantity);

        let (returns_cost, returns_stock) = match end {
            End::Commit => (hold.terms.refund, hold.terms.refund),
            End::Release => (true, true),
            End::Forfeit => (false, true),
        };
        if returns_cost {
            // What was held counted toward `max` all along, so it fits.
            for (stat, amount) in &hold.held {
                self.change(stat, Cause::Release, *amount);
            }
        } else {
            self.detail.spent = hold.held;
        }
        if returns_stock {
            self.move_stock(&hold.take, -1);
        }
        if end == End::Commit {
            self.pay(&hold.payout, world);
        }
    }
}
