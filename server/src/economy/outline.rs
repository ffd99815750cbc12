//! What is stored beside each version's text, so that no version is read for the sake of another.

use std::{collections::BTreeMap, mem};

use serde::{Deserialize, Serialize};
use statledger_shared::{Economy, FileOrder, file, publish, rules::probe};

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

    /// What lets time pass. It lacks the members' numbers that only sent actions read, such as prices,
    /// which in a large shop are most of its size in memory.
    pub fn for_passing_time(self) -> Economy {
        let mut economy = self.economy;
        let read = probe::numbers_read(&economy);
        for member in economy.families.values_mut().flat_map(|it| it.members.values_mut()) {
            let numbers = mem::take(&mut member.numbers).into_iter();
            member.numbers = numbers.filter(|(name, _)| read.contains(name)).collect();
        }
        economy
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_passes_with_only_the_numbers_that_it_reads() {
        let source = r#"families.farm.members.mill = { price = 5, output = 2, upkeep = 1, size = 3 }
            values.income = "sum(f in farm, farm.$f * $f.output)"
            stats.gold.rate = { amount = "income", per = "1m" }
            instances.plot = { of = "farm" }
            actions.buy = { args.f = "farm", cost.gold = "$f.price" }
            actions.pay = { auto.every = "1h", args.p = "plot", cost.gold = "$p.upkeep" }"#;
        let outline = Outline::published(file::parse(source).unwrap(), 0, None);
        let numbers = &outline.for_passing_time().families["farm"].members["mill"].numbers;
        assert_eq!(numbers.keys().collect::<Vec<_>>(), ["output", "upkeep"]);
    }
}
