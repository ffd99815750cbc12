//! The feed: every receipt of the ledger, in an order that a reader can follow.

pub mod filter;
pub mod follow;
pub mod page;
pub mod queries;
pub mod queries_relay;
pub mod routes;
