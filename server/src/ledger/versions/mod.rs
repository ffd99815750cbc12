//! The current version of the economy, and the earlier ones that something needs. A version never
//! changes, so none goes stale.

mod outline;
mod shelf;
mod wanted;

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, Mutex, RwLock},
};

use prometheus_client::metrics::gauge::Gauge;
use statledger_shared::{Economy, Rules};

use self::shelf::{Part, Shelf};
pub use self::{
    outline::{Outline, parse},
    wanted::Wanted,
};
use crate::store::{Result, VersionStore};

/// How many outlines one query reads. Others who need a version get their turn between two.
const OUTLINES_AT_ONCE: i64 = 16;

/// The versions that were [`Wanted`], oldest first.
#[derive(Clone, Default)]
pub struct Versions(Arc<[Arc<Economy>]>);

impl Versions {
    pub fn rules(&self) -> Rules<'_> {
        Rules::new(&self.0)
    }

    /// The rules as they were while `version` was current. They may lack their actions.
    pub fn rules_of(&self, version: i64) -> Rules<'_> {
        Rules::new(&self.0[..self.0.partition_point(|economy| economy.version <= version)])
    }

    pub fn current(&self) -> &Economy {
        self.rules().current()
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Economy> {
        self.0.iter().rev().map(Arc::as_ref)
    }

    /// The number of the last, or 0.
    pub fn version(&self) -> i64 {
        self.0.last().map_or(0, |economy| economy.version)
    }
}

/// The newest version that this process has read.
#[derive(Default)]
struct Newest {
    alone: Versions,
    flush_every_ms: Arc<BTreeMap<String, i64>>,
}

#[derive(Default)]
pub struct VersionCache {
    /// Apart from the shelf, since nearly every request needs this and no more.
    newest: RwLock<Newest>,
    shelf: Mutex<Shelf>,
    /// Held while reading, so that a crowd which needs a version reads it once.
    turn: tokio::sync::Mutex<()>,
    earlier_in_memory: Gauge,
}

impl VersionCache {
    pub fn new(earlier_in_memory: Gauge) -> Self {
        Self { earlier_in_memory, ..Self::default() }
    }

    /// The newest version that this process has read, alone.
    pub fn known(&self) -> Versions {
        self.newest.read().unwrap().alone.clone()
    }

    /// See [`Outline::flush_every_ms`].
    pub fn flush_every_ms(&self) -> Arc<BTreeMap<String, i64>> {
        self.newest.read().unwrap().flush_every_ms.clone()
    }

    /// The wanted versions, if all are in memory.
    pub fn at_hand(&self, wanted: &Wanted) -> Option<Versions> {
        let known = self.known();
        if wanted.is_only(known.version()) {
            return Some(known);
        }
        let mut found = self.shelved(wanted.first..wanted.last)?;
        let whole = |version| self.shelf.lock().unwrap().get(version, Part::Whole);
        let last = whole(wanted.last)?;
        for version in wanted.whole(&last) {
            found.insert(version, whole(version)?);
        }
        found.insert(wanted.last, last);
        Some(Versions(found.into_values().collect()))
    }

    /// The wanted versions, of which those that are not in memory are read.
    pub async fn reach(&self, wanted: &Wanted, store: &impl VersionStore) -> Result<Versions> {
        if let Some(versions) = self.at_hand(wanted) {
            return Ok(versions);
        }
        let mut found = BTreeMap::new();
        for first in (wanted.first..wanted.last).step_by(OUTLINES_AT_ONCE as usize) {
            let page = first..wanted.last.min(first + OUTLINES_AT_ONCE);
            found.append(&mut self.outlines(page, store).await?);
        }
        let last = self.whole(wanted.last, store).await?;
        for version in wanted.whole(&last) {
            found.insert(version, self.whole(version, store).await?);
        }
        found.insert(wanted.last, last);
        self.trim();
        Ok(Versions(found.into_values().collect()))
    }

    /// Frees the memory of versions that have not been needed lately.
    pub fn trim(&self) {
        let mut shelf = self.shelf.lock().unwrap();
        shelf.trim();
        self.earlier_in_memory.set(shelf.earlier() as i64);
    }

    fn shelved(&self, versions: Range<i64>) -> Option<BTreeMap<i64, Arc<Economy>>> {
        let mut shelf = self.shelf.lock().unwrap();
        versions.map(|version| Some((version, shelf.get(version, Part::Outline)?))).collect()
    }

    async fn outlines(
        &self,
        versions: Range<i64>,
        store: &impl VersionStore,
    ) -> Result<BTreeMap<i64, Arc<Economy>>> {
        let _turn = self.turn.lock().await;
        if let Some(found) = self.shelved(versions.clone()) {
            return Ok(found);
        }
        let shelve = |json: &String| {
            let economy = Outline::from_json(json)?.economy;
            Ok((economy.version, self.shelf.lock().unwrap().put(economy, Part::Outline, json)))
        };
        store.outlines(versions).await?.iter().map(shelve).collect()
    }

    async fn whole(&self, version: i64, store: &impl VersionStore) -> Result<Arc<Economy>> {
        let _turn = self.turn.lock().await;
        if let Some(economy) = self.shelf.lock().unwrap().get(version, Part::Whole) {
            return Ok(economy);
        }
        let (source, outline) = store.source_and_outline(version).await?;
        let outline = Outline::from_json(&outline)?;
        let economy = outline.filled_in(&source)?;
        // Locked first, so that whoever finds this version on the shelf also has it from `known`.
        let mut newest = self.newest.write().unwrap();
        let economy = self.shelf.lock().unwrap().put(economy, Part::Whole, &source);
        if version > newest.alone.version() {
            let alone = Versions(Arc::new([economy.clone()]));
            *newest = Newest { alone, flush_every_ms: Arc::new(outline.flush_every_ms) };
        }
        Ok(economy)
    }
}
