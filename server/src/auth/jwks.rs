//! The public keys that an identity provider publishes, kept up to date.

use std::{
    sync::{
        Arc, RwLock,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use reqwest::Url;
use serde::Deserialize;

use super::public_key::PublicKey;
use crate::error::{Error, Result};

/// How long a key that the provider has withdrawn still works.
const REFRESH_EVERY: Duration = Duration::from_secs(300);
/// Anyone can send an unknown `kid`, so that must not cause a fetch each time.
const FETCH_PAUSE: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 1 << 20;

/// Keys with their `kid`.
type Keys = Arc<[(Option<String>, PublicKey)]>;

pub struct KeySet {
    url: Url,
    client: reqwest::Client,
    /// The last good copy, kept for as long as the provider is down.
    keys: RwLock<Option<Keys>>,
    edition: AtomicU64,
    fetched_at: tokio::sync::Mutex<Option<Instant>>,
}

impl KeySet {
    pub fn start(url: Url) -> anyhow::Result<Arc<Self>> {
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
        let (keys, edition, fetched_at) = Default::default();
        let set = Arc::new(Self { url, client, keys, edition, fetched_at });
        let refreshed = set.clone();
        tokio::spawn(async move {
            loop {
                refreshed.refresh().await;
                tokio::time::sleep(REFRESH_EVERY).await;
            }
        });
        Ok(set)
    }

    /// Grows whenever the keys are replaced.
    pub(super) fn edition(&self) -> u64 {
        self.edition.load(SeqCst)
    }

    /// The keys that may have signed a token with this header.
    pub(super) async fn find(&self, alg: &str, kid: Option<&str>) -> Result<Vec<PublicKey>> {
        if self.matching(alg, kid).is_err() {
            self.refresh().await;
        }
        self.matching(alg, kid)
    }

    fn matching(&self, alg: &str, kid: Option<&str>) -> Result<Vec<PublicKey>> {
        let keys = self.keys.read().unwrap().clone().ok_or(Error::ProviderDown)?;
        let named = keys.iter().filter(|(own, _)| kid.is_none() || own.as_deref() == kid);
        let found: Vec<_> = named.map(|(_, key)| key).filter(|key| key.alg() == alg).collect();
        if found.is_empty() {
            return Err(Error::Unauthenticated(
                "the identity provider has no key with the token's `kid`",
            ));
        }
        Ok(found.into_iter().cloned().collect())
    }

    async fn refresh(&self) {
        let mut fetched_at = self.fetched_at.lock().await;
        if fetched_at.is_some_and(|at| at.elapsed() < FETCH_PAUSE) {
            return;
        }
        // Set before too, since a caller who hangs up drops this future.
        *fetched_at = Some(Instant::now());
        match self.fetch().await {
            Ok(keys) => {
                *self.keys.write().unwrap() = Some(keys);
                self.edition.fetch_add(1, SeqCst);
            }
            Err(error) => tracing::warn!("cannot fetch the identity provider's keys: {error:#}"),
        }
        *fetched_at = Some(Instant::now());
    }

    async fn fetch(&self) -> anyhow::Result<Keys> {
        #[derive(Deserialize)]
        struct Document {
            keys: Vec<serde_json::Value>,
        }
        let response = self.client.get(self.url.clone()).send().await;
        let response = response.and_then(reqwest::Response::error_for_status);
        let mut response = response.map_err(reqwest::Error::without_url)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            body.extend(chunk);
            ensure!(body.len() <= MAX_BYTES, "the key set is larger than 1 MiB");
        }
        let set: Document = serde_json::from_slice(&body).context("this is no JSON Web Key Set")?;
        // One key of a kind that we cannot use must not hide the others.
        let usable = set.keys.iter().filter_map(|key| {
            Some((key["kid"].as_str().map(Into::into), PublicKey::from_jwk(key)?))
        });
        Ok(usable.collect())
    }
}
