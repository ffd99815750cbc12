//! The write path: it orders and batches commands. What a command does is for `shared` to say.

pub mod group;
pub mod queries;
pub mod rehearsal;
pub mod routes;
pub mod sources;
pub mod store;
pub mod write_path;
