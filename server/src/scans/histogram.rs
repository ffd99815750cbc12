//! Percentiles of any number of amounts, in bounded memory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// With so many, even amounts that spread over the whole range keep 7 significant bits, and so are
/// less than 2% too low.
const MOST_BUCKETS: usize = 4096;

/// Counts each amount exactly until there are too many different ones. From then on it rounds them
/// down to ever fewer significant bits.
#[derive(Serialize, Deserialize)]
pub struct Histogram {
    bits: u32,
    counts: BTreeMap<i64, i64>,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { bits: i64::BITS, counts: BTreeMap::new() }
    }
}

impl Histogram {
    pub fn add(&mut self, amount: i64) {
        self.count(amount, 1);
        while self.counts.len() > MOST_BUCKETS {
            self.bits -= 1;
            for (amount, count) in std::mem::take(&mut self.counts) {
                self.count(amount, count);
            }
        }
    }

    pub fn is_exact(&self) -> bool {
        self.bits == i64::BITS
    }

    /// The least amount that this share of all is at or below, or 0 if there are none.
    pub fn percentile(&self, percent: i64) -> i64 {
        let mut missing = (self.counts.values().sum::<i64>() * percent + 99) / 100;
        let reached = self.counts.iter().find(|(_, count)| {
            missing -= **count;
            missing <= 0
        });
        reached.map_or(0, |(amount, _)| *amount)
    }

    fn count(&mut self, amount: i64, times: i64) {
        let dropped = (i64::BITS - amount.leading_zeros()).saturating_sub(self.bits);
        *self.counts.entry(amount >> dropped << dropped).or_default() += times;
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    use statledger_shared::MAX_AMOUNT;

    use super::*;

    #[test]
    fn percentiles_are_exact_for_few_amounts_and_under_two_percent_too_low_for_any() {
        let mut random = StdRng::seed_from_u64(17);
        for count in [1, 2, 7, MOST_BUCKETS, 60_000] {
            let amount = |_| random.random_range(0..=MAX_AMOUNT) >> random.random_range(0..53);
            let mut amounts: Vec<i64> = (0..count).map(amount).collect();
            let mut histogram = Histogram::default();
            amounts.iter().for_each(|amount| histogram.add(*amount));
            amounts.sort_unstable();
            assert!(histogram.counts.len() <= MOST_BUCKETS);
            assert_eq!(histogram.is_exact(), count <= MOST_BUCKETS);
            for percent in [10, 50, 99] {
                let truth = amounts[(count * percent).div_ceil(100) - 1];
                let slack = if histogram.is_exact() { 0 } else { truth / 50 };
                let found = histogram.percentile(percent as i64);
                assert!((truth - slack..=truth).contains(&found), "{found} for {truth}");
            }
        }
    }
}
