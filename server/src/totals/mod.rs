//! Pools and counters, the amounts that belong to no one player.

pub mod adjustments;
pub mod counter_buffer;
pub mod counters;
pub mod pools;
pub mod queries;
pub mod redis_buffer;
pub mod routes;
