//! Who sends a command.

use serde::{Deserialize, Serialize};

/// Who asks, or who may: a player's token, or the game's backend with an API key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Caller {
    #[default]
    Player,
    Server,
}

impl Caller {
    /// A key may do whatever a player may.
    pub(crate) fn admits(self, asking: Self) -> bool {
        self == Self::Player || asking == Self::Server
    }
}

/// Each role may do all that the ones before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Role {
    /// Reads.
    Viewer,
    /// Also adjusts, reverses and freezes.
    Support,
    /// Also performs actions, ends holds, counts, transfers, creates players and mints tokens.
    Server,
    /// Also erases, and manages the economy and the keys.
    Admin,
}

/// Who may send a kind of command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Senders {
    /// The player's own token, or a key with at least this role.
    PlayerOr(Role),
    /// A key with at least this role, which must give a reason.
    Key(Role),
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
