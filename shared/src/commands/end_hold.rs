//! Commits, releases or forfeits a hold. The rules are in `rules/`, since a client predicts with
//! them.

use serde::Serialize;
use uuid::Uuid;

use super::{Content, Denial, Op, Operation, validation::check_args};
use crate::{
    Action, Args, Detail, Draft, Economy, End, Hold, Kind, Player, PlayerId, Role, Senders,
    decide::Context,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EndHold {
    pub hold: Uuid,
    pub end: End,
    /// For a commit.
    #[serde(skip_serializing_if = "Args::is_empty")]
    pub args: Args,
}

impl EndHold {
    pub fn new(hold: Uuid, end: End) -> Self {
        Self { hold, end, args: Args::new() }
    }

    fn committed<'d>(&self, draft: &'d Draft) -> Option<&'d Hold> {
        let hold = draft.player.holds.iter().find(|hold| hold.id == self.hold)?;
        (self.end == End::Commit).then_some(hold)
    }
}

impl Content for EndHold {
    const SENDERS: Senders = Senders::PlayerOr(Role::Server);

    fn validate(self, _: &PlayerId) -> Result<Op, String> {
        check_args(&self.args)?;
        Ok(Op::EndHold(self))
    }
}

impl Operation for EndHold {
    fn kind(&self) -> Kind {
        self.end.kind()
    }

    fn earlier_receipt(&self) -> Option<Uuid> {
        None
    }

    fn describe(&self, _: &Draft, _: &PlayerId) -> Detail {
        Detail { hold: Some(self.hold), args: self.args.clone(), ..Detail::default() }
    }

    fn draws_dice(&self, draft: &Draft) -> bool {
        self.committed(draft).is_some_and(|hold| {
            !hold.payout.loot.is_empty()
                || draft.deferred_action(hold).is_some_and(Action::draws_dice)
        })
    }

    /// A hold keeps its terms, so no new version changes what its end does.
    fn earliest_ms(&self, economy: &Economy, player: &Player) -> Option<i64> {
        (!player.hold_needs_network(self.hold)).then(|| economy.judges_from_ms())
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        if let Some(hold) = self.committed(&context.draft).filter(|hold| hold.deferred.is_some()) {
            let is_loaded = context.draft.deferred_action(hold).is_some();
            assert!(
                is_loaded,
                "without the version that a hold started with, it would pay nothing"
            );
        }
        let caller = context.command.actor.caller();
        Ok(context.draft.end_hold(self.hold, self.end, &self.args, caller, &mut context.world)?)
    }
}
