//! Every version of the economy, parsed once. A version never changes, so none goes stale.

use std::sync::{Arc, RwLock};

use statledger_shared::{Economy, Rules, file};

use super::{Ledger, Result};
use crate::store::{self, Pulse, Version};

/// The versions from the first to some later one.
#[derive(Clone, Default)]
pub struct Economies(Arc<[Arc<Economy>]>);

impl Economies {
    pub fn rules(&self) -> Rules<'_> {
        Rules::new(&self.0)
    }

    /// The rules as they were while `version` was current.
    pub fn rules_of(&self, version: i64) -> Rules<'_> {
        Rules::new(&self.0[..self.0.partition_point(|economy| economy.version <= version)])
    }

    pub fn current(&self) -> &Economy {
        self.rules().current()
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Economy> {
        self.0.iter().rev().map(Arc::as_ref)
    }

    fn version(&self) -> i64 {
        self.0.last().map_or(0, |economy| economy.version)
    }
}

#[derive(Default)]
pub struct History(RwLock<Economies>);

impl History {
    pub fn known(&self) -> Economies {
        self.0.read().unwrap().clone()
    }

    /// At least the versions up to this one, which a snapshot has named.
    pub async fn reach<F>(
        &self,
        version: i64,
        versions_after: impl FnOnce(i64) -> F,
    ) -> store::Result<Economies>
    where
        F: Future<Output = store::Result<Vec<Version>>>,
    {
        let known = self.known();
        if known.version() >= version {
            return Ok(known);
        }
        let mut versions = known.0.to_vec();
        for new in versions_after(known.version()).await? {
            let economy = file::parse(&new.source).map_err(|mistakes| {
                store::Error::Damaged(format!("economy {}: {}", new.version, mistakes[0].message))
            })?;
            versions.push(Arc::new(Economy {
                version: new.version,
                since_ms: new.since_ms,
                ..economy
            }));
        }
        let mut known = self.0.write().unwrap();
        if versions.len() > known.0.len() {
            *known = Economies(versions.into());
        }
        Ok(known.clone())
    }
}

impl Ledger {
    /// What this server has seen, which is at most about a second behind.
    pub fn economies(&self) -> Economies {
        self.history.known()
    }

    /// Asks the database for the time and the current version.
    pub async fn refresh(&self) -> Result<(Pulse, Economies)> {
        let pulse = self.database.pulse().await?;
        Ok((pulse, self.observe(pulse).await?))
    }

    pub(super) async fn observe(&self, pulse: Pulse) -> Result<Economies> {
        self.clock.set(pulse);
        let economies = self.economies_to(pulse.economy).await?;
        // Pulses may arrive out of order, and both figures only ever grow.
        self.backdrop.send_if_modified(|backdrop| {
            let newest = (backdrop.0.max(pulse.economy), backdrop.1.max(pulse.dev_clock_ms));
            std::mem::replace(backdrop, newest) != newest
        });
        Ok(economies)
    }

    pub(super) async fn economies_to(&self, version: i64) -> Result<Economies> {
        Ok(self.history.reach(version, |known| self.database.versions_after(known)).await?)
    }
}
