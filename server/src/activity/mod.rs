//! What has been going on: sums of the commands by hour and by day, and the log of other changes.

pub mod days;
pub mod overview;
pub mod queries;
pub mod routes;
