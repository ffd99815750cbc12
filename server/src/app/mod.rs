//! The features put together: as one ledger, and as one HTTP server.

pub mod examples;
mod idle;
pub mod ledger;
pub mod pages;
pub mod query;
pub mod routes;
pub mod serve;
pub mod static_files;
pub mod status;
