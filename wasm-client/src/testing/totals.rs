//! Pools and counters, which belong to no one player.

use std::collections::BTreeMap;

use statledger_shared::{Economy, MAX_AMOUNT, Refusal, decide::adjust_total};

#[derive(Default)]
pub(super) struct Totals {
    pools: BTreeMap<String, Pool>,
    /// By name and key.
    counters: BTreeMap<(String, String), i64>,
}

#[derive(Clone, Copy, Default)]
struct Pool {
    remaining: i64,
    /// With the stock that players have taken.
    supplied: i64,
}

impl Totals {
    /// A pool that an earlier version had keeps its stock.
    pub fn add_pools(&mut self, economy: &Economy) {
        for (name, pool) in &economy.pools {
            let full = Pool { remaining: pool.initial, supplied: pool.initial };
            self.pools.entry(name.clone()).or_insert(full);
        }
    }

    pub fn remaining(&self, pool: &str) -> i64 {
        self.pools.get(pool).map_or(0, |pool| pool.remaining)
    }

    /// For stock that a player takes or gives back.
    pub fn restock(&mut self, pool: &str, more: i64) {
        self.pools.entry(pool.into()).or_default().remaining += more;
    }

    pub fn adjust_pool(&mut self, name: &str, add: i64) -> Result<i64, Refusal> {
        let pool = self.pools.entry(name.into()).or_default();
        pool.remaining = adjust_total(pool.remaining, pool.supplied, add)?;
        pool.supplied += add;
        Ok(pool.remaining)
    }

    pub fn value(&self, counter: &str, key: &str) -> i64 {
        self.counters.get(&(counter.into(), key.into())).copied().unwrap_or(0)
    }

    pub fn count(&mut self, counter: &str, key: &str, delta: i64) {
        let value = self.counters.entry((counter.into(), key.into())).or_default();
        *value = (*value + delta).min(MAX_AMOUNT);
    }

    pub fn adjust_counter(&mut self, counter: &str, key: &str, add: i64) -> Result<i64, Refusal> {
        let value = self.counters.entry((counter.into(), key.into())).or_default();
        *value = adjust_total(*value, *value, add)?;
        Ok(*value)
    }
}
