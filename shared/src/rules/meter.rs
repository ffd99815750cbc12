//! Counts the work that the rules do, so that a server can move what is long out of others' way.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// The steps that are left, if anyone counts. Once they are used up the rules cut their work short,
/// and whoever gave the meter must throw the result away.
#[derive(Clone, Copy, Default)]
pub struct Meter<'m>(Option<&'m AtomicI64>);

impl<'m> Meter<'m> {
    pub fn new(left: &'m AtomicI64) -> Self {
        Self(Some(left))
    }

    /// Says whether there were so many.
    pub(crate) fn take(self, steps: i64) -> bool {
        self.0.is_none_or(|left| {
            let rest = left.load(Relaxed).saturating_sub(steps);
            left.store(rest, Relaxed);
            rest >= 0
        })
    }

    pub fn is_used_up(self) -> bool {
        !self.take(0)
    }
}
