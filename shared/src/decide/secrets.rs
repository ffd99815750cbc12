//! The ledger's secrets, and all that is derived from them.

use uuid::Uuid;

use crate::{
    base::{PlayerId, TAG_LENGTH, spelled},
    rules::Rules,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Secrets {
    /// The ledger's own. It keeps derived ids unpredictable, so that no caller can occupy one
    /// first, and it keys the hashes of claims.
    pub ids: Uuid,
    /// Random, and the same for every attempt at a request. Each roll derives from it.
    pub dice: [u8; 32],
}

impl Secrets {
    /// The rules with this player's salt. From that and the id of a command, the package works out the
    /// ids of the instances and the parcel that the command makes.
    pub fn salted<'e>(&self, rules: Rules<'e>, player: &PlayerId) -> Rules<'e> {
        match rules.need_salt() {
            true => rules.salted(self.hash(&format!("Instances\n{player}"))),
            false => rules,
        }
    }

    /// A player's tag is the first of their candidates that nobody else has.
    pub fn tag_candidate(&self, player: &PlayerId, attempt: u32) -> String {
        spelled(self.hash(&format!("Tag\n{attempt}\n{player}")).as_u128(), TAG_LENGTH)
    }

    /// One of a parcel's generated codes. It has 60 bits.
    pub fn code(&self, parcel: Uuid, number: i64) -> String {
        spelled(self.hash(&format!("Code\n{parcel}\n{number}")).as_u128(), 12)
    }

    /// What a player uses up when they accept or decline a parcel that is for many.
    pub fn parcel_claim(&self, parcel: Uuid, player: &PlayerId) -> Uuid {
        self.hash(&format!("Parcel\n{parcel}\n{player}"))
    }

    /// Likewise for a code that works once.
    pub fn code_claim(&self, parcel: Uuid, code: &str) -> Uuid {
        self.hash(&format!("Used code\n{parcel}\n{code}"))
    }

    /// Keyed, so that nobody can foresee it or test a guess against it.
    pub fn hash(&self, text: &str) -> Uuid {
        Uuid::new_v5(&self.ids, text.as_bytes())
    }

    pub(super) fn claim(&self, text: &str) -> Uuid {
        self.hash(&format!("Claim\n{text}"))
    }
}
