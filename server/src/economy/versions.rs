//! The current version of the economy, and the earlier ones that something needs. A version never
//! changes, so none goes stale.
//!
//! A server reads only the current version when it starts. To catch a player up it reads the outlines
//! of the versions since their last receipt, and it parses an earlier one whole only if [`Wanted`]
//! says so. A lane waits while it reads a few versions, but holds no lock meanwhile.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{
        Arc, Mutex, RwLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use prometheus_client::metrics::gauge::Gauge;
use statledger_shared::{Economy, Rules};

use super::{
    kept_versions::{KeptVersions, Part},
    outline::Outline,
    queries::VersionStore,
    wanted::Wanted,
};
use crate::error::Result;

/// How many outlines one query reads. Others who need a version get their turn between two.
const OUTLINES_AT_ONCE: i64 = 16;
/// The JSON of the outlines that catching one player up may hold. In memory they take 8 times that.
const OUTLINE_BYTES_AT_ONCE: usize = 2 << 20;

/// The versions that were [`Wanted`], oldest first.
#[derive(Clone, Default)]
pub struct Versions(Arc<[Arc<Economy>]>);

impl Versions {
    pub fn to_vec(&self) -> Vec<Arc<Economy>> {
        self.0.to_vec()
    }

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
    /// Apart from the others, since nearly every request needs this and no more.
    newest: RwLock<Newest>,
    kept: Mutex<KeptVersions>,
    /// Held while reading, so that a crowd which needs a version reads it once.
    turn: tokio::sync::Mutex<()>,
    earlier_in_memory: Gauge,
    /// Of those that this process has read.
    longest_outline: AtomicUsize,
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

    /// A player who has missed more versions than this is caught up in several steps.
    pub fn at_once(&self) -> i64 {
        let fitting = OUTLINE_BYTES_AT_ONCE / self.longest_outline.load(Relaxed).max(1);
        OUTLINES_AT_ONCE.max(fitting as i64)
    }

    /// The wanted versions, if all are in memory.
    pub fn at_hand(&self, wanted: &Wanted) -> Option<Versions> {
        let known = self.known();
        if wanted.is_only(known.version()) {
            return Some(known);
        }
        let mut found = self.kept_outlines(wanted.first..wanted.last)?;
        let whole = |version| self.kept.lock().unwrap().get(version, Part::Whole);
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
        let mut kept = self.kept.lock().unwrap();
        kept.trim();
        self.earlier_in_memory.set(kept.earlier() as i64);
    }

    fn kept_outlines(&self, versions: Range<i64>) -> Option<BTreeMap<i64, Arc<Economy>>> {
        let mut kept = self.kept.lock().unwrap();
        versions.map(|version| Some((version, kept.get(version, Part::Outline)?))).collect()
    }

    async fn outlines(
        &self,
        versions: Range<i64>,
        store: &impl VersionStore,
    ) -> Result<BTreeMap<i64, Arc<Economy>>> {
        let _turn = self.turn.lock().await;
        if let Some(found) = self.kept_outlines(versions.clone()) {
            return Ok(found);
        }
        let keep = |json: &String| {
            self.longest_outline.fetch_max(json.len(), Relaxed);
            let economy = Outline::from_json(json)?.for_passing_time();
            Ok((economy.version, self.kept.lock().unwrap().put(economy, Part::Outline, json)))
        };
        store.outlines(versions).await?.iter().map(keep).collect()
    }

    async fn whole(&self, version: i64, store: &impl VersionStore) -> Result<Arc<Economy>> {
        let _turn = self.turn.lock().await;
        if let Some(economy) = self.kept.lock().unwrap().get(version, Part::Whole) {
            return Ok(economy);
        }
        let (source, outline) = store.source_and_outline(version).await?;
        self.longest_outline.fetch_max(outline.len(), Relaxed);
        let outline = Outline::from_json(&outline)?;
        let economy = outline.filled_in(&source)?;
        // Locked first, so that whoever finds this version among the kept ones also has it from `known`.
        let mut newest = self.newest.write().unwrap();
        let economy = self.kept.lock().unwrap().put(economy, Part::Whole, &source);
        if version > newest.alone.version() {
            let alone = Versions(Arc::new([economy.clone()]));
            *newest = Newest { alone, flush_every_ms: Arc::new(outline.flush_every_ms) };
        }
        Ok(economy)
    }
}
