//! Redis, which only repeats what is committed. Buffered counters are the one exception.
//!
//! Whoever uses it gives up quietly: the database can answer whatever Redis cannot.

mod client;
mod connection;

pub use self::client::{Failure, Redis, within};
