//! Who is calling: a player with a token, or an API key with a role.

mod jwks;
mod keys;
mod provider;
mod public_key;
mod telegram;
mod tokens;

use std::time::Duration;

use sha2::{Digest, Sha256};
use statledger_shared::{Actor, PlayerId, Role, decide::Credential};

pub use self::{
    jwks::KeySet,
    keys::{ApiKeys, KeyError, random_key},
    provider::{Provider, ProviderKeys},
    public_key::PublicKey,
    telegram::Telegram,
    tokens::{Tokens, unix_seconds, watch_clock},
};
use self::{
    keys::{ADMIN_KEY_NAME, KEY_PREFIX},
    tokens::Verified,
};
use crate::{
    memo::Memo,
    store::{self, Database},
};

const REMEMBERED_TOKENS: usize = 50_000;

#[derive(Clone, Debug)]
pub enum Identity {
    Player { id: PlayerId, expires_s: u64 },
    Key { name: String, role: Role },
}

impl Identity {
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
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(&'static str),
    #[error("the identity provider's keys could not be fetched")]
    ProviderDown,
    #[error(transparent)]
    Store(#[from] store::Error),
}

/// The hash of a token or key. Only hashes are compared, so the time that a comparison takes says
/// nothing about a credential.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BearerHash([u8; 32]);

pub struct Auth {
    pub tokens: Tokens,
    pub keys: ApiKeys,
    admin_key_hash: String,
    /// Tokens whose signatures were checked, since a player sends the same one with each request.
    verified: Memo<BearerHash, Verified>,
}

impl Auth {
    pub fn new(database: Database, tokens: Tokens, admin_key_hash: String) -> Self {
        // Each token says itself when it ends.
        let verified = Memo::new(REMEMBERED_TOKENS, Duration::MAX);
        Self { tokens, keys: ApiKeys::new(database), admin_key_hash, verified }
    }

    pub async fn identify(&self, credential: &str) -> Result<Identity, Error> {
        match self.recognise(credential) {
            Ok(identity) => Ok(identity),
            // Boxed, or every caller's future would carry the room for fetching keys.
            Err(hash) => Box::pin(self.identify_anew(credential, hash)).await,
        }
    }

    /// The half of [`Self::identify`] that never waits, and answers for a token that was verified
    /// before. For anything else it gives the hash to pass to [`Self::identify_anew`].
    pub fn recognise(&self, credential: &str) -> Result<Identity, BearerHash> {
        let hash = BearerHash(Sha256::digest(credential).into());
        let verified = self.verified.get(&hash).filter(|token| self.tokens.still_holds(token));
        verified.map(Identity::from).ok_or(hash)
    }

    pub async fn identify_anew(
        &self,
        credential: &str,
        hash: BearerHash,
    ) -> Result<Identity, Error> {
        let hex_hash = hex::encode(hash.0);
        if hex_hash == self.admin_key_hash {
            return Ok(Identity::Key { name: ADMIN_KEY_NAME.into(), role: Role::Admin });
        }
        if !credential.starts_with(KEY_PREFIX) {
            let verified = self.tokens.verify(credential).await?;
            self.verified.insert(hash, verified.clone());
            return Ok(verified.into());
        }
        let key = self.keys.find(&hex_hash).await?;
        let key = key.ok_or(Error::Invalid("this key does not exist or was revoked"))?;
        Ok(Identity::Key { name: key.name, role: key.role })
    }
}
