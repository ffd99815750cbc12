//! How a hold ends.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Draft, Rules, World};
use crate::{
    Args, Caller, Cause, Economy, Hold, Kind, OnTimeout, Player, Refusal, RefusalCode as Code,
    values::NEVER,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum End {
    Commit,
    Release,
    Forfeit,
}

impl End {
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Commit => Kind::Commit,
            Self::Release => Kind::Release,
            Self::Forfeit => Kind::Forfeit,
        }
    }
}

impl Economy {
    /// When a reset will next take from what the player's holds contain.
    pub(super) fn next_break_ms(&self, player: &Player) -> i64 {
        let reset_ms = |name: &str| {
            let stat = self.stats.get(name)?;
            let per = stat.reset.as_ref().filter(|_| player.held(name) > stat.initial)?;
            Some(self.next_reset_ms(per, player.at_ms))
        };
        player.held_stats().filter_map(reset_ms).min().unwrap_or(NEVER)
    }
}

impl<'e> Rules<'e> {
    /// The first hold that ends by itself up to `until_ms`, as a draft at that instant and the kind
    /// of its receipt.
    pub fn next_hold_end(self, player: &Player, until_ms: i64) -> Option<(Draft<'e>, Kind)> {
        let economy = self.current();
        let is_due = player.due_ms()?.min(economy.next_break_ms(player)) <= until_ms;
        // Under an earlier version a reset may come at another time.
        if !is_due && player.economy == economy.version {
            return None;
        }
        let mut draft = self.advance(player.clone(), until_ms);
        draft.end_due_hold().map(|kind| (draft, kind))
    }
}

impl Draft<'_> {
    pub(super) fn has_broken_hold(&self) -> bool {
        self.player.holds.iter().any(|hold| hold.broken.is_some())
    }

    /// Ends one hold that is broken or has reached its deadline, if there is any.
    pub(super) fn end_due_hold(&mut self) -> Option<Kind> {
        let (holds, at_ms) = (&self.player.holds, self.player.at_ms);
        let is_due = |hold: &Arc<Hold>| hold.broken.is_some() || hold.expires_at_ms <= at_ms;
        let position = holds.iter().position(is_due)?;
        let (end, kind) = match (holds[position].broken, holds[position].terms.on_timeout) {
            (Some(end), _) => (end, end.kind()),
            (None, OnTimeout::Release) => (End::Release, Kind::Timeout),
            (None, OnTimeout::Forfeit) => (End::Forfeit, Kind::Timeout),
        };
        self.close(position, end);
        Some(kind)
    }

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
            // Otherwise a player who is about to lose would release instead.
            End::Release if terms.on_timeout == OnTimeout::Forfeit => caller == Caller::Server,
            End::Commit | End::Release => terms.settled_by.admits(caller),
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
