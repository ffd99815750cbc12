//! Removing a player and all their data.

pub mod erasures;
pub mod queries;
pub mod routes;
