//! The commands for one player that arrive together, and the reply to them.

use std::sync::Arc;

use super::{
    commands::Command,
    records::{Answer, CommandError, PlayerStatus},
};
use crate::{
    base::{Actor, PlayerId},
    player::Player,
};

/// Work on one player. With no commands it still ends the holds that are due.
#[derive(Clone, Debug)]
pub struct Request {
    pub player: PlayerId,
    /// The name that the caller used, if that is not the player's id.
    pub account: Option<PlayerId>,
    pub credential: Credential,
    /// Create the player if need be. Their own token always does.
    pub create: bool,
    /// Run in order.
    pub commands: Vec<Command>,
    pub batch: Batch,
    /// Erase the player, in this actor's name.
    pub erased_by: Option<Actor>,
    pub refusals: Refusals,
    /// Store what automatic actions have done, as an empty `sync` does.
    pub stores_runs: bool,
}

impl Request {
    pub fn new(player: PlayerId, commands: Vec<Command>) -> Self {
        Self {
            player,
            account: None,
            credential: Credential::Key,
            create: false,
            commands,
            batch: Batch::Separate,
            erased_by: None,
            refusals: Refusals::Stored,
            stores_runs: false,
        }
    }

    /// Makes it a request for the player whom its name stands for.
    pub fn redirect(&mut self, to: PlayerId) {
        let named = std::mem::replace(&mut self.player, to);
        self.account = self.player.is_guest().then_some(named);
    }

    /// Whether the caller may go on to a player who has this account. A server may remember a link
    /// that was undone.
    pub fn reaches(&self, account: Option<&PlayerId>) -> bool {
        match &self.account {
            Some(named) => account == Some(named),
            None => self.credential.is_good_for(account),
        }
    }

    pub(super) fn check(&self, status: &PlayerStatus) -> Result<(), CommandError> {
        match (status, &self.account) {
            (PlayerStatus::Active(player), _) if self.reaches(player.account.as_ref()) => Ok(()),
            (_, Some(account)) => Err(CommandError::StandsFor(account.clone())),
            (_, None) => self.credential.check(status),
        }
    }
}

/// The kind of credential that a request or a read comes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credential {
    /// Also stands for the server's own work.
    Key,
    /// A player's token that is not a guest's.
    Account,
    Guest,
}

impl Credential {
    pub fn is_player(self) -> bool {
        self != Self::Key
    }

    /// A link ends the guest's tokens, since each was a password that could not be changed.
    fn is_good_for(self, account: Option<&PlayerId>) -> bool {
        self != Self::Guest || account.is_none()
    }

    pub fn check(self, status: &PlayerStatus) -> Result<(), CommandError> {
        match status {
            PlayerStatus::Active(player) if !self.is_good_for(player.account.as_ref()) => {
                Err(CommandError::TokenRevoked)
            }
            _ => Ok(()),
        }
    }
}

/// Whether a request may store refusals. Where it may not, it stops at the first one: that command
/// and all after it are rejected as [`CommandError::TooManyRefusals`].
///
/// The commands before it stand. Otherwise a player could undo a bad roll by making the next
/// command fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusals {
    Stored,
    StoredUnlessFrozen,
    NotStored,
}

/// How the commands of one request depend on each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batch {
    /// Each is judged on its own.
    Separate,
    /// All are applied, or none.
    Atomic,
    /// An atomic batch of which a command was malformed, so none is applied.
    Spoiled,
}

/// What to tell the caller, once the effects are committed.
#[derive(Clone, Debug)]
pub struct Reply {
    /// One for each command.
    pub answers: Vec<Result<Answer, CommandError>>,
    /// The player after the last command. For an erasure, the player before it.
    pub player: Result<Arc<Player>, CommandError>,
}
