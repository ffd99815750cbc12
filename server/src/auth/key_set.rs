//! An identity provider's public keys, kept up to date.

use std::{
    sync::{
        Arc, RwLock,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use super::key_source::{KeySource, Keys};
use crate::error::{Error, Result};

/// How long a key that the provider has withdrawn still works.
const REFRESH_EVERY: Duration = Duration::from_secs(300);
/// Anyone can send a token that no key has signed, so that must not cause a fetch each time.
const FETCH_PAUSE: Duration = Duration::from_secs(5);

pub struct KeySet {
    source: KeySource,
    /// The last good copy, kept for as long as the provider is down.
    keys: RwLock<Option<Arc<Keys>>>,
    edition: AtomicU64,
    fetched_at: tokio::sync::Mutex<Option<Instant>>,
}

/// A token's signature, with what it is of.
pub(super) struct Signature<'a> {
    pub alg: &'a str,
    pub kid: Option<&'a str>,
    pub message: &'a [u8],
    pub bytes: &'a [u8],
}

impl KeySet {
    /// A provider may be down at the start, but a file must be good.
    pub async fn start(source: KeySource) -> anyhow::Result<Arc<Self>> {
        if matches!(source, KeySource::File(_)) {
            source.read().await?;
        }
        let (keys, edition, fetched_at) = Default::default();
        let set = Arc::new(Self { source, keys, edition, fetched_at });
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

    /// Not every provider names its keys, so any signature that fails may be of a new one.
    pub(super) async fn check(&self, signature: &Signature<'_>) -> Result<()> {
        let (edition, first) = (self.edition(), self.check_with_known(signature));
        if first.is_err() {
            self.refresh().await;
            if self.edition() != edition {
                return self.check_with_known(signature);
            }
        }
        first
    }

    fn check_with_known(&self, Signature { alg, kid, message, bytes }: &Signature) -> Result<()> {
        let keys = self.keys.read().unwrap().clone().ok_or(Error::ProviderDown)?;
        let named =
            keys.iter().filter(|(own, _)| kid.zip(own.as_deref()).is_none_or(|(a, b)| a == b));
        let mut found = named.map(|(_, key)| key).filter(|key| key.alg() == *alg).peekable();
        let fault = match found.peek() {
            None => "the identity provider has no key with the token's `kid` and algorithm",
            Some(_) => "the token's signature is wrong",
        };
        found
            .any(|key| key.has_signed(message, bytes))
            .then_some(())
            .ok_or(Error::Unauthenticated(fault))
    }

    async fn refresh(&self) {
        let mut fetched_at = self.fetched_at.lock().await;
        if fetched_at.is_some_and(|at| at.elapsed() < FETCH_PAUSE) {
            return;
        }
        // Set before too, since a caller who hangs up drops this future.
        *fetched_at = Some(Instant::now());
        match self.source.read().await {
            Ok(keys) => {
                *self.keys.write().unwrap() = Some(keys.into());
                self.edition.fetch_add(1, SeqCst);
            }
            Err(error) => tracing::warn!("cannot fetch the identity provider's keys: {error:#}"),
        }
        *fetched_at = Some(Instant::now());
    }
}
