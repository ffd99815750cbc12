//! A player's amounts that time does not change: the members of families, instances and their
//! stats, and plain stats where a player has many. Among the members are also the marks of `instances.rs`.
//!
//! A player may own thousands, while each command and each offer copies the player and changes a
//! few at most. So the amounts as they were read are packed and shared, and changes lie on top. The
//! database keeps the changes with the rest of the player, and packs anew only when there are many.

use std::{
    fmt,
    sync::{Arc, Mutex, OnceLock},
};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor},
    ser::SerializeMap,
};
use uuid::Uuid;

use super::kept_sums::KeptSums;
use crate::{
    base::{Amounts, MAX_AMOUNT, entries_under, group_of, split_member},
    economy::Economy,
};

/// Spendable amounts, each under its name as a stat.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "StoredInventory")]
pub struct Inventory {
    block: Option<Arc<Block>>,
    /// The present amounts of the members that have changed since, which may be 0.
    changed: Amounts,
    /// The block's stats are back among the player's others.
    has_dropped_stats: bool,
}

#[derive(Debug, Default)]
struct Block {
    members: Packed,
    /// With those at 0, since a stat that the player has had does not get its `initial` again.
    stats: Packed,
    stamp: Option<Uuid>,
    members_hash: OnceLock<u64>,
    /// Each family's sum under the economy that first asked, which the pair identifies.
    sums: OnceLock<((i64, i64), Vec<Sum>)>,
    kept_sums: Mutex<KeptSums>,
}

#[derive(Debug, Default)]
struct Packed {
    /// All the names, with nothing between them.
    names: String,
    /// The start and the end of each name, and its amount, in the order of the names.
    entries: Vec<(u32, u32, i64)>,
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

static NOTHING: Packed = Packed { names: String::new(), entries: Vec::new() };

impl Packed {
    /// Unless the amounts are in the order of their names, it must then be sorted.
    fn of<'a>(amounts: impl Iterator<Item = (&'a str, i64)>) -> Self {
        let mut packed = Self::default();
        amounts.for_each(|(name, amount)| packed.push(name, amount));
        packed
    }

    fn push(&mut self, name: &str, amount: i64) {
        let start = self.names.len() as u32;
        self.names.push_str(name);
        self.entries.push((start, self.names.len() as u32, amount));
    }

    fn sort(&mut self) {
        let names = self.names.as_bytes();
        self.entries.sort_by_key(|(start, end, _)| &names[*start as usize..*end as usize]);
    }

    fn entry(&self, &(start, end, amount): &(u32, u32, i64)) -> (&str, i64) {
        (&self.names[start as usize..end as usize], amount)
    }

    fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        self.entries.iter().map(|entry| self.entry(entry))
    }

    /// The entries whose names go on from this one with a dot.
    fn under<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a str, i64)> {
        let first = self.entries.partition_point(|entry| self.entry(entry).0 <= name);
        let later = self.entries[first..].iter().map(|entry| self.entry(entry));
        let near = later.take_while(move |(stat, _)| stat.starts_with(name));
        near.filter(move |(stat, _)| stat.as_bytes()[name.len()] == b'.')
    }

    fn get(&self, stat: &str) -> i64 {
        let found = self.entries.binary_search_by(|entry| self.entry(entry).0.cmp(stat));
        found.map_or(0, |position| self.entries[position].2)
    }
}

