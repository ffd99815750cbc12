//! What a player has of the members of families.
//!
//! A player may own thousands, while each command and each offer copies the player and changes a
//! few at most. So the amounts as they were read are packed and shared, and changes lie on top.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uuid::Uuid;

use crate::{Amounts, Economy, MAX_AMOUNT, family::split_member};

/// The spendable amount of each member, under its name as a stat.
#[derive(Clone, Debug, Default)]
pub struct Members {
    packed: Option<Arc<Packed>>,
    /// The present amounts of those that have changed since, which may be 0.
    changed: Amounts,
}

#[derive(Debug, Default)]
struct Packed {
    /// All the names in order, with nothing between them.
    names: String,
    /// The start and the end of each name, and its amount.
    entries: Vec<(u32, u32, i64)>,
    stamp: Option<Uuid>,
    hash: OnceLock<u64>,
    /// Each family's sum under the economy that first asked, which the pair identifies.
    sums: OnceLock<((i64, i64), Vec<Sum>)>,
}

/// What `total` and `kinds` read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sum {
    /// Wider than an amount, since it adds up as many as 100,000 of them.
    pub total: i128,
    pub kinds: i64,
}

impl Sum {
    /// Accounts for one member whose amount goes from `old` to `new`.
    pub fn change(&mut self, old: i64, new: i64) {
        self.total += i128::from(new - old);
        self.kinds += i64::from(new > 0) - i64::from(old > 0);
    }
}

impl Packed {
    /// The amounts must be in the order of their names.
    fn of<'a>(amounts: impl Iterator<Item = (&'a str, i64)>) -> Self {
        let mut packed = Self::default();
        for (name, amount) in amounts {
            let start = packed.names.len() as u32;
            packed.names.push_str(name);
            packed.entries.push((start, packed.names.len() as u32, amount));
        }
        packed
    }

    fn entry(&self, &(start, end, amount): &(u32, u32, i64)) -> (&str, i64) {
        (&self.names[start as usize..end as usize], amount)
    }

    fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        self.entries.iter().map(|entry| self.entry(entry))
    }

    fn sum(&self, economy: &Economy, family: usize) -> Sum {
        let add_up = || {
            let mut sums = vec![Sum::default(); economy.families.len()];
            for (stat, amount) in self.iter().filter(|(stat, _)| economy.has_stat(stat)) {
                if let Some(family) = split_member(stat).and_then(|(of, _)| position(economy, of)) {
                    sums[family].change(0, amount);
                }
            }
            sums
        };
        let key = (economy.version, economy.since_ms);
        match self.sums.get_or_init(|| (key, add_up())) {
            (known, sums) if *known == key => sums[family],
            _ => add_up()[family],
        }
    }
}

fn position(economy: &Economy, family: &str) -> Option<usize> {
    economy.families.keys().position(|name| name == family)
}

impl Members {
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn get(&self, stat: &str) -> i64 {
        self.changed.get(stat).copied().unwrap_or_else(|| self.unchanged(stat))
    }

    pub(crate) fn set(&mut self, stat: &str, amount: i64) {
        self.changed.insert(stat.into(), amount);
    }

