//! The bound on the search's work. It is counted and not timed, so every machine finds the same.

use std::cell::Cell;

/// One unit is about the work of trying a plain action once.
const MAX_WORK: u64 = 600_000;

#[derive(Default)]
pub struct Budget {
    spent: Cell<u64>,
    has_left_out: Cell<bool>,
}

impl Budget {
    /// `None` if the work does not fit, and then no further work does.
    pub fn spend(&self, work: u64) -> Option<()> {
        self.spent.set(self.spent.get().saturating_add(work));
        (!self.is_spent()).then_some(())
    }

    pub fn is_spent(&self) -> bool {
        self.spent.get() > MAX_WORK
    }

    /// Notes that a limit of size kept something out of the search.
    pub fn leave_out(&self) {
        self.has_left_out.set(true);
    }

    pub fn fell_short(&self) -> bool {
        self.is_spent() || self.has_left_out.get()
    }
}
