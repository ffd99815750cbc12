//! Makes an account another name of a guest, and undoes that. Nothing moves, so the guest's ids stay
//! used.

use serde::Serialize;

use crate::{
    base::{Actor, PlayerId},
    decide::{
        context::{Context, Denial, Operation},
        records::CommandError,
    },
    economy::Economy,
    player::{Detail, Kind},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LinkAccount {
    pub account: PlayerId,
}

impl Operation for LinkAccount {
    fn kind(&self) -> Kind {
        Kind::Link
    }

    fn check(&mut self, guest: &PlayerId) -> Result<(), String> {
        if !guest.is_guest() {
            return Err("only a guest can be linked, and a guest's id starts with `guest:`".into());
        }
        if self.account.is_guest() {
            return Err("`account` is a guest's id".into());
        }
        Ok(())
    }

    fn describe(&self, _: &Economy, _: &PlayerId, detail: &mut Detail) {
        detail.account = Some(self.account.clone());
    }

    /// A failure is no refusal, since a revoked token could then fill the history with receipts.
    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let guest = &context.draft.player;
        match &guest.account {
            Some(account) if *account == self.account => return Ok(()),
            Some(_) => return Err(CommandError::AlreadyLinked.into()),
            // Support may have frozen the guest because their token was stolen.
            None if guest.frozen && *context.heading.actor == Actor::Player => {
                return Err(CommandError::Frozen.into());
            }
            None => context.take_name(&self.account)?,
        }
        context.draft.player.account = Some(self.account.clone());
        Ok(())
    }
}

/// The guest keeps all that the player has, and the account's name is free again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unlink {}

impl Operation for Unlink {
    fn kind(&self) -> Kind {
        Kind::Unlink
    }

    /// Sent again under the account's name, it would no longer find its player.
    fn check(&mut self, guest: &PlayerId) -> Result<(), String> {
        let mistake = "name the guest, whose id starts with `guest:`, and not the account";
        if guest.is_guest() { Ok(()) } else { Err(mistake.into()) }
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        let draft = &mut context.draft;
        draft.detail.account = Some(draft.player.account.take().ok_or(CommandError::NotLinked)?);
        draft.player.unlinks += 1;
        Ok(())
    }
}
