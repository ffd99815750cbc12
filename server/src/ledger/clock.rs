//! The database's clock between two queries.

use std::{sync::RwLock, time::Instant};

use crate::store::Pulse;

/// The last pulse and how long ago it was. This machine's own date never enters into it.
pub struct Clock(RwLock<(Pulse, Instant)>);

impl Clock {
    pub fn new(pulse: Pulse) -> Self {
        Self(RwLock::new((pulse, Instant::now())))
    }

    pub fn set(&self, pulse: Pulse) {
        *self.0.write().unwrap() = (pulse, Instant::now());
    }

    /// Slightly behind, by the time that the pulse took to get here, and so never early.
    pub fn estimate(&self) -> Pulse {
        let (pulse, at) = *self.0.read().unwrap();
        Pulse { real_ms: pulse.real_ms + at.elapsed().as_millis() as i64, ..pulse }
    }

    pub fn real_ms(&self) -> i64 {
        self.estimate().real_ms
    }
}
