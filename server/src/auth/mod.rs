//! Who is calling: a player with a token, or an API key with a role.

mod jwks;
mod keys;
mod tokens;

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use statledger_shared::{Actor, PlayerId};

use self::tokens::Verified;
pub use self::{
    jwks::Provider,
    keys::{KeyError, create_key},
    tokens::{Tokens, unix_seconds},
};
use crate::store::{self, Database, KeyInfo};

/// The name of the key that comes from `STATLEDGER_ADMIN_KEY`.
const ADMIN_KEY_NAME: &str = "admin";
const KEY_PREFIX: &str = "sl_";
/// How long another server's revocation may go unnoticed.
const KEY_LIFETIME: Duration = Duration::from_secs(2);
const REMEMBERED_TOKENS: usize = 50_000;

/// Each role may do all that the ones before it may.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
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

impl Role {
    pub fn name(self) -> String {
        crate::json::word(&self)
    }
}

#[derive(Clone, Debug)]
pub enum Identity {
    Player { id: PlayerId, expires_s: u64 },
    Key { name: String, role: Role },
}

impl Identity {
    pub fn is_player(&self) -> bool {
        matches!(self, Self::Player { .. })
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

pub struct Auth {
    pub tokens: Tokens,
    admin_key_hash: String,
    database: Database,
    keys: moka::future::Cache<String, Option<KeyInfo>>,
    /// By the token's hash, since a player sends the same one with each request.
    verified: quick_cache::sync::Cache<[u8; 32], Verified>,
}

impl Auth {
    pub fn new(database: Database, tokens: Tokens, admin_key_hash: String) -> Self {
        let keys = moka::future::Cache::builder().max_capacity(10_000).time_to_live(KEY_LIFETIME);
        let verified = quick_cache::sync::Cache::new(REMEMBERED_TOKENS);
        Self { tokens, admin_key_hash, database, keys: keys.build(), verified }
    }

    pub async fn identify(&self, bearer: &str) -> Result<Identity, Error> {
        // Hashes are compared, so the time that takes says nothing about a key or a token.
        let digest = Sha256::digest(bearer).into();
        match self.verified.get(&digest).filter(|known| self.tokens.still_holds(known)) {
            Some(known) => Ok(known.into()),
            // Boxed, or every handler's future would carry the room for fetching keys.
            None => Box::pin(self.identify_anew(bearer, digest)).await,
        }
    }

    async fn identify_anew(&self, bearer: &str, digest: [u8; 32]) -> Result<Identity, Error> {
        let hash = hex::encode(digest);
        if hash == self.admin_key_hash {
            return Ok(Identity::Key { name: ADMIN_KEY_NAME.into(), role: Role::Admin });
        }
        if !bearer.starts_with(KEY_PREFIX) {
            let verified = self.tokens.verify(bearer).await?;
            self.verified.insert(digest, verified.clone());
            return Ok(verified.into());
        }
        let key = self.keys.try_get_with_by_ref(&hash, self.database.key_by_hash(&hash)).await;
        let key = key.map_err(Arc::unwrap_or_clone)?;
        let key = key.ok_or(Error::Invalid("this key does not exist or was revoked"))?;
        Ok(Identity::Key { name: key.name, role: key.role })
    }

    pub fn forget_keys(&self) {
        self.keys.invalidate_all();
    }
}

/// A key has too much entropy to be guessed, so a fast hash is enough.
pub fn hash(key: &str) -> String {
    hex::encode(Sha256::digest(key))
}

pub fn random_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

pub fn random_key() -> String {
    format!("{KEY_PREFIX}{}", random_secret())
}
