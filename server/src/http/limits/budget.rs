//! So many units a second for each caller, with a burst.
//!
//! What a request costs is often known only after it has run. So unlike the usual rate limiters a
//! budget can be asked without being charged, and charged beyond what is left.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use tokio::time::Instant;

pub struct Budget<K> {
    /// How long one unit takes to come back.
    unit: Duration,
    burst: u32,
    /// When each caller's budget will be whole again. A whole one needs no entry.
    whole_at: Mutex<HashMap<K, Instant>>,
}

impl<K: Clone + Eq + Hash> Budget<K> {
    pub fn new(unit: Duration, burst: u32) -> Self {
        Self { unit, burst, whole_at: Mutex::default() }
    }

    /// Fails with how long it is until the caller has a unit left.
    pub fn check(&self, caller: &K) -> Result<(), Duration> {
        self.covers(self.lock().get(caller), 1)
    }

    /// Charges the units if they are left, and otherwise says how long it is until they are.
    pub fn take(&self, caller: &K, units: u32) -> Result<(), Duration> {
        let mut whole_at = self.lock();
        self.covers(whole_at.get(caller), units)?;
        self.add(&mut whole_at, caller, units);
        Ok(())
    }

    /// Charges the units, also if that leaves the caller in debt.
    pub fn charge(&self, caller: &K, units: u32) {
        if units > 0 {
            self.add(&mut self.lock(), caller, units);
        }
    }

    /// Undoes a charge.
    pub fn give_back(&self, caller: &K, units: u32) {
        if let Some(at) = self.lock().get_mut(caller) {
            *at = at.checked_sub(self.unit * units).unwrap_or_else(Instant::now);
        }
    }

    pub fn forget_idle_callers(&self) {
        let now = Instant::now();
        self.lock().retain(|_, whole_at| *whole_at > now);
    }

    fn covers(&self, whole_at: Option<&Instant>, units: u32) -> Result<(), Duration> {
        let owed = whole_at.map_or(Duration::ZERO, |at| at.duration_since(Instant::now()));
        match (owed + self.unit * units).saturating_sub(self.unit * self.burst) {
            Duration::ZERO => Ok(()),
            wait => Err(wait),
        }
    }

    fn add(&self, whole_at: &mut HashMap<K, Instant>, caller: &K, units: u32) {
        let (now, cost) = (Instant::now(), self.unit * units);
        match whole_at.get_mut(caller) {
            Some(at) => *at = now.max(*at) + cost,
            None => drop(whole_at.insert(caller.clone(), now + cost)),
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<K, Instant>> {
        self.whole_at.lock().expect("no holder panics")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test(start_paused = true)]
    async fn a_budget_refills_up_to_its_burst_and_a_debt_is_paid_off_first() {
        let budget = Budget::new(SECOND, 10);
        assert_eq!(budget.take(&"a", 9), Ok(()));
        assert_eq!(budget.take(&"a", 3), Err(2 * SECOND));
        assert_eq!((budget.check(&"a"), budget.take(&"b", 10)), (Ok(()), Ok(())));
        budget.charge(&"a", 21);
        tokio::time::advance(15 * SECOND).await;
        budget.forget_idle_callers();
        assert_eq!((budget.check(&"a"), budget.lock().len()), (Err(6 * SECOND), 1));
        tokio::time::advance(1000 * SECOND).await;
        assert_eq!((budget.take(&"a", 10), budget.check(&"a")), (Ok(()), Err(SECOND)));
    }
}
