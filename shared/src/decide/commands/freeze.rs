//! Freezes or unfreezes a player.

use serde::Serialize;

use crate::{
    decide::context::{Context, Denial, Operation},
    player::Kind,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SetFrozen {
    Freeze,
    Unfreeze,
}

impl Operation for SetFrozen {
    fn kind(&self) -> Kind {
        match self {
            Self::Freeze => Kind::Freeze,
            Self::Unfreeze => Kind::Unfreeze,
        }
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        context.draft.player.frozen = *self == Self::Freeze;
        Ok(())
    }
}
