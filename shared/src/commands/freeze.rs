//! Freezes or unfreezes a player.

use serde::Serialize;
use uuid::Uuid;

use super::{Content, Denial, Op, Operation};
use crate::{Detail, Draft, Kind, PlayerId, Role, Senders, decide::Context};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SetFrozen {
    Freeze,
    Unfreeze,
}

impl Content for SetFrozen {
    const SENDERS: Senders = Senders::Key(Role::Support);

    fn validate(self, _: &PlayerId) -> Result<Op, String> {
        Ok(Op::SetFrozen(self))
    }
}

impl Operation for SetFrozen {
    fn kind(&self) -> Kind {
        match self {
            Self::Freeze => Kind::Freeze,
            Self::Unfreeze => Kind::Unfreeze,
        }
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
        context.draft.player.frozen = *self == Self::Freeze;
        Ok(())
    }
}
