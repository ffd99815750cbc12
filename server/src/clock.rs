//! The database's clock, which is the only one that the ledger goes by.

use std::{sync::RwLock, time::Instant};

/// A step of more than this is a jump. No answer from the database is as late.
pub const JUMP_MS: i64 = 10_000;

pub fn instant_text(at_ms: i64) -> String {
    jiff::Timestamp::from_millisecond(at_ms).map_or(at_ms.to_string(), |at| format!("{at:.0}"))
}

/// What the database said about the present. Every snapshot comes with one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DbNow {
    /// The database's clock.
    pub real_ms: i64,
    /// Where game time stands, in a ledger that began with `--dev-clock`.
    pub dev_clock_ms: Option<i64>,
    /// The current version of the economy, 0 before the first.
    pub economy: i64,
}

impl DbNow {
    /// The time that the rules go by.
    pub fn game_ms(self) -> i64 {
        self.dev_clock_ms.unwrap_or(self.real_ms)
    }
}

/// Tells the database's time between two queries, from its last answer and the time that has
/// passed since. This machine's own date never enters into it.
pub struct Clock(RwLock<(DbNow, Instant)>);

impl Clock {
    pub fn new(now: DbNow) -> Self {
        Self(RwLock::new((now, Instant::now())))
    }

    /// Gives what the time should have been, if the database's clock has jumped.
    pub fn set(&self, now: DbNow) -> Option<i64> {
        let (last, at) = std::mem::replace(&mut *self.0.write().unwrap(), (now, Instant::now()));
        let expected_ms = last.real_ms + at.elapsed().as_millis() as i64;
        Some(expected_ms).filter(|expected_ms| (now.real_ms - expected_ms).abs() > JUMP_MS)
    }

    /// The estimate lags by the time that the last answer took to get here, so it is never early.
    pub fn estimate(&self) -> DbNow {
        let (last, at) = *self.0.read().unwrap();
        DbNow { real_ms: last.real_ms + at.elapsed().as_millis() as i64, ..last }
    }

    pub fn real_ms(&self) -> i64 {
        self.estimate().real_ms
    }
}
