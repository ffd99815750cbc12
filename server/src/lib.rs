//! The `statledger` program. Its interface is the command line and the HTTP API.
//!
//! Data flows one way: [`http`] parses and authorises, [`ledger`] orders and batches,
//! `statledger_shared` decides, [`store`] writes, and [`cache`] is told afterwards.

mod audit;
mod auth;
mod cache;
mod cli;
mod economy_file;
#[cfg(test)]
mod fuzz;
mod http;
mod json;
mod ledger;
mod metrics;
mod store;
mod text;

pub use cli::main;
