//! How a hold ends.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Draft, Rules, World};
use crate::{Args, Caller, Cause, Hold, OnTimeout, Player, Refusal, RefusalCode as Code};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum End {
    Commit,
    Release,
    Forfeit,
}

impl<'e> Rules<'e> {
    /// The position of the hold that times out first, if it is due by `now_ms`.
    pub fn due_hold(self, player: &Player, now_ms: i64) -> Option<usize> {
        let due_ms = player.due_ms().filter(|due_ms| *due_ms <= self.time_of(player, now_ms))?;
        player.holds.iter().position(|hold| hold.expires_at_ms == due_ms)
    }

    /// Ends a hold that is due, at the instant of its deadline.
    pub fn time_out(self, player: Player, position: usize) -> Draft<'e> {
        let hold = &player.holds[position];
        let end = match hold.terms.on_timeout {
            OnTimeout::Release => End::Release,
            OnTimeout::Forfeit => End::Forfeit,
        };
        let due_ms = hold.expires_at_ms;
        let mut draft = self.advance(player, due_ms);
        draft.close(position, end);
        draft
    }
}

impl Draft<'_> {
    pub fn end_hold(
        &mut self,
        hold: Uuid,
        end: End,
        args: &Args,
        caller: Caller,
        world: &mut dyn World,
    ) -> Result<(), Refusal> {
        self.hear_from(caller);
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
        if end != End::Commit {
            self.economy.check_args(&Default::default(), args)?;
            self.close(position, end);
            return Ok(());
        }
        self.check_commit(position, args)?;
        let hold = self.close(position, end);
        self.pay_hold(&hold, args, Some(world))
    }

    fn check_commit(&self, position: usize, args: &Args) -> Result<(), Refusal> {
        let hold = &self.player.holds[position];
        self.check_commit_args(hold, args)?;
        if let Some(ready_ms) = hold.ready_at_ms.filter(|ready_ms| *ready_ms > self.player.at_ms) {
            let ready_at_ms = (ready_ms < hold.expires_at_ms).then_some(ready_ms);
            return Err(Refusal { ready_at_ms, ..Code::NotReady.into() });
        }
        // Any other payout was judged at the start.
        if hold.deferred.as_ref().is_some_and(|deferred| deferred.readings.is_none()) {
            let mut copy = self.copy();
            copy.close(position, End::Commit);
            copy.pay_hold(hold, args, None)?;
        }
        Ok(())
    }

    /// Settles the cost and the stock. The payout of a commit is the caller's to give.
    pub(crate) fn close(&mut self, position: usize, end: End) -> Arc<Hold> {
        let hold = self.player.holds.remove(position);
        self.detail.hold = Some(hold.id);
        self.detail.action = Some(hold.action.clone());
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
            self.detail.spent.clone_from(&hold.held);
        }
        if returns_stock {
            self.move_stock(&hold.take, -1);
        }
        hold
    }
}
