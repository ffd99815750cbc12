//! What commits add to the overview, the days and the leaderboards.
//!
//! A commit leaves its figures in the outbox, and the relay adds them up in the transaction that takes
//! them from there. So a kill loses none and counts none twice, and no lane waits for a shared row.

pub mod queries;
pub mod row;
pub mod sums;
