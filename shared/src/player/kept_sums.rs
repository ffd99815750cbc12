//! The results of sums over a player's instances. Every view shows every value, and a command seldom
//! changes an instance.

use crate::base::Amounts;

/// More than an economy's steps allow over many instances.
const MOST_KEPT: usize = 16;

#[derive(Debug, Default)]
pub(super) struct KeptSums(Vec<Kept>);

#[derive(Debug)]
struct Kept {
    key: [i64; 3],
    /// What lay on top of the packed amounts then.
    changed: Amounts,
    sum: f64,
}

impl KeptSums {
    pub fn get<'a>(
        &self,
        key: [i64; 3],
        changed: impl Iterator<Item = (&'a String, &'a i64)>,
    ) -> Option<f64> {
        let kept = self.0.iter().find(|kept| kept.key == key)?;
        let before = kept.changed.iter().map(|(name, amount)| (name, *amount));
        before.eq(changed.map(|(name, amount)| (name, *amount))).then_some(kept.sum)
    }

    pub fn keep<'a>(
        &mut self,
        key: [i64; 3],
        changed: impl Iterator<Item = (&'a String, &'a i64)>,
        sum: f64,
    ) {
        self.0.retain(|kept| kept.key != key);
        self.0.truncate(MOST_KEPT - 1);
        let changed = changed.map(|(name, amount)| (name.clone(), *amount)).collect();
        self.0.insert(0, Kept { key, changed, sum });
    }
}
