//! Makes an account another name of a guest. Nothing moves, so the guest's ids stay used.

use serde::Serialize;
use uuid::Uuid;

use super::{Content, Denial, Op, Operation};
use crate::{
    Actor, Detail, Draft, Kind, PlayerId, Role, Senders,
    decide::{CommandError, Context},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    pub account: PlayerId,
}

impl Content for Link {
    /// A player links through a route of its own, which takes both of their tokens.
    const SENDERS: Senders = Senders::Key(Role::Server);

    fn validate(self, guest: &PlayerId) -> Result<Op, String> {
        if !guest.is_guest() {
            return Err("only a guest can be linked, and a guest's id starts with `guest:`".into());
        }
        if self.account.is_guest() {
            return Err("`account` is a guest's id".into());
        }
        Ok(Op::Link(self))
    }
}

impl Operation for Link {
    fn kind(&self) -> Kind {
        Kind::Link
    }

    fn earlier_receipt(&self) -> Option<Uuid> {
        None
    }

    fn describe(&self, _: &Draft, _: &PlayerId) -> Detail {
        Detail { account: Some(self.account.clone()), ..Detail::default() }
    }

    fn draws_dice(&self, _: &Draft) -> bool {
        false
    }

    /// A failure is no refusal, since a revoked token could then fill the history with receipts.
    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let guest = &context.draft.player;
        match &guest.account {
            Some(account) if *account == self.account => return Ok(()),
            Some(_) => return Err(CommandError::AlreadyLinked.into()),
            // Support may have frozen the guest because their token was stolen.
            None if guest.frozen && context.command.actor == Actor::Player => {
                return Err(CommandError::Frozen.into());
            }
            None => context.take_name(&self.account)?,
        }
        context.draft.player.account = Some(self.account.clone());
        Ok(())
    }
}
