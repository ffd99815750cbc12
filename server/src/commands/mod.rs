//! The write path: it orders and batches commands. What a command does is for `shared` to say.

pub mod announcer;
pub mod group;
pub mod queries;
pub mod rehearsal;
pub mod repeats;
pub mod routes;
pub mod slow_lane;
pub mod sources;
mod spanning;
pub mod store;
pub mod write_path;
