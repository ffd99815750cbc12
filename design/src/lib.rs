//! Tools for an economy's designer: warnings, the odds of loot, and simulated players.
//!
//! They all play on the real rules of `statledger-shared`. None reads a file or draws entropy, so the
//! same input gives the same answer.
//!
//! The crate is an internal part of `statledger`. Its items are public only so that the other
//! crates of the workspace can reach them, and they change without notice.
#![doc(hidden)]

mod game;
mod odds;
mod report;
mod simulation;
mod warnings;
mod words;

pub use odds::{Odds, Prize, odds};
pub use report::{Comparison, Report};
pub use simulation::{DEFAULT_PLAYERS, DEFAULT_START, Plan, Population, simulate};
pub use warnings::{Review, review};
