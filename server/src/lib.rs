//! The `statledger` program. Its interface is the command line and the HTTP API.
//!
//! A feature is a folder with its own types, queries and routes. Data flows one way through it: a
//! handler parses and authorises, a part orders the work, `statledger_shared` decides, and a query
//! writes.

// The standard ones panic once the reader of a pipe has gone, as `head` does.
#[macro_use(print, println, eprint, eprintln)]
extern crate anstream;

mod activity;
mod app;
mod audit;
mod auth;
mod boards;
mod cache;
mod cli;
mod clock;
mod commands;
mod database;
mod economy;
mod erasure;
mod error;
mod feed;
mod figures;
mod format;
#[cfg(test)]
mod fuzz;
mod history;
mod http;
mod json;
mod lane;
mod memo;
mod metrics;
mod orders;
mod pacing;
mod parcels;
mod players;
mod pruning;
mod records;
mod scans;
mod secret;
#[cfg(test)]
mod simulation;
mod streams;
mod tasks;
mod text;
mod totals;

pub use cli::main;
