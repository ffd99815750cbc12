//! The game's own identity provider, known by the public keys that it publishes.

use std::{
    sync::{
        Arc, RwLock,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use jsonwebtoken::{
    Algorithm, AlgorithmFamily, DecodingKey, Header,
    jwk::{Jwk, PublicKeyUse},
};
use reqwest::Url;
use serde::Deserialize;

use super::{
    Error,
    tokens::{Claims, decode, validation},
};

/// How long a key that the provider has withdrawn still works.
const REFRESH_EVERY: Duration = Duration::from_secs(300);
/// Anyone can send an unknown `kid`, so that must not cause a fetch each time.
const FETCH_PAUSE: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 1 << 20;

/// Keys with their `kid`.
type Keys = Arc<[(Option<String>, DecodingKey)]>;

pub struct Provider {
    url: Url,
    issuer: String,
    audience: String,
    client: reqwest::Client,
    /// The last good copy, kept for as long as the provider is down.
    keys: RwLock<Option<Keys>>,
    edition: AtomicU64,
    fetched_at: tokio::sync::Mutex<Option<Instant>>,
}

impl Provider {
    pub fn start(url: Url, issuer: String, audience: String) -> anyhow::Result<Arc<Self>> {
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
        let provider = Arc::new(Self { url, issuer, audience, client, keys, edition, fetched_at });
        let refreshed = provider.clone();
        tokio::spawn(async move {
            loop {
                refreshed.refresh().await;
                tokio::time::sleep(REFRESH_EVERY).await;
            }
        });
        Ok(provider)
    }

    /// Grows whenever the keys are replaced.
    pub(super) fn edition(&self) -> u64 {
        self.edition.load(SeqCst)
    }

    pub(super) async fn verify(&self, token: &str, header: &Header) -> Result<Claims, Error> {
        if !self.matching(header).is_ok_and(|keys| !keys.is_empty()) {
            self.refresh().await;
        }
        let mut rules = validation(header.alg);
        rules.set_issuer(&[&self.issuer]);
        rules.set_audience(&[&self.audience]);
        rules.set_required_spec_claims(&["sub", "exp", "iss", "aud"]);
        let unknown =
            Err(Error::Invalid("the identity provider has no key with the token's `kid`"));
        let keys = self.matching(header)?;
        keys.iter().fold(unknown, |claims, key| claims.or_else(|_| decode(token, key, &rules)))
    }

    fn matching(&self, header: &Header) -> Result<Vec<DecodingKey>, Error> {
        let keys = self.keys.read().unwrap().clone().ok_or(Error::ProviderDown)?;
        let family = match header.alg {
            Algorithm::RS256 => AlgorithmFamily::Rsa,
            _ => AlgorithmFamily::Ec,
        };
        let named = keys.iter().filter(|(kid, _)| header.kid.is_none() || *kid == header.kid);
        Ok(named.map(|(_, key)| key).filter(|key| key.family() == family).cloned().collect())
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
        struct KeySet {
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
        let set: KeySet = serde_json::from_slice(&body).context("this is no JSON Web Key Set")?;
        // One key of a kind that we cannot use must not hide the others.
        let usable = set.keys.into_iter().filter_map(|key| {
            let key: Jwk = serde_json::from_value(key).ok()?;
            let signs =
                key.common.public_key_use.as_ref().is_none_or(|u| *u == PublicKeyUse::Signature);
            Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok().filter(|_| signs)?))
        });
        Ok(usable.collect())
    }
}
