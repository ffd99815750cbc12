//! A player's receipts, and the timelines that are drawn from them.

pub mod histories;
pub mod queries;
pub mod rebuilt;
pub mod routes;
pub mod timeline;
