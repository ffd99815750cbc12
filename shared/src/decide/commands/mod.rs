//! Requests to change a player. Each kind has a row in the table below, and a file that says what it
//! contains, when that is valid, what it loads and what it does.

mod adjust;
mod amounts;
mod end_hold;
mod freeze;
mod link;
mod order;
mod parcel;
mod perform;
mod repair_time;
mod reverse;
mod transfer;
mod validation;

use serde::Serialize;
use sha2::{Digest, Sha256};
use uuid::Uuid;

pub use self::{
    adjust::*, end_hold::*, freeze::*, link::*, order::*, parcel::*, repair_time::*, reverse::*,
    transfer::*, validation::*,
};
pub use super::new_instance::NewInstance;

use super::{
    context::Operation,
    records::{Answer, CommandError, StoredReceipt},
};
use crate::{
    base::{Actor, PlayerId, Role, Senders},
    player::Kind,
    rules::Perform,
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
    /// Every player gets it, so it is no activity of this one.
    pub is_for_all: bool,
    /// In a batch, each command has its own.
    pub player: Option<PlayerId>,
}

impl Command {
    pub fn new(id: Uuid, op: Op, actor: Actor) -> Self {
        Self {
            id,
            op,
            actor,
            reason: None,
            meta: None,
            claim: None,
            made_at_ms: None,
            if_match: None,
            create: false,
            is_for_all: false,
            player: None,
        }
    }

    /// The answer to this command, given the receipt that has its id.
    pub fn answer_from(&self, stored: &StoredReceipt) -> Result<Answer, CommandError> {
        // A claim is not hashed, so that a backend may begin to send one while orders are retried.
        let claims = stored.receipt.detail.claim.as_ref().zip(self.claim.as_ref());
        let is_same = claims.is_none_or(|(stored, sent)| stored == sent);
        if is_same && fingerprint(&self.op) == stored.fingerprint {
            Ok(Answer { receipt: stored.receipt.clone(), replayed: true })
        } else {
            Err(CommandError::IdReused(stored.receipt.id))
        }
    }
}

/// What a server needs to know to accept a kind of command.
pub trait Content: Sized {
    const SENDERS: Senders;

    /// The content in the one form that is hashed, or what is wrong with it under every economy.
    fn validate(self, player: &PlayerId) -> Result<Op, String>;
}

macro_rules! commands {
    ($($(#[$attribute:meta])* $variant:ident($content:ty): $senders:expr,)*) => {
        /// A command's content, which tells a repeat from a reused id.
        ///
        /// Receipts keep a hash of its JSON, so that form must never change for an existing command.
        /// A new field is left out while it has its default.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Op {
            $($(#[$attribute])* $variant($content),)*
        }

        impl Op {
            pub(super) fn operation(&self) -> &dyn Operation {
                match self {
                    $(Self::$variant(content) => content,)*
                }
            }
        }

        $(impl Content for $content {
            const SENDERS: Senders = $senders;

            fn validate(mut self, player: &PlayerId) -> Result<Op, String> {
                self.check(player).map(|()| Op::$variant(self))
            }
        })*
    };
}

// Each kind of command, with its content and who may send it.
commands! {
    Perform(Perform): Senders::PlayerOr(Role::Server),
    EndHold(EndHold): Senders::PlayerOr(Role::Server),
    TakeParcel(TakeParcel): Senders::PlayerOr(Role::Server),
    SettleOrder(SettleOrder): Senders::Key(Role::Server),
    Adjust(Adjust): Senders::Key(Role::Support),
    Reverse(Reverse): Senders::Key(Role::Support),
    Transfer(Transfer): Senders::Key(Role::Server),
    // A player links through a route of its own, which takes both of their tokens.
    Link(LinkAccount): Senders::Key(Role::Server),
    Unlink(Unlink): Senders::Key(Role::Support),
    RepairTime(RepairTime): Senders::Key(Role::Admin),
    #[serde(untagged)]
    SetFrozen(SetFrozen): Senders::Key(Role::Support),
}

impl Op {
    pub fn kind(&self) -> Kind {
        self.operation().kind()
    }

    /// Whether it tries a code, which may be a guess.
    pub fn is_guess(&self) -> bool {
        matches!(self, Self::TakeParcel(TakeParcel::Redeem(_)))
    }

    /// The earlier receipt that is to be loaded for this command, and whether it was reversed.
    pub fn earlier_receipt(&self) -> Option<Uuid> {
        self.operation().earlier_receipt()
    }
}

/// Equal for two commands with the same content. A collision only turns a 422 into a repeat.
pub fn fingerprint(content: &impl serde::Serialize) -> i64 {
    let hash = Sha256::digest(serde_json::to_vec(content).expect("a command has only text keys"));
    i64::from_be_bytes(std::array::from_fn(|index| hash[index]))
}
