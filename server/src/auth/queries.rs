//! API keys, of which only a hash is kept.

use serde::Serialize;
use statledger_shared::Role;
use utoipa::ToSchema;

use crate::{
    database::{Database, args, write_log},
    error::{Error, Result},
    json::{from_word, word},
};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct KeyInfo {
    pub name: String,
    pub role: Role,
    pub created_ms: i64,
    /// Tells this key from others that had or will have its name. It opens nothing.
    pub fingerprint: String,
}

/// The start of the hash, which is far too short to be of help in finding the key.
const FINGERPRINT: &str = "substr(hash, 1, 16)";

/// Each with its hash, in the order of their names.
pub async fn keys(database: &Database) -> Result<Vec<(String, KeyInfo)>> {
    let sql = format!("SELECT hash, name, role, created_ms, {FINGERPRINT} FROM keys ORDER BY name");
    let key = |(hash, name, role, created_ms, fingerprint): (_, String, String, _, _)| {
        let role =
            from_word(&role).map_err(|error| Error::Damaged(format!("key {name}: {error}")))?;
        Ok((hash, KeyInfo { name, role, created_ms, fingerprint }))
    };
    database.reader().await?.fetch(&sql, []).await?.into_iter().map(key).collect()
}

/// False if a key has that name. The name of a revoked key is free again.
pub async fn add_key(
    database: &Database,
    name: &str,
    role: Role,
    hash: &str,
    actor: &str,
) -> Result<bool> {
    let mut tx = database.transaction().await?;
    let now_ms = tx.now().await?.game_ms();
    let sql = "INSERT INTO keys (name, role, hash, created_ms) VALUES ($1, $2, $3, $4)
        ON CONFLICT DO NOTHING RETURNING name";
    let added = tx.optional::<(String,)>(sql, args![name, word(&role), hash, now_ms]).await?;
    if added.is_some() {
        write_log(&mut tx, actor, "key_created", name, Some(word(&role))).await?;
    }
    tx.commit().await?;
    Ok(added.is_some())
}

/// False if there is no such key, or if it has another fingerprint than the one given.
pub async fn remove_key(
    database: &Database,
    name: &str,
    fingerprint: Option<&str>,
    actor: &str,
) -> Result<bool> {
    let mut tx = database.transaction().await?;
    let sql = format!(
        "DELETE FROM keys WHERE name = $1 AND ($2 IS NULL OR {FINGERPRINT} = $2) RETURNING name"
    );
    let removed = tx.optional::<(String,)>(&sql, args![name, fingerprint]).await?;
    if removed.is_some() {
        write_log(&mut tx, actor, "key_revoked", name, None).await?;
    }
    tx.commit().await?;
    Ok(removed.is_some())
}
