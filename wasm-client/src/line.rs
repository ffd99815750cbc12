//! One kind of request: at most one at a time, tried again with backoff.

use crate::Random;

const FIRST_RETRY_MS: i64 = 500;
const LONGEST_RETRY_MS: i64 = 15_000;
/// A proxy's mistaken header must not silence the client for good.
const LONGEST_RETRY_AFTER_MS: i64 = 600_000;

/// Times are on the steady clock.
#[derive(Default)]
pub(crate) struct Line {
    pub wanted: bool,
    pub flight: Option<Flight>,
    pub failures: u32,
    retry_at_ms: i64,
    /// From `Retry-After`. Unlike backoff, this is never cut short.
    barred_until_ms: i64,
}

#[derive(Clone, Copy)]
pub(crate) struct Flight {
    pub ticket: u32,
    pub sent_ms: i64,
    /// The newest version of the player that was known then.
    pub version: i64,
}

impl Line {
    pub fn due_ms(&self) -> Option<i64> {
        (self.wanted && self.flight.is_none()).then(|| self.retry_at_ms.max(self.barred_until_ms))
    }

    /// The jitter keeps players from returning in step after an outage.
    pub fn fail(&mut self, now_ms: i64, retry_after_ms: i64, random: &mut Random) {
        let half_ms = (FIRST_RETRY_MS << self.failures.min(8)).min(LONGEST_RETRY_MS) / 2;
        self.failures += 1;
        self.wanted = true;
        self.retry_at_ms = now_ms + half_ms + random.below(half_ms);
        if retry_after_ms > 0 {
            let wait_ms = retry_after_ms.min(LONGEST_RETRY_AFTER_MS);
            self.barred_until_ms = now_ms + wait_ms + random.below(FIRST_RETRY_MS);
        }
    }

    pub fn hurry(&mut self) {
        self.retry_at_ms = 0;
    }
}
