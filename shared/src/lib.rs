//! The rules and wire types that statledger's server and browser client share.
//!
//! Nothing here does I/O, reads a clock or draws entropy, and floats live only while a formula is
//! evaluated. So both sides reach the same result from the same input.
//!
//! The crate is an internal part of `statledger`. Its items are public only so that the other
//! crates of the workspace can reach them, and they change without notice.
#![doc(hidden)]

#[cfg(feature = "decide")]
pub mod api;
mod base;
#[cfg(feature = "decide")]
pub mod decide;
mod economy;
mod formula;
#[cfg(feature = "decide")]
pub mod memory;
mod player;
pub mod rules;

pub use base::*;
#[cfg(feature = "decide")]
pub use decide::commands::*;
pub use economy::*;
pub use formula::Formula;
pub use player::*;
#[cfg(feature = "file")]
pub use rules::probe::{PrizeSet, Reads};
pub use rules::{
    Chance, Draft, Meter, Offer, Passed, Perform, Rules, RunDice, Runs, Unseen, World,
};
