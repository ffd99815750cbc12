//! What is stored beside each version's text, so that no version is read for the sake of another.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statledger_shared::{Economy, FileOrder, file, publish};

use crate::error::{Error, Result};

/// The database stores this as JSON, so a field may be added, with a default, but never renamed.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    /// The version without the actions that are sent, which are most of a large economy. Time passes
    /// by this.
    pub economy: Economy,
    /// Each counter that this or an earlier version buffered, with its latest interval. One that is
    /// exact or gone by now may still have increments in Redis.
    pub flush_every_ms: BTreeMap<String, i64>,
}

impl Outline {
    /// The outline of `economy`, published at `since_ms` as the version after `previous`.
    pub fn published(mut economy: Economy, since_ms: i64, previous: Option<Self>) -> Self {
        // The actions are dropped afterwards, since their renames are inherited.
        economy = publish(economy, since_ms, previous.as_ref().map(|outline| &outline.economy));
        economy.keep_automatic_actions();
        economy.order = FileOrder::default();
        let mut flush_every_ms = previous.map(|outline| outline.flush_every_ms).unwrap_or_default();
        for (name, counter) in &economy.counters {
            flush_every_ms.extend(counter.flush_every_ms.map(|ms| (name.clone(), ms)));
        }
        Self { economy, flush_every_ms }
    }

    pub fn from_json(json: &str) -> Result<Self> {
        let damaged = |error| Error::Damaged(format!("the outline of an economy: {error}"));
        serde_json::from_str(json).map_err(damaged)
    }

    /// The whole version, given its text.
    pub fn filled_in(&self, source: &str) -> Result<Economy> {
        let Economy { version, since_ms, ref inherited, .. } = self.economy;
        Ok(Economy {
            version,
            since_ms,
            inherited: inherited.clone(),
            ..parse_version(version, source)?
        })
    }
}

/// Reads a text that was accepted when it was published.
pub fn parse_version(version: i64, source: &str) -> Result<Economy> {
    file::parse(source)
        .map_err(|mistakes| Error::Damaged(format!("economy {version}: {}", mistakes[0].message)))
}
