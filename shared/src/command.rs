//! One request to change a player.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Amounts, Caller, Kind, PlayerId};

#[derive(Clone, Debug)]
pub struct Command {
    pub id: Uuid,
    pub op: Op,
    pub actor: Actor,
    pub reason: Option<String>,
    pub meta: Option<serde_json::Map<String, serde_json::Value>>,
    /// Run only if the player is at this version.
    pub if_match: Option<i64>,
    /// Create the player if need be.
    pub create: bool,
}

impl Command {
    pub fn new(id: Uuid, op: Op, actor: Actor) -> Self {
        Self { id, op, actor, reason: None, meta: None, if_match: None, create: false }
    }
}

/// The part of a command that tells a repeat from a reused id.
///
/// Receipts keep a hash of its JSON, so that form must never change for an existing command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Perform(Perform),
    EndHold { hold: Uuid, end: End },
    Adjust { add: Amounts, set: Amounts },
    Reverse { receipt: Uuid, partial: bool },
    Transfer { to: PlayerId, amounts: Amounts },
    Freeze,
    Unfreeze,
}

impl Op {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Perform(_) => Kind::Action,
            Self::EndHold { end: End::Commit, .. } => Kind::Commit,
            Self::EndHold { end: End::Release, .. } => Kind::Release,
            Self::EndHold { end: End::Forfeit, .. } => Kind::Forfeit,
            Self::Adjust { .. } => Kind::Adjustment,
            Self::Reverse { .. } => Kind::Reversal,
            Self::Transfer { .. } => Kind::Transfer,
            Self::Freeze => Kind::Freeze,
            Self::Unfreeze => Kind::Unfreeze,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Perform {
    pub action: String,
    /// At least 1.
    pub quantity: i64,
    /// A stat that is left out counts as 0.
    pub max_cost: Option<Amounts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum End {
    Commit,
    Release,
    Forfeit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    Player,
    System,
    /// An API key, by name.
    Key(String),
}

impl Actor {
    pub fn caller(&self) -> Caller {
        match self {
            Self::Player => Caller::Player,
            Self::System | Self::Key(_) => Caller::Server,
        }
    }

    /// The form that a receipt shows.
    pub fn label(&self) -> String {
        match self {
            Self::Player => "player".into(),
            Self::System => "system".into(),
            Self::Key(name) => format!("key:{name}"),
        }
    }
}
