//! API keys, of which only a hash is kept.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Database, Error, Result, conn::args};
use crate::auth::Role;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct KeyInfo {
    pub name: String,
    pub role: Role,
    pub created_ms: i64,
}

fn key_info((name, role, created_ms): (String, String, i64)) -> Result<KeyInfo> {
    let role = clap::ValueEnum::from_str(&role, false).map_err(Error::Damaged)?;
    Ok(KeyInfo { name, role, created_ms })
}

impl Database {
    pub async fn keys(&self) -> Result<Vec<KeyInfo>> {
        let sql = "SELECT name, role, created_ms FROM keys ORDER BY name";
        self.reader().await?.fetch(sql, []).await?.into_iter().map(key_info).collect()
    }

    pub async fn key_by_hash(&self, hash: &str) -> Result<Option<KeyInfo>> {
        let sql = "SELECT name, role, created_ms FROM keys WHERE hash = $1";
        self.reader().await?.optional(sql, args![hash]).await?.map(key_info).transpose()
    }

    /// False if a key has that name. The name of a revoked key is free again.
    pub async fn add_key(&self, name: &str, role: Role, hash: &str, actor: &str) -> Result<bool> {
        let mut conn = self.transaction().await?;
        let now_ms = conn.pulse().await?.now_ms();
        let sql = "INSERT INTO keys (name, role, hash, created_ms) VALUES ($1, $2, $3, $4)
            ON CONFLICT DO NOTHING RETURNING name";
        let added = conn.optional::<(String,)>(sql, args![name, role.name(), hash, now_ms]).await?;
        if added.is_some() {
            conn.log(actor, "key_created", name, Some(role.name())).await?;
        }
        conn.commit().await?;
        Ok(added.is_some())
    }

    /// False if there is no such key.
    pub async fn remove_key(&self, name: &str, actor: &str) -> Result<bool> {
        let mut conn = self.transaction().await?;
        let sql = "DELETE FROM keys WHERE name = $1 RETURNING name";
        let removed = conn.optional::<(String,)>(sql, args![name]).await?;
        if removed.is_some() {
            conn.log(actor, "key_revoked", name, None).await?;
        }
        conn.commit().await?;
        Ok(removed.is_some())
    }
}