    /// Without zeros, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        let packed = self.packed.iter().flat_map(|packed| packed.iter());
        let changed = self.changed.iter().map(|(stat, amount)| (stat.as_str(), *amount));
        let kept = packed.filter(|(stat, _)| !self.changed.contains_key(*stat));
        kept.chain(changed).filter(|(_, amount)| *amount != 0)
    }

    /// Of the family's members that are in the economy.
    pub(crate) fn sum(&self, economy: &Economy, family: &str) -> Sum {
        let packed = self.packed.as_ref().zip(position(economy, family));
        let mut sum = packed.map_or_else(Sum::default, |(packed, at)| packed.sum(economy, at));
        for (stat, amount) in self.changed.iter().filter(|(stat, _)| economy.is_of(family, stat)) {
            sum.change(self.unchanged(stat), *amount);
        }
        sum
    }

    /// A number that is equal for equal amounts under one economy, so that a client can say what it
    /// has. It is not proof against a forger, who would mislead only their own screen.
    pub fn tag(&self, economy: &Economy) -> i64 {
        // The hash is a sum over the entries, so a change is one subtraction and one addition.
        let whole = |packed: &Packed| packed.iter().map(hash).fold(0, u64::wrapping_add);
        let mut sum = self.packed.as_ref().map_or(0, |of| *of.hash.get_or_init(|| whole(of)));
        for (stat, amount) in &self.changed {
            sum = sum.wrapping_sub(hash((stat, self.unchanged(stat))));
            sum = sum.wrapping_add(hash((stat, *amount)));
        }
        sum.wrapping_add(hash(("", economy.since_ms + economy.version))) as i64 & MAX_AMOUNT
    }

    /// What the store calls these very amounts. `None` once one has changed.
    pub fn stamp(&self) -> Option<Uuid> {
        self.packed.as_ref().filter(|_| self.changed.is_empty())?.stamp
    }

    /// The same amounts, packed anew.
    pub fn stamped(&self, stamp: Uuid) -> Self {
        let mut amounts: Vec<_> = self.iter().collect();
        amounts.sort();
        let mut packed = Packed { stamp: Some(stamp), ..Packed::of(amounts.into_iter()) };
        packed.names.shrink_to_fit();
        packed.entries.shrink_to_fit();
        Self { packed: Some(Arc::new(packed)), changed: Amounts::new() }
    }

    /// The memory that the packed amounts take.
    pub fn size_bytes(&self) -> usize {
        let size = |of: &Packed| size_of::<Packed>() + of.names.len() + size_of_val(&*of.entries);
        self.packed.as_deref().map_or(0, size)
    }

    fn unchanged(&self, stat: &str) -> i64 {
        let Some(packed) = &self.packed else { return 0 };
        let found = packed.entries.binary_search_by(|entry| packed.entry(entry).0.cmp(stat));
        found.map_or(0, |position| packed.entries[position].2)
    }
}

/// FNV-1a over the name, and SplitMix64's last steps to mix the amount in. An amount of 0
/// hashes to 0, as it is the same as no entry.
fn hash((stat, amount): (&str, i64)) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let mut hash = stat.bytes().fold(0xcbf2_9ce4_8422_2325, step).wrapping_add(amount as u64);
    for factor in [0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb] {
        hash = (hash ^ (hash >> 30)).wrapping_mul(factor);
    }
    if amount == 0 { 0 } else { hash ^ (hash >> 31) }
}

impl PartialEq for Members {
    fn eq(&self, other: &Self) -> bool {
        self.iter().count() == other.iter().count()
            && self.iter().all(|(stat, amount)| other.get(stat) == amount)
    }
}

impl Eq for Members {}

impl Serialize for Members {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let amounts = Amounts::deserialize(deserializer)?;
        let packed = Packed::of(amounts.iter().map(|(stat, amount)| (stat.as_str(), *amount)));
        Ok(Self { packed: Some(Arc::new(packed)), changed: Amounts::new() })
    }
}

#[cfg(all(test, feature = "file"))]
mod tests {
    use super::*;

    #[test]
    fn changes_on_top_read_as_the_same_amounts_packed_anew() {
        let source = "families.a.members = { 0 = {}, 1 = {}, 2 = {}, 3 = {} }
            families.b.members = { 0 = {} }";
        let economy = crate::file::parse(source).unwrap();
        let (mut members, mut plain) = (Members::default(), Amounts::new());
        for step in 0..500_i64 {
            // `a.4` and `b.1` to `b.4` are hidden.
            let stat = format!("{}.{}", ["a", "a", "b"][step as usize % 3], step * step % 11 % 5);
            let (amount, before) = (step * 7 % 13 % 4, (members.clone(), members.tag(&economy)));
            members.set(&stat, amount);
            plain.insert(stat, amount);
            plain.retain(|_, amount| *amount > 0);
            assert_eq!(members.stamp(), None);
            assert_eq!(members == before.0, members.tag(&economy) == before.1, "step {step}");

            let json = serde_json::to_string(&members).unwrap();
            assert_eq!(serde_json::from_str::<Amounts>(&json).unwrap(), plain);
            let read: Members = serde_json::from_str(&json).unwrap();
            assert_eq!((&read, read.tag(&economy)), (&members, members.tag(&economy)));
            let shown = plain.iter().filter(|(stat, _)| economy.is_of("a", stat));
            let (total, kinds) = shown.fold((0, 0), |sum, (_, amount)| (sum.0 + amount, sum.1 + 1));
            let sum = members.sum(&economy, "a");
            assert_eq!((sum.total, sum.kinds), (total.into(), kinds), "step {step}");
            if step % 7 == 0 {
                members = members.stamped(Uuid::max());
                assert_eq!((members.stamp(), &members), (Some(Uuid::max()), &read));
            }
        }
    }
}
