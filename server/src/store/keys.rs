//! API keys, of which only a hash is kept.

use std::collections::HashMap;

use serde::Serialize;
use statledger_shared::Role;
use utoipa::ToSchema;

use super::{Database, Error, Result, conn::args};
use crate::json::{from_word, word};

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

fn key_info(row: (String, String, i64, String)) -> Result<KeyInfo> {
    let (name, role, created_ms, fingerprint) = row;
    let role = from_word(&role).map_err(|error| Error::Damaged(format!("key {name}: {error}")))?;
    Ok(KeyInfo { name, role, created_ms, fingerprint })
}

impl Database {
    pub async fn keys(&self) -> Result<Vec<KeyInfo>> {
        let sql = format!("SELECT name, role, created_ms, {FINGERPRINT} FROM keys ORDER BY name");
        self.reader().await?.fetch(&sql, []).await?.into_iter().map(key_info).collect()
    }

    pub async fn keys_by_hash(&self) -> Result<HashMap<String, KeyInfo>> {
        let sql = format!("SELECT hash, name, role, created_ms, {FINGERPRINT} FROM keys");
        let rows = self.reader().await?.fetch(&sql, []).await?;
        let entry = |(hash, name, role, created_ms, fingerprint)| {
            Ok((hash, key_info((name, role, created_ms, fingerprint))?))
        };
        rows.into_iter().map(entry).collect()
    }

    /// False if a key has that name. The name of a revoked key is free again.
    pub async fn add_key(&self, name: &str, role: Role, hash: &str, actor: &str) -> Result<bool> {
        let mut tx = self.transaction().await?;
        let now_ms = tx.now().await?.game_ms();
        let sql = "INSERT INTO keys (name, role, hash, created_ms) VALUES ($1, $2, $3, $4)
            ON CONFLICT DO NOTHING RETURNING name";
        let added = tx.optional::<(String,)>(sql, args![name, word(&role), hash, now_ms]).await?;
        if added.is_some() {
            tx.log(actor, "key_created", name, Some(word(&role))).await?;
        }
        tx.commit().await?;
        Ok(added.is_some())
    }

    /// False if there is no such key, or if it has another fingerprint than the one given.
    pub async fn remove_key(
        &self,
        name: &str,
        fingerprint: Option<&str>,
        actor: &str,
    ) -> Result<bool> {
        let mut tx = self.transaction().await?;
        let sql = format!(
            "DELETE FROM keys WHERE name = $1 AND ($2 IS NULL OR {FINGERPRINT} = $2) RETURNING name"
        );
        let removed = tx.optional::<(String,)>(&sql, args![name, fingerprint]).await?;
        if removed.is_some() {
            tx.log(actor, "key_revoked", name, None).await?;
        }
        tx.commit().await?;
        Ok(removed.is_some())
    }
}
