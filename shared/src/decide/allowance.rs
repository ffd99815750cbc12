//! The bounds on the work of a decision.

use crate::formula::{MAX_COMMAND_STEPS, MAX_REQUEST_STEPS};

/// How much work a decision may do, in steps.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// For the requests of one player. One that would pass it is left [`Undecided::TooLong`].
    pub for_player: i64,
    /// After so many, a request that is not atomic starts no further command.
    pub for_request: i64,
}

impl Allowance {
    /// Where nobody else waits.
    pub const WHOLE: Self = Self { for_player: i64::MAX, for_request: MAX_REQUEST_STEPS };
    /// Where rows are locked, for which others may wait.
    pub const UNDER_LOCKS: Self = Self { for_request: MAX_COMMAND_STEPS, ..Self::WHOLE };
    /// Where others wait in the same group: less than a millisecond.
    pub const IN_A_GROUP: Self = Self { for_player: 25_000, ..Self::WHOLE };
}
