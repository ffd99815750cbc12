//! A player's present state, and lists of players.

pub mod queries;
pub mod reads;
pub mod routes;
pub mod search;