impl Block {
    fn sum(&self, economy: &Economy, family: usize) -> Sum {
        let add_up = || {
            let mut sums = vec![Sum::default(); economy.families.len()];
            for (stat, amount) in self.members.iter().filter(|(stat, _)| economy.has_stat(stat)) {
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

impl Inventory {
    fn of(block: Block) -> Self {
        Self { block: Some(Arc::new(block)), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.entries().next().is_none() && self.stats().next().is_none()
    }

    pub(crate) fn member(&self, stat: &str) -> i64 {
        self.changed.get(stat).copied().unwrap_or_else(|| self.packed_members().get(stat))
    }

    fn packed_members(&self) -> &Packed {
        self.block.as_ref().map_or(&NOTHING, |block| &block.members)
    }

    pub(crate) fn set_member(&mut self, stat: &str, amount: i64) {
        // Every sum goes through the changes, so one that has come to nothing must not stay.
        if amount == self.packed_members().get(stat) {
            self.changed.remove(stat);
        } else {
            self.changed.insert(stat.into(), amount);
        }
    }

    /// Without zeros, in no particular order.
    pub fn members(&self) -> impl Iterator<Item = (&str, i64)> {
        self.entries().filter(|(name, _)| name.as_bytes()[0].is_ascii_alphabetic())
    }

    /// The members and marks whose names go on from this one with a dot, likewise.
    pub(crate) fn under<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a str, i64)> {
        let changed =
            entries_under(&self.changed, name).map(|(stat, amount)| (stat.as_str(), *amount));
        let kept = self.packed_members().under(name).filter(|it| !self.changed.contains_key(it.0));
        kept.chain(changed).filter(|(_, amount)| *amount != 0)
    }

    /// What `add_up` gives, which depends only on `key` and on the entries of this kind of instance.
    pub(crate) fn kept_sum(
        &self,
        kind: &str,
        key: [i64; 3],
        add_up: &mut dyn FnMut() -> Option<f64>,
    ) -> Option<f64> {
        let Some(block) = &self.block else { return add_up() };
        let changed = self.changed.iter().filter(|(name, _)| group_of(name).ends_with(kind));
        let known = block.kept_sums.lock().ok()?.get(key, changed.clone());
        if known.is_some() {
            return known;
        }
        let sum = add_up()?;
        block.kept_sums.lock().ok()?.keep(key, changed, sum);
        Some(sum)
    }

    /// The members and the marks.
    fn entries(&self) -> impl Iterator<Item = (&str, i64)> {
        let changed = self.changed.iter().map(|(stat, amount)| (stat.as_str(), *amount));
        let kept =
            self.packed_members().iter().filter(|(stat, _)| !self.changed.contains_key(*stat));
        kept.chain(changed).filter(|(_, amount)| *amount != 0)
    }

    fn packed_stats(&self) -> &Packed {
        self.block
            .as_ref()
            .filter(|_| !self.has_dropped_stats)
            .map_or(&NOTHING, |block| &block.stats)
    }

    pub(crate) fn stat(&self, stat: &str) -> i64 {
        self.packed_stats().get(stat)
    }

    /// In the order of their names.
    pub(crate) fn stats(&self) -> impl Iterator<Item = (&str, i64)> {
        self.packed_stats().iter()
    }

    /// These take the place of the stats so far. They must be in the order of their names.
    #[cfg(feature = "decide")]
    pub(crate) fn pack_stats<'a>(&mut self, stats: impl Iterator<Item = (&'a str, i64)>) {
        *self = self.packed_anew(Packed::of(stats), None);
    }

    pub(crate) fn drop_stats(&mut self) {
        self.has_dropped_stats |= !self.packed_stats().entries.is_empty();
    }

    /// Of the family's members that are in the economy.
    pub(crate) fn sum(&self, economy: &Economy, family: &str) -> Sum {
        let block = self.block.as_ref().zip(position(economy, family));
        let mut sum = block.map_or_else(Sum::default, |(block, at)| block.sum(economy, at));
        for (stat, amount) in self.changed.iter().filter(|(stat, _)| economy.is_of(family, stat)) {
            sum.change(self.packed_members().get(stat), *amount);
        }
        sum
    }

    /// A number that is equal for equal members under one economy, so that a client can say what it
    /// has. It is not proof against a forger, who would mislead only their own screen.
    pub fn tag(&self, economy: &Economy) -> i64 {
        // The hash is a sum over the entries, so a change is one subtraction and one addition.
        let whole = |block: &Block| block.members.iter().map(hash).fold(0, u64::wrapping_add);
        let mut sum =
            self.block.as_ref().map_or(0, |of| *of.members_hash.get_or_init(|| whole(of)));
        for (stat, amount) in &self.changed {
            sum = sum.wrapping_sub(hash((stat, self.packed_members().get(stat))));
            sum = sum.wrapping_add(hash((stat, *amount)));
        }
        sum.wrapping_add(hash(("", economy.since_ms + economy.version))) as i64 & MAX_AMOUNT
    }

    /// What the store calls the packed amounts.
    pub fn stamp(&self) -> Option<Uuid> {
        self.block.as_ref().filter(|_| !self.has_dropped_stats)?.stamp
    }

    /// Whether the store must write the packed amounts anew.
    pub fn needs_packing(&self) -> bool {
        /// Every command copies and writes the changes, and packing writes everything.
        const MOST_CHANGED: usize = 32;
        self.changed.len() > MOST_CHANGED || self.block.is_some() && self.stamp().is_none()
    }

    /// What lies on top of the packed amounts, without those.
    pub fn changes(&self) -> Self {
        Self { changed: self.changed.clone(), ..Self::default() }
    }

    /// Puts back what [`Self::changes`] gave.
    pub fn with_changes(self, changes: Self) -> Self {
        Self { changed: changes.changed, ..self }
    }

    /// The same amounts, packed anew.
    pub fn stamped(&self, stamp: Uuid) -> Self {
        self.packed_anew(Packed::of(self.stats()), Some(stamp))
    }

    fn packed_anew(&self, stats: Packed, stamp: Option<Uuid>) -> Self {
        let mut block =
            Block { members: Packed::of(self.entries()), stats, stamp, ..Block::default() };
        block.members.sort();

        for packed in [&mut block.members, &mut block.stats] {
            packed.names.shrink_to_fit();
            packed.entries.shrink_to_fit();
        }
        Self::of(block)
    }

    /// The memory that the packed amounts take.
    pub fn size_bytes(&self) -> usize {
        let size = |of: &Packed| of.names.len() + size_of_val(&*of.entries);
        self.block.as_ref().map_or(0, |of| size_of::<Block>() + size(&of.members) + size(&of.stats))
    }

    /// The form for a column of its own: a pair of the members and the stats.
    pub fn as_column(&self) -> impl Serialize {
        let stats: Vec<_> = self.stats().collect();
        (MemberMap(self.clone()), (!stats.is_empty()).then_some(stats))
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

impl PartialEq for Inventory {
    fn eq(&self, other: &Self) -> bool {
        self.entries().count() == other.entries().count()
            && self.entries().all(|(stat, amount)| other.member(stat) == amount)
            && self.stats().eq(other.stats())
    }
}

impl Eq for Inventory {}

/// Three fields of a player's JSON, which also read the pair that [`Inventory::as_column`] gives.
#[derive(Deserialize)]
struct StoredInventory {
    #[serde(default, deserialize_with = "read_members")]
    members: Packed,
    #[serde(rename = "resting")]
    stats: Option<Vec<(String, i64)>>,
    #[serde(default, rename = "changed_members")]
    changed: Amounts,
}

/// Straight into the block, since a map of thousands takes longer to build than to read.
fn read_members<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Packed, D::Error> {
    deserializer.deserialize_map(Packed::default())
}

impl<'de> Visitor<'de> for Packed {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((name, amount)) = members.next_entry::<String, _>()? {
            self.push(&name, amount);
        }
        self.sort();
        Ok(self)
    }
}

impl From<StoredInventory> for Inventory {
    fn from(StoredInventory { members, stats, changed }: StoredInventory) -> Self {
        if members.entries.is_empty() && stats.is_none() {
            return Self { changed, ..Self::default() };
        }
        let stats = Packed::of(stats.iter().flatten().map(|(stat, amount)| (&**stat, *amount)));
        Self { changed, ..Self::of(Block { members, stats, ..Block::default() }) }
    }
}

impl Serialize for Inventory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        if self.stats().next().is_some() {
            fields.serialize_entry("resting", &self.stats().collect::<Vec<_>>())?;
        }
        if !self.packed_members().entries.is_empty() {
            let packed = Self { block: self.block.clone(), ..Self::default() };
            fields.serialize_entry("members", &MemberMap(packed))?;
        }
        if !self.changed.is_empty() {
            fields.serialize_entry("changed_members", &self.changed)?;
        }
        fields.end()
    }
}

/// An inventory whose JSON is a map of its members.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct MemberMap(pub Inventory);

impl MemberMap {
    pub fn is_empty(&self) -> bool {
        self.0.entries().next().is_none()
    }
}

impl Serialize for MemberMap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.entries())
    }
}

