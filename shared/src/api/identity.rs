//! Who is calling, and what they may see.

use std::{collections::BTreeMap, sync::Arc};

use super::problem::Problem;
use crate::{
    base::{Actor, PlayerId, Role},
    decide::Credential,
    player::Receipt,
};

/// The tags of the other players in some receipts, by id. A token sees no id that is missing here.
pub type Tags = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub enum Identity {
    Player { id: PlayerId, expires_s: u64 },
    Key { name: String, role: Role },
}

impl Identity {
    /// For a token whose end does not matter.
    pub fn token_of(id: PlayerId) -> Self {
        Self::Player { id, expires_s: u64::MAX }
    }

    pub fn is_player(&self) -> bool {
        matches!(self, Self::Player { .. })
    }

    pub fn credential(&self) -> Credential {
        match self {
            Self::Player { id, .. } if id.is_guest() => Credential::Guest,
            Self::Player { .. } => Credential::Account,
            Self::Key { .. } => Credential::Key,
        }
    }

    pub fn actor(&self) -> Actor {
        match self {
            Self::Player { .. } => Actor::Player,
            Self::Key { name, .. } => Actor::Key(name.clone()),
        }
    }

    /// Passes a key with at least this role.
    pub fn require(&self, needed: Role) -> Result<(), Problem> {
        if matches!(self, Self::Key { role, .. } if *role >= needed) {
            return Ok(());
        }
        let role = format!("{needed:?}").to_lowercase();
        Err(Problem::forbidden(format!("this takes a key with the role `{role}`")))
    }

    /// The receipt as this caller may see it.
    pub fn sees(&self, receipt: Arc<Receipt>, tags: &Tags) -> Arc<Receipt> {
        if self.is_player() && receipt.has_secrets() {
            let tag = receipt.other_player().and_then(|id| tags.get(id));
            return Arc::new(Arc::unwrap_or_clone(receipt).for_player(tag));
        }
        receipt
    }

    /// The body that answers their command: its receipt, or for a refusal a problem that holds it.
    pub fn answer(&self, receipt: Arc<Receipt>) -> Result<Arc<Receipt>, Problem> {
        // A token sends no transfer.
        let receipt = self.sees(receipt, &Tags::new());
        match receipt.detail.refusal.clone() {
            None => Ok(receipt),
            Some(refusal) => Err(Problem::refused(refusal, Some(Arc::unwrap_or_clone(receipt)))),
        }
    }
}
