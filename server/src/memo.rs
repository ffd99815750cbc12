//! Remembers answers that every request asks for, and that can be found again at a small cost.
//!
//! `moka` records each lookup, also a miss, to know what to drop. On the way of every request that
//! costs more than it saves. A [`Memo`] forgets everything when it is full, so each new entry leads
//! to at most one answer that must be found again.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use tokio::time::Instant;

pub struct Memo<K, V> {
    /// The most that the entries may weigh together.
    capacity: usize,
    lifetime: Duration,
    entries: Mutex<Entries<K, V>>,
}

struct Entries<K, V> {
    /// Each with when it was inserted, and its weight.
    by_key: HashMap<K, (V, Instant, usize)>,
    weight: usize,
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn new(capacity: usize, lifetime: Duration) -> Self {
        let entries = Entries { by_key: HashMap::new(), weight: 0 };
        Self { capacity, lifetime, entries: Mutex::new(entries) }
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.get_within(key, self.lifetime)
    }

    /// For a use that needs a fresher answer than others do.
    pub fn get_within(&self, key: &K, lifetime: Duration) -> Option<V> {
        let (value, inserted, _) = self.lock().by_key.get(key).cloned()?;
        (inserted.elapsed() < lifetime).then_some(value)
    }

    pub fn insert(&self, key: K, value: V) {
        self.insert_weighing(key, value, 1);
    }

    /// Gives the value that it replaces.
    pub fn insert_weighing(&self, key: K, value: V, weight: usize) -> Option<V> {
        let mut entries = self.lock();
        let replaced = entries.remove(&key);
        let is_full = entries.weight + weight > self.capacity;
        let forgotten = is_full.then(|| std::mem::take(&mut entries.by_key));
        entries.weight = if is_full { weight } else { entries.weight + weight };
        entries.by_key.insert(key, (value, Instant::now(), weight));
        // Freeing so many entries takes milliseconds, for which nobody else should wait.
        drop(entries);
        drop(forgotten);
        replaced
    }

    pub fn remove(&self, key: &K) {
        self.lock().remove(key);
    }

    fn lock(&self) -> MutexGuard<'_, Entries<K, V>> {
        self.entries.lock().expect("no holder panics")
    }
}

impl<K: Eq + Hash, V> Entries<K, V> {
    fn remove(&mut self, key: &K) -> Option<V> {
        let (value, _, weight) = self.by_key.remove(key)?;
        self.weight -= weight;
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test(start_paused = true)]
    async fn an_entry_ends_after_its_lifetime_however_often_it_is_read() {
        let memo = Memo::new(10, 2 * SECOND);
        memo.insert("a", 1);
        tokio::time::advance(SECOND).await;
        assert_eq!(memo.get(&"a"), Some(1));
        tokio::time::advance(SECOND).await;
        assert_eq!(memo.get(&"a"), None);
    }

    #[test]
    fn a_full_memo_starts_afresh_for_a_new_key_and_not_for_one_that_it_has() {
        let memo = Memo::new(2, Duration::MAX);
        for (key, value) in [("a", 1), ("b", 2), ("b", 3)] {
            memo.insert(key, value);
        }
        assert_eq!(["a", "b"].map(|key| memo.get(&key)), [Some(1), Some(3)]);
        memo.insert("c", 4);
        assert_eq!(["a", "b", "c"].map(|key| memo.get(&key)), [None, None, Some(4)]);
    }
}