/// Through a map, since a sort would add kilobytes to what players download.
impl<'de> Deserialize<'de> for MemberMap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let members = Amounts::deserialize(deserializer)?;
        let members = Packed::of(members.iter().map(|(stat, amount)| (&**stat, *amount)));
        Ok(Self(Inventory::of(Block { members, ..Block::default() })))
    }
}

#[cfg(all(test, feature = "file"))]
mod tests {
    use super::*;

    #[test]
    fn changes_on_top_read_as_the_same_amounts_packed_anew() {
        let source = "families.a.members = { 0 = {}, 1 = {}, 2 = {}, 3 = {} }
            families.b.members = { 0 = {} }";
        let economy = crate::economy::file::parse(source).unwrap();
        let (mut members, mut plain) = (Inventory::default(), Amounts::new());
        for step in 0..500_i64 {
            // `a.4` and `b.1` to `b.4` are hidden.
            let stat = format!("{}.{}", ["a", "a", "b"][step as usize % 3], step * step % 11 % 5);
            let (amount, before) = (step * 7 % 13 % 4, (members.clone(), members.tag(&economy)));
            members.set_member(&stat, amount);
            plain.insert(stat, amount);
            plain.retain(|_, amount| *amount > 0);
            assert_eq!(members == before.0, members.tag(&economy) == before.1, "step {step}");

            assert_eq!(before.0.clone().with_changes(members.changes()), members);
            let json = serde_json::to_string(&MemberMap(members.clone())).unwrap();
            assert_eq!(serde_json::from_str::<Amounts>(&json).unwrap(), plain);
            let MemberMap(read) = serde_json::from_str(&json).unwrap();
            let stored = serde_json::to_string(&members).unwrap();
            assert_eq!(members, serde_json::from_str(&stored).unwrap(), "step {step}");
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

    #[test]
    fn the_stored_forms_are_written_as_they_were_read() {
        for column in [r#"[{"a.0":2},[["gems",0],["gold",5]]]"#, r#"[{"a.0":2},null]"#] {
            let inventory: Inventory = serde_json::from_str(column).unwrap();
            let mut stamped = inventory.stamped(Uuid::max());
            assert_eq!(serde_json::to_string(&stamped.as_column()).unwrap(), column);
            let fields = serde_json::to_string(&stamped).unwrap();
            assert_eq!(serde_json::from_str::<Inventory>(&fields).unwrap(), inventory);
            stamped.drop_stats();
            assert_eq!(stamped.stamp().is_some(), column.ends_with("null]"));
            assert_eq!(serde_json::to_string(&stamped).unwrap(), r#"{"members":{"a.0":2}}"#);
        }
    }
}
