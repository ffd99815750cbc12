//! Who is calling: a player with a token, or an API key with a role.

use std::time::Duration;

use sha2::{Digest, Sha256};
use statledger_shared::{Role, api::Identity};

use super::{
    keys::{ADMIN_KEY_NAME, ApiKeys, KEY_PREFIX},
    telegram::Telegram,
    tokens::{Tokens, Verified},
};
use crate::{
    database::Database,
    error::{Error, Result},
    memo::Memo,
};

const REMEMBERED_TOKENS: usize = 50_000;

/// The ways in which a player may get a token from this server.
pub struct SignIn {
    pub guests: bool,
    pub telegram: Option<Telegram>,
}

pub struct Auth {
    pub tokens: Tokens,
    pub keys: ApiKeys,
    admin_key_hash: String,
    /// Tokens whose signatures were checked, since a player sends the same one with each request.
    /// Only hashes are compared, so the time that this takes says nothing about a credential.
    verified: Memo<[u8; 32], Verified>,
}

impl Auth {
    pub fn new(database: Database, tokens: Tokens, admin_key_hash: String) -> Self {
        // Each token says itself when it ends.
        let verified = Memo::new(REMEMBERED_TOKENS, Duration::MAX);
        Self { tokens, keys: ApiKeys::new(database), admin_key_hash, verified }
    }

    pub async fn identify(&self, credential: &str) -> Result<Identity> {
        let hash = Sha256::digest(credential).into();
        match self.verified.get(&hash).filter(|token| self.tokens.still_holds(token)) {
            Some(token) => Ok(token.into()),
            // Boxed, or every caller's future would carry the room for fetching keys.
            None => Box::pin(self.identify_anew(credential, hash)).await,
        }
    }

    async fn identify_anew(&self, credential: &str, hash: [u8; 32]) -> Result<Identity> {
        let hex_hash = hex::encode(hash);
        if hex_hash == self.admin_key_hash {
            return Ok(Identity::Key { name: ADMIN_KEY_NAME.into(), role: Role::Admin });
        }
        if !credential.starts_with(KEY_PREFIX) {
            let verified = self.tokens.verify(credential).await?;
            self.verified.insert(hash, verified.clone());
            return Ok(verified.into());
        }
        let key = self.keys.find(&hex_hash).await?;
        let key = key.ok_or(Error::Unauthenticated("this key does not exist or was revoked"))?;
        Ok(Identity::Key { name: key.name, role: key.role })
    }
}
