//! The economy: its file, its published versions, and which of them is in force at what time.

pub mod calendar;
pub mod changes;
pub mod current;
pub mod file;
pub mod kept_versions;
pub mod outline;
pub mod publishing;
pub mod queries;
pub mod routes;
pub mod versions;
mod views;
pub mod wanted;
