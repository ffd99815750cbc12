//! Making an API key.

use statledger_shared::is_name;

use super::{ADMIN_KEY_NAME, Role, hash, random_key};
use crate::store::{self, Database};

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("a key's name starts with a letter and has up to 64 letters, digits, `_` or `-`")]
    BadName,
    #[error("there is already a key named `{0}`")]
    Taken(String),
    #[error(transparent)]
    Store(#[from] store::Error),
}

/// Returns the key, which cannot be shown again.
pub async fn create_key(
    database: &Database,
    name: &str,
    role: Role,
    actor: &str,
) -> Result<String, KeyError> {
    if !is_name(name) {
        return Err(KeyError::BadName);
    }
    let key = random_key();
    if name == ADMIN_KEY_NAME || !database.add_key(name, role, &hash(&key), actor).await? {
        return Err(KeyError::Taken(name.into()));
    }
    Ok(key)
}
