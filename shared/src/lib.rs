//! The rules and wire types that statledger's server and browser client share.
//!
//! Nothing here does I/O, reads a clock or draws entropy, and floats live only while a formula is
//! evaluated. So both sides reach the same result from the same input.
//!
//! The crate is an internal part of `statledger`. Its items are public only so that the other
//! crates of the workspace can reach them, and they change without notice.
#![doc(hidden)]

mod action;
mod calendar;
mod caller;
mod client_state;
mod collections;
#[cfg(feature = "decide")]
mod commands;
#[cfg(feature = "decide")]
pub mod decide;
mod economy;
mod family;
#[cfg(feature = "file")]
pub mod file;
mod formula;
mod inherited;
mod members;
mod period;
mod player;
mod receipt;
mod refusal;
#[cfg(feature = "decide")]
mod resting;
mod rules;
mod unchanged;
mod untagged;
mod values;
mod view;
mod window;

pub use action::{Action, Condition, HoldTerms, Limit, Loot, OnTimeout, Parameter};
pub use calendar::Calendar;
pub use caller::{Actor, Caller, Role, Senders};
pub use client_state::ClientState;
#[cfg(feature = "decide")]
pub use commands::*;
pub use economy::{
    Counter, CounterCaller, CounterMode, Economy, FileOrder, Overflow, Pool, RULES_LEVEL, Rate,
    Regen, Stat, Timer,
};
pub use family::{Family, Member, split_member};
pub use formula::Formula;
pub use inherited::Inherited;
pub use members::Members;
pub use period::{Per, Period};
pub use player::{Balance, Deferred, Gain, Hold, Payout, Player, Reading, Use};
pub use receipt::{Cause, Change, Detail, Kind, Outcome, Receipt};
pub use refusal::{Irreversible, Refusal, RefusalCode};
#[cfg(feature = "decide")]
pub use resting::Resting;
pub use rules::{Chance, Draft, End, Offer, Perform, Rules, Unseen, World};
#[cfg(feature = "file")]
pub use rules::{PrizeSet, Reads};
pub use values::{
    Amounts, Args, Argument, MAX_AMOUNT, Meta, PlayerId, is_member_name, is_name, parse_duration_ms,
};
pub use view::{Families, HoldView, PlayerView, StatView, TimerView, WindowView};
pub use window::{Repeat, Schedule, Window};
