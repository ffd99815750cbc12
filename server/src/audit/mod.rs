//! Going through one snapshot of the whole ledger: to check it, and to repair its times.

pub mod check;
pub mod queries;
pub mod time_repair;
