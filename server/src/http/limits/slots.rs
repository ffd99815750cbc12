//! So many units at once for each caller.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex},
};

type InUse<K> = Arc<Mutex<HashMap<K, u32>>>;

pub struct Slots<K> {
    most: u32,
    /// A caller who has none has no entry.
    in_use: InUse<K>,
}

/// Units that are in use until this is dropped.
pub struct Slot<K: Eq + Hash> {
    caller: K,
    units: u32,
    in_use: InUse<K>,
}

impl<K: Clone + Eq + Hash> Slots<K> {
    pub fn new(most: u32) -> Self {
        Self { most, in_use: Arc::default() }
    }

    /// `units` is at least 1, and no more than a caller may have.
    pub fn take(&self, caller: K, units: u32) -> Option<Slot<K>> {
        let mut in_use = self.in_use.lock().expect("no holder panics");
        let used = in_use.entry(caller.clone()).or_default();
        *used = Some(*used + units).filter(|used| *used <= self.most)?;
        Some(Slot { caller, units, in_use: self.in_use.clone() })
    }
}

impl<K: Eq + Hash> Drop for Slot<K> {
    fn drop(&mut self) {
        let mut in_use = self.in_use.lock().expect("no holder panics");
        match in_use.get_mut(&self.caller) {
            Some(used) if *used > self.units => *used -= self.units,
            _ => drop(in_use.remove(&self.caller)),
        }
    }
}
