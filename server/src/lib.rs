//! The `statledger` program. Its interface is the command line and the HTTP API.
//!
//! Data flows one way: [`http`] parses and authorises, [`ledger`] orders and batches,
//! `statledger_shared` decides, [`store`] writes, and [`cache`] is told afterwards.

mod audit;
mod auth;
mod cache;
mod checkpoint;
mod cli;
mod clock;
mod economy_changes;
mod economy_file;
mod format;
#[cfg(test)]
mod fuzz;
mod http;
mod json;
#[cfg(test)]
mod layers;
mod ledger;
mod memo;
mod metrics;
mod secret;
mod store;
mod tasks;
mod text;

pub use cli::main;
