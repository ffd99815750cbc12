//! Requests to change a player. Each kind has a file, which says what it contains, when that is
//! valid, who may send it, what it loads and what it does.

mod adjust;
mod amounts;
mod end_hold;
mod freeze;
mod link;
mod perform;
mod repair_time;
mod reverse;
mod transfer;
mod validation;

use serde::Serialize;
use uuid::Uuid;

pub use self::{
    adjust::Adjust,
    end_hold::EndHold,
    freeze::SetFrozen,
    link::Link,
    repair_time::RepairTime,
    reverse::Reverse,
    transfer::Transfer,
    validation::{check_amounts, check_name, check_range, check_stat_name},
};
use crate::{
    Actor, Detail, Draft, Economy, Kind, Perform, Player, PlayerId, Refusal, Senders,
    decide::{CommandError, Context},
};

#[derive(Clone, Debug)]
pub struct Command {
    pub id: Uuid,
    pub op: Op,
    pub actor: Actor,
    pub reason: Option<String>,
    pub meta: Option<serde_json::Map<String, serde_json::Value>>,
    /// In the whole ledger only one applied command carries this text.
    pub claim: Option<String>,
    /// When a player says that they made it.
    pub made_at_ms: Option<i64>,
    /// Run only if the player is at this version.
    pub if_match: Option<i64>,
    /// Create the player if need be.
    pub create: bool,
}

impl Command {
    pub fn new(id: Uuid, op: Op, actor: Actor) -> Self {
        let (reason, meta, claim, made_at_ms, if_match) = Default::default();
        Self { id, op, actor, reason, meta, claim, made_at_ms, if_match, create: false }
    }
}

/// A command's content, which tells a repeat from a reused id.
///
/// Receipts keep a hash of its JSON, so that form must never change for an existing command. A new
/// field is left out while it has its default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Perform(Perform),
    EndHold(EndHold),
    Adjust(Adjust),
    Reverse(Reverse),
    Transfer(Transfer),
    Link(Link),
    RepairTime(RepairTime),
    #[serde(untagged)]
    SetFrozen(SetFrozen),
}

impl Op {
    pub(crate) fn operation(&self) -> &dyn Operation {
        match self {
            Self::Perform(content) => content,
            Self::EndHold(content) => content,
            Self::Adjust(content) => content,
            Self::Reverse(content) => content,
            Self::Transfer(content) => content,
            Self::Link(content) => content,
            Self::RepairTime(content) => content,
            Self::SetFrozen(content) => content,
        }
    }

    pub fn kind(&self) -> Kind {
        self.operation().kind()
    }

    /// The earlier receipt that is to be loaded for this command, and whether it was reversed.
    pub fn earlier_receipt(&self) -> Option<Uuid> {
        self.operation().earlier_receipt()
    }
}

/// What a server needs to know to accept a kind of command.
pub trait Content: Sized {
    const SENDERS: Senders;

    /// The content in the one form that is hashed, or what is wrong with it under every economy.
    fn validate(self, player: &PlayerId) -> Result<Op, String>;
}

/// What the judge needs to know to decide a kind of command.
pub(crate) trait Operation {
    fn kind(&self) -> Kind;

    /// The earlier receipt that `run` reads. Pools and other players are loaded when it asks the
    /// [`Context`] for them.
    fn earlier_receipt(&self) -> Option<Uuid>;

    /// Fills in what the receipt says of the command whether or not it is applied.
    fn describe(&self, draft: &Draft, player: &PlayerId) -> Detail;

    fn draws_dice(&self, draft: &Draft) -> bool;

    /// The earliest instant that its sender may claim for it. `None` if it is judged on arrival.
    fn earliest_ms(&self, _: &Economy, _: &Player) -> Option<i64> {
        None
    }

    /// Whether all that it does to its player is to add amounts that read nothing of them.
    fn only_adds(&self, _: &Economy) -> bool {
        false
    }

    /// Changes the scene's draft, but only after every check has passed.
    fn run(&self, context: &mut Context) -> Result<(), Denial>;
}

/// Why a command was not applied.
pub(crate) enum Denial {
    /// Stored in a receipt, so the id is used up.
    Refused(Refusal),
    /// Not stored.
    Rejected(CommandError),
}

impl<T: Into<Refusal>> From<T> for Denial {
    fn from(refusal: T) -> Self {
        Self::Refused(refusal.into())
    }
}

impl From<CommandError> for Denial {
    fn from(error: CommandError) -> Self {
        Self::Rejected(error)
    }
}
