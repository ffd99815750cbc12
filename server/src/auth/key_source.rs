//! Where an identity provider's public keys come from, and the forms in which they are published.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use reqwest::Url;
use serde_json::{Map, Value};

use super::public_key::PublicKey;
use crate::text;

const MAX_BYTES: usize = 1 << 20;

/// Keys, each with its `kid`. One that has none may have signed any token.
pub type Keys = Vec<(Option<String>, PublicKey)>;

pub enum KeySource {
    Published(Url, reqwest::Client),
    File(PathBuf),
}

impl KeySource {
    pub fn published_at(url: Url) -> anyhow::Result<Self> {
        let loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        ensure!(
            url.scheme() == "https" || url.scheme() == "http" && loopback,
            "--jwks-url must be https: whoever can alter the keys can forge tokens"
        );
        let client = reqwest::Client::builder()
            .https_only(url.scheme() == "https")
            .timeout(Duration::from_secs(5))
            // A kept connection would belong to the runtime of whichever worker fetched.
            .pool_max_idle_per_host(0)
            .build()?;
        Ok(Self::Published(url, client))
    }

    pub async fn read(&self) -> anyhow::Result<Keys> {
        match self {
            Self::Published(url, client) => {
                let keys = keys_in(&fetch(url, client).await?)?;
                if keys.is_empty() {
                    tracing::warn!(
                        "the identity provider publishes no public key that can check a signature. \
                         If it signs with HS256, switch it to RS256 or ES256"
                    );
                }
                Ok(keys)
            }
            Self::File(path) => {
                let keys = PublicKey::all_from_pem(&text::read(path, "it must be a PEM file")?);
                let keys = keys.with_context(|| format!("--jwt-key {}", path.display()))?;
                Ok(keys.into_iter().map(|key| (None, key)).collect())
            }
        }
    }
}

async fn fetch(url: &Url, client: &reqwest::Client) -> anyhow::Result<Vec<u8>> {
    let response = client.get(url.clone()).send().await;
    let response = response.and_then(reqwest::Response::error_for_status);
    let mut response = response.map_err(reqwest::Error::without_url)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        body.extend(chunk);
        ensure!(body.len() <= MAX_BYTES, "the key set is larger than 1 MiB");
    }
    Ok(body)
}

/// Reads a JSON Web Key Set, or an object whose values are keys or certificates as PEM, as Firebase
/// and game portals have. One key of a kind that cannot be used does not hide the others.
fn keys_in(body: &[u8]) -> anyhow::Result<Keys> {
    const NO_KEYS: &str = "this is neither a JSON Web Key Set nor a JSON object of keys as PEM";
    let document: Map<String, Value> = serde_json::from_slice(body).context(NO_KEYS)?;
    if let Some(Value::Array(keys)) = document.get("keys") {
        let named =
            |key: &Value| Some((key["kid"].as_str().map(Into::into), PublicKey::from_jwk(key)?));
        return Ok(keys.iter().filter_map(named).collect());
    }
    let texts = document.values().filter_map(Value::as_str);
    let keys = texts.filter_map(|text| PublicKey::all_from_pem(text).ok()).flatten();
    let keys: Keys = keys.map(|key| (None, key)).collect();
    // It may be the page of an error, which must not replace the last good keys.
    ensure!(!keys.is_empty(), NO_KEYS);
    Ok(keys)
}
