//! The rules and wire types that statledger's server and browser client share.
//!
//! Nothing here does I/O, reads a clock, draws entropy or uses a float, so both sides reach the
//! same result from the same input.
//!
//! The crate is an internal part of `statledger`. Its items are public only so that the other
//! crates of the workspace can reach them, and they change without notice.
#![doc(hidden)]

mod calendar;
mod command;
#[cfg(feature = "decide")]
pub mod decide;
mod economy;
#[cfg(feature = "file")]
pub mod file;
mod player;
mod receipt;
mod rules;
mod values;
mod view;

pub use calendar::{Calendar, Period};
pub use command::{Actor, Command, End, Op, Perform};
pub use economy::{
    Action, Caller, Counter, CounterCaller, CounterMode, Economy, HoldTerms, Limit, Loot,
    OnTimeout, Pool, Regen, Scaled, Stat,
};
pub use player::{Balance, Hold, Payout, Player, Use};
pub use receipt::{Cause, Change, Detail, Kind, Outcome, Receipt, Refusal, RefusalCode};
pub use rules::{Draft, Rules, Unseen, World};
pub use values::{Amounts, MAX_AMOUNT, PlayerId, is_name, parse_duration_ms};
pub use view::{HoldView, PlayerView, StatView};
