//! The versions that are in memory, and which of them to drop.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use statledger_shared::Economy;

/// The room for versions that nothing is using.
const IDLE_BYTES: usize = 64 << 20;
/// A very large economy gets room for this many of its size, since holds outlive their version.
const IDLE_VERSIONS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Outline,
    Whole,
}

impl Part {
    /// About how much memory it takes, by the length of its JSON or its TOML.
    fn bytes(self, text: &str) -> usize {
        text.len() * if self == Self::Whole { 32 } else { 8 }
    }
}

struct Entry {
    economy: Arc<Economy>,
    part: Part,
    bytes: usize,
    last_use: u64,
}

/// A version stays for as long as anyone holds it, so however many need it there is one copy.
#[derive(Default)]
pub struct KeptVersions {
    entries: BTreeMap<i64, Entry>,
    uses: u64,
}

impl KeptVersions {
    /// A whole version also serves as its outline.
    pub fn get(&mut self, version: i64, part: Part) -> Option<Arc<Economy>> {
        let entry = self.entries.get_mut(&version).filter(|entry| entry.part >= part)?;
        self.uses += 1;
        entry.last_use = self.uses;
        Some(entry.economy.clone())
    }

    /// Keeps what was read from `text`, unless as much of that version is here already.
    pub fn put(&mut self, economy: Economy, part: Part, text: &str) -> Arc<Economy> {
        self.get(economy.version, part).unwrap_or_else(|| {
            self.uses += 1;
            let (economy, bytes) = (Arc::new(economy), part.bytes(text));
            let entry = Entry { economy: economy.clone(), part, bytes, last_use: self.uses };
            self.entries.insert(economy.version, entry);
            economy
        })
    }

    /// Drops the idle versions that there is no room for, the longest unused first.
    pub fn trim(&mut self) {
        let newest_bytes = self.entries.last_key_value().map_or(0, |(_, entry)| entry.bytes);
        let room = IDLE_BYTES.max(IDLE_VERSIONS * newest_bytes);
        let idle = self.entries.values().filter(|entry| Arc::strong_count(&entry.economy) == 1);
        let mut idle: Vec<_> = idle
            .map(|entry| (Reverse(entry.last_use), entry.economy.version, entry.bytes))
            .collect();
        idle.sort_unstable();
        let mut taken = 0;
        for (_, version, bytes) in idle {
            taken += bytes;
            if taken > room {
                self.entries.remove(&version);
            }
        }
    }

    /// How many there are beside the newest.
    pub fn earlier(&self) -> usize {
        self.entries.len().saturating_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use statledger_shared::file;

    use super::*;

    fn put(kept: &mut KeptVersions, version: i64, part: Part, text_bytes: usize) -> Arc<Economy> {
        let economy = Economy { version, ..file::parse("stats.gold = {}").unwrap() };
        kept.put(economy, part, &" ".repeat(text_bytes))
    }

    fn left(kept: &mut KeptVersions) -> Vec<i64> {
        kept.trim();
        kept.entries.keys().copied().collect()
    }

    #[test]
    fn the_versions_in_use_stay_and_so_do_the_latest_used_that_fit() {
        let mut kept = KeptVersions::default();
        let mut held: Vec<_> = (1..=20).map(|n| put(&mut kept, n, Part::Whole, 250_000)).collect();
        assert_eq!(left(&mut kept).len(), 20);
        kept.get(3, Part::Outline).unwrap();
        held.retain(|economy| [1, 20].contains(&economy.version));
        assert_eq!(left(&mut kept), [1, 3, 13, 14, 15, 16, 17, 18, 19, 20]);
    }

    #[test]
    fn an_economy_that_is_larger_than_the_room_keeps_a_few_versions() {
        let mut kept = KeptVersions::default();
        (1..=6).for_each(|n| drop(put(&mut kept, n, Part::Whole, 4 << 20)));
        assert_eq!(left(&mut kept), [3, 4, 5, 6]);
    }

    #[test]
    fn an_outline_never_stands_for_a_whole_version_or_replaces_one() {
        let mut kept = KeptVersions::default();
        put(&mut kept, 1, Part::Outline, 1);
        assert!(kept.get(1, Part::Whole).is_none());
        let whole = put(&mut kept, 1, Part::Whole, 1);
        assert!(Arc::ptr_eq(&whole, &put(&mut kept, 1, Part::Outline, 1)));
    }
}
