//! Work that goes through every player: a stat's distribution, an action's uses, and their reversal.
//!
//! A scan is a value of bounded size that moves on by one page at a time. The server keeps nothing
//! of it. Between requests it travels with its caller as a cursor, so any server can take the next
//! step, and a step whose answer was lost can be taken again.

pub mod cursor;
pub mod distribution;
pub mod histogram;
pub mod preview;
pub mod queries;
pub mod reversal;
pub mod routes;
pub mod runner;
pub mod sums;
pub mod tally;
pub mod usage;
pub mod uses;
pub mod walk;
