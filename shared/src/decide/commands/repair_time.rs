//! Brings a player back from the future, where a jump of the clock has left them.

use serde::Serialize;

use crate::{
    decide::context::{Context, Denial, Operation},
    player::Kind,
};

/// The one command that moves a player's time back. No route takes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RepairTime {}

impl Operation for RepairTime {
    fn kind(&self) -> Kind {
        Kind::TimeRepair
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let now_ms = context.now_ms().max(context.draft.economy.since_ms);
        context.draft.player.move_back_to(now_ms);
        Ok(())
    }
}
