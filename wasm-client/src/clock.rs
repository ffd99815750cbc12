//! The server's time, estimated from two device clocks of which neither can be trusted alone.

/// The two clocks drift a little, and browsers round them.
const JUMP_MS: i64 = 2_000;
/// Even a hidden tab gets a timer each minute.
const ASLEEP_MS: i64 = 90_000;

/// A reading of the device's clocks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// `performance.now()`: nobody can set it, but it may stop while the device sleeps.
    pub steady_ms: i64,
    /// `Date.now()`: it runs through sleep and reloads, but the player can set it.
    pub wall_ms: i64,
}

#[derive(Default)]
pub(crate) struct Clock {
    now: Now,
    /// Server time less steady time.
    ahead_ms: Option<i64>,
    /// Server time less wall time, as of the last word from the server.
    offset_ms: i64,
    /// The server could not be asked, so a wall clock that has jumped ahead is taken for sleep.
    pub follows_wall: bool,
    /// Where the server's dev clock stands, and since when that is known, on the steady clock.
    stopped: Option<(i64, i64)>,
}

impl Clock {
    pub fn new(now: Now) -> Self {
        Self { now, ..Self::default() }
    }

    /// Returns whether the device may have slept. Where the steady clock stops in sleep, that looks
    /// just like a changed wall clock, so the estimate stays put until the server has been asked.
    pub fn advance(&mut self, now: Now) -> bool {
        let passed_ms = now.steady_ms - self.now.steady_ms;
        let drift_ms = now.wall_ms - self.now.wall_ms - passed_ms;
        self.now = now;
        drift_ms.abs() > JUMP_MS || passed_ms > ASLEEP_MS
    }

    /// Makes up for a wall clock that was set back, and says whether it was. No sleep does that, so
    /// the steady clock is right, and the next page load must not start from an earlier time.
    pub fn correct_offset(&mut self) -> bool {
        let offset_ms = self.now_ms() - self.now.wall_ms;
        let was_set_back = offset_ms > self.offset_ms + JUMP_MS;
        if was_set_back {
            self.offset_ms = offset_ms;
        }
        was_set_back
    }

    pub fn steady_ms(&self) -> i64 {
        self.now.steady_ms
    }

    pub fn offset_ms(&self) -> i64 {
        self.offset_ms
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.is_some()
    }

    pub fn server_ms(&self, now: Now) -> i64 {
        if let Some((server_ms, _)) = self.stopped {
            return server_ms;
        }
        let steady_ms = self.ahead_ms.map_or(now.wall_ms, |ahead_ms| now.steady_ms + ahead_ms);
        let wall_ms = now.wall_ms + self.offset_ms;
        if self.follows_wall && wall_ms > steady_ms + JUMP_MS { wall_ms } else { steady_ms }
    }

    pub fn now_ms(&self) -> i64 {
        self.server_ms(self.now)
    }

    /// Takes over what an earlier page load had learned.
    pub fn inherit(&mut self, offset_ms: i64) {
        self.set(self.now.wall_ms + offset_ms);
    }

    /// The server's clock showed `server_ms` at some instant since `asked_ms` on the steady clock.
    ///
    /// An estimate that fits is kept, so countdowns do not jitter with latency. Otherwise it takes
    /// the earliest time that fits, because running ahead would offer actions that are refused.
    pub fn observe(&mut self, server_ms: i64, is_dev_clock: bool, asked_ms: Option<i64>) {
        // A new database takes a dev clock back, and a reply that was overtaken must not.
        let stands = |&(known_ms, since_ms): &(i64, i64)| {
            server_ms == known_ms || (server_ms < known_ms && asked_ms < Some(since_ms))
        };
        let stopped = self.stopped.filter(stands).unwrap_or((server_ms, self.now.steady_ms));
        self.stopped = is_dev_clock.then_some(stopped);
        let latest_ms = asked_ms.map_or(i64::MAX, |ms| server_ms + (self.now.steady_ms - ms));
        let fits = self.ahead_ms.is_some() && (server_ms..=latest_ms).contains(&self.now_ms());
        self.set(if fits { self.now_ms() } else { server_ms });
        self.follows_wall &= asked_ms.is_none();
    }

    fn set(&mut self, server_ms: i64) {
        self.ahead_ms = Some(server_ms - self.now.steady_ms);
        self.offset_ms = server_ms - self.now.wall_ms;
    }
}
