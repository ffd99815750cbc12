//! Event streams, which tell a game of each change to its player.

pub mod follow;
pub mod routes;
