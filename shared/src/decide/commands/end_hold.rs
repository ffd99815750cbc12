//! Commits, releases or forfeits a hold. The rules are in `rules/`, since a client predicts with
//! them.

use serde::Serialize;
use uuid::Uuid;

use super::validation::check_args;
use crate::{
    base::{Actor, Args, PlayerId},
    decide::context::{Context, Denial, Operation},
    economy::Economy,
    player::{Detail, End, Hold, Kind, Player},
    rules::{self, Draft, deferred_action},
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

impl Operation for EndHold {
    fn kind(&self) -> Kind {
        self.end.kind()
    }

    fn check(&mut self, _: &PlayerId) -> Result<(), String> {
        check_args(&self.args)
    }

    fn describe(&self, _: &Economy, _: &PlayerId, detail: &mut Detail) {
        (detail.hold, detail.args) = (Some(self.hold), self.args.clone());
    }

    fn draws_dice(&self, draft: &Draft) -> bool {
        self.committed(draft).is_some_and(|hold| {
            !hold.payout.loot.is_empty()
                || deferred_action(draft, hold).is_some_and(|(action, _)| action.draws_dice())
        })
    }

    /// A hold keeps its terms, so no new version changes what its end does.
    fn earliest_ms(&self, economy: &Economy, player: &Player) -> Option<i64> {
        (!player.hold_needs_network(self.hold)).then(|| economy.judges_from_ms())
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        // The ledger itself releases only the parcels of a recipient who was erased.
        context.leaves_time = *context.heading.actor == Actor::System;
        let Context { heading, draft, world, .. } = context;
        let deferred = self.committed(draft).filter(|hold| hold.deferred.is_some());
        let is_loaded = deferred.is_none_or(|hold| deferred_action(draft, hold).is_some());
        assert!(is_loaded, "without the version that a hold started with, it would pay nothing");
        Ok(rules::end_hold(draft, self.hold, self.end, &self.args, heading.actor.caller(), world)?)
    }
}
