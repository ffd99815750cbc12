//! What has been going on: sums of the commands, and the log of other changes.

pub mod queries;
pub mod routes;
pub mod sums;
