//! A player's present state, their profile, and lists of players.

pub mod profiles;
pub mod queries;
pub mod reads;
pub mod routes;
pub mod search;
