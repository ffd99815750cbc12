//! API keys: making, finding and revoking them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use statledger_shared::{Role, is_name};
use tokio::time::Instant;

use super::queries::{self, KeyInfo};
use crate::{
    database::Database,
    error::{Error, Result},
    secret::{hash, random_secret},
    tasks::SharedQuery,
};

/// The name of the key that comes from `STATLEDGER_ADMIN_KEY`.
pub(super) const ADMIN_KEY_NAME: &str = "admin";
pub(super) const KEY_PREFIX: &str = "sl_";
/// How long the list of keys is trusted, and so how long another server's revocation may go unnoticed.
const LIST_LIFETIME: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("a key's name starts with a letter and has up to 64 letters, digits, `_` or `-`")]
    BadName,
    #[error("there is already a key named `{0}`")]
    Taken(String),
    #[error(transparent)]
    Other(#[from] Error),
}

/// The keys that the database has.
pub struct ApiKeys {
    database: Database,
    /// All keys are read at once, so that any number of unknown ones costs one query.
    by_hash: SharedQuery<Result<Arc<HashMap<String, KeyInfo>>>>,
    /// A list from before this server's last revocation is not trusted.
    revoked_at: Mutex<Instant>,
}

impl ApiKeys {
    pub fn new(database: Database) -> Self {
        Self { database, by_hash: SharedQuery::default(), revoked_at: Mutex::new(Instant::now()) }
    }

    pub async fn list(&self) -> Result<Vec<KeyInfo>> {
        Ok(queries::keys(&self.database).await?.into_iter().map(|(_, key)| key).collect())
    }

    /// Returns the key, which cannot be shown again.
    pub async fn create(&self, name: &str, role: Role, actor: &str) -> Result<String, KeyError> {
        if !is_name(name) {
            return Err(KeyError::BadName);
        }
        let key = random_key();
        if name == ADMIN_KEY_NAME
            || !queries::add_key(&self.database, name, role, &hash(&key), actor).await?
        {
            return Err(KeyError::Taken(name.into()));
        }
        Ok(key)
    }

    /// False if there is no such key, or if it has another fingerprint than the one given.
    pub async fn revoke(&self, name: &str, fingerprint: Option<&str>, actor: &str) -> Result<bool> {
        // PostgreSQL fails on a NUL, where it should find nothing.
        let is_plain = is_name(name) && !fingerprint.is_some_and(|text| text.contains('\0'));
        let revoked =
            is_plain && queries::remove_key(&self.database, name, fingerprint, actor).await?;
        if revoked {
            *self.revoked_at.lock().expect("no holder panics") = Instant::now();
        }
        Ok(revoked)
    }

    pub(super) async fn find(&self, hash: &str) -> Result<Option<KeyInfo>> {
        if let Some((read_at, Ok(keys))) = self.by_hash.latest()
            && read_at.elapsed() < LIST_LIFETIME
            && read_at > *self.revoked_at.lock().expect("no holder panics")
            && let Some(key) = keys.get(hash)
        {
            return Ok(Some(key.clone()));
        }
        // A key that the list lacks may have been made a moment ago.
        let database = self.database.clone();
        let keys = self.by_hash.fresh(async move {
            queries::keys(&database).await.map(HashMap::from_iter).map(Arc::new)
        });
        Ok(keys.await?.get(hash).cloned())
    }
}

pub fn random_key() -> String {
    format!("{KEY_PREFIX}{}", random_secret())
}
