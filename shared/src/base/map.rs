//! A map that is a list of pairs, sorted by name. It has as much of `BTreeMap` as the rules use.
//!
//! The standard map compiles to kilobytes of code for each type of value, which would be a fifth of
//! the browser's wasm. So there this one stands in for it, with the same order and the same JSON. It
//! goes by the same name because the generator of the OpenAPI document knows maps by that. The wasm
//! of `statledger/testing` keeps the standard map, which `file` and `decide` need.

use std::{
    cmp::Ordering,
    fmt, iter,
    marker::PhantomData,
    mem,
    ops::{Bound, RangeBounds},
    slice,
};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortedMap<K, V>(Vec<(K, V)>);

pub struct Entry<'m, V>(&'m mut SortedMap<String, V>, String);

type Iter<'m, V> = iter::Map<slice::Iter<'m, (String, V)>, fn(&(String, V)) -> (&String, &V)>;

impl<V> SortedMap<String, V> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.position(name).is_ok()
    }

    pub fn get(&self, name: &str) -> Option<&V> {
        Some(&self.0.get(self.position(name).ok()?)?.1)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut V> {
        let position = self.position(name).ok()?;
        Some(&mut self.0.get_mut(position)?.1)
    }

    pub fn insert(&mut self, name: String, value: V) -> Option<V> {
        match self.position(&name) {
            Ok(position) => return Some(mem::replace(&mut self.0[position].1, value)),
            Err(position) => self.0.insert(position, (name, value)),
        }
        None
    }

    pub fn entry(&mut self, name: String) -> Entry<'_, V> {
        Entry(self, name)
    }

    pub fn remove(&mut self, name: &str) -> Option<V> {
        Some(self.0.remove(self.position(name).ok()?).1)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&String, &mut V) -> bool) {
        self.0.retain_mut(|(name, value)| keep(name, value));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &V)> + Clone {
        self.0.iter().map(|(name, value)| (name, value))
    }

    /// Only for a range that excludes its start and has no end.
    pub fn range<T: ?Sized + AsRef<str>, R: RangeBounds<T>>(
        &self,
        range: R,
    ) -> impl Iterator<Item = (&String, &V)> {
        let Bound::Excluded(start) = range.start_bound() else { unreachable!() };
        let first = self.position(start.as_ref()).map_or_else(|next| next, |own| own + 1);
        self.0[first..].iter().map(|(name, value)| (name, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&String, &mut V)> {
        self.0.iter_mut().map(|(name, value)| (&*name, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> + Clone {
        self.0.iter().map(|(name, _)| name)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> + Clone {
        self.0.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    /// Where the name is, or else where it belongs.
    fn position(&self, name: &str) -> Result<usize, usize> {
        let (mut low, mut high) = (0, self.0.len());
        while low < high {
            let middle = (low + high) / 2;
            match compare(self.0[middle].0.as_bytes(), name.as_bytes()) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Ok(middle),
                Ordering::Greater => high = middle,
            }
        }
        Err(low)
    }
}

/// Left to `binary_search` and `cmp`, finding names is a quarter of a prediction's time. In wasm
/// that is optimised for size they make several calls for what the first byte mostly decides.
fn compare(one: &[u8], other: &[u8]) -> Ordering {
    let mut same = 0;
    while same < one.len() && same < other.len() {
        if one[same] != other[same] {
            return one[same].cmp(&other[same]);
        }
        same += 1;
    }
    one.len().cmp(&other.len())
}

impl<'m, V: Default> Entry<'m, V> {
    pub fn or_default(self) -> &'m mut V {
        let Self(map, name) = self;
        let position = map.position(&name).unwrap_or_else(|position| {
            map.0.insert(position, (name, V::default()));
            position
        });
        &mut map.0[position].1
    }
}

impl<V> Default for SortedMap<String, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'m, V> IntoIterator for &'m SortedMap<String, V> {
    type Item = (&'m String, &'m V);
    type IntoIter = Iter<'m, V>;

    fn into_iter(self) -> Iter<'m, V> {
        self.0.iter().map(|(name, value)| (name, value))
    }
}

impl<V> IntoIterator for SortedMap<String, V> {
    type Item = (String, V);
    type IntoIter = std::vec::IntoIter<(String, V)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<V> Extend<(String, V)> for SortedMap<String, V> {
    fn extend<I: IntoIterator<Item = (String, V)>>(&mut self, pairs: I) {
        for (name, value) in pairs {
            self.insert(name, value);
        }
    }
}

impl<V> FromIterator<(String, V)> for SortedMap<String, V> {
    fn from_iter<I: IntoIterator<Item = (String, V)>>(pairs: I) -> Self {
        let mut map = Self::new();
        map.extend(pairs);
        map
    }
}

impl<V: Serialize> Serialize for SortedMap<String, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for SortedMap<String, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Pairs(PhantomData))
    }
}

struct Pairs<V>(PhantomData<V>);

impl<'de, V: Deserialize<'de>> Visitor<'de> for Pairs<V> {
    type Value = SortedMap<String, V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<Self::Value, A::Error> {
        let mut map = SortedMap::new();
        while let Some((name, value)) = pairs.next_entry()? {
            map.insert(name, value);
        }
        Ok(map)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_holds_what_the_standard_map_holds_in_the_same_order() {
        let (mut sorted, mut standard) = (SortedMap::new(), BTreeMap::<String, i64>::new());
        for step in 0..2_000_i64 {
            let name = (step * step % 101).to_string();
            match step % 7 {
                0 | 1 => assert_eq!(sorted.remove(&name), standard.remove(&name)),
                2 | 3 => assert_eq!(sorted.insert(name.clone(), step), standard.insert(name, step)),
                4 => assert_eq!(sorted.get(&name), standard.get(&name)),
                5 => {
                    *sorted.entry(name.clone()).or_default() += step;
                    *standard.entry(name).or_default() += step;
                }
                _ => {
                    sorted.retain(|_, value| *value % 50 != step % 50);
                    standard.retain(|_, value| *value % 50 != step % 50);
                }
            }
            assert!(sorted.iter().eq(&standard), "step {step}");
            let later = (Bound::Excluded("47"), Bound::Unbounded);
            assert!(sorted.range::<str, _>(later).eq(standard.range::<str, _>(later)));
        }
        let json = serde_json::to_string(&standard).unwrap();
        assert_eq!(serde_json::to_string(&sorted).unwrap(), json);
        assert_eq!(serde_json::from_str::<SortedMap<String, i64>>(&json).unwrap(), sorted);
    }
}
