//! Prediction and the outbox of the browser package, as a state machine without I/O.
//!
//! A shell gives a [`Client`] each [`Input`] with the time, and carries out the [`Effect`]s that
//! come back. In a browser the shell is the TypeScript in `../ts`; in tests it is a simulation.

mod binding;
mod client;
mod clock;
mod io;
mod json;
mod line;
mod outbox;
mod predict;
mod random;
#[cfg(test)]
mod typescript;

pub use client::Client;
pub use clock::Now;
pub use io::{Answer, Effect, Input, Route, Saved};
pub use predict::{Check, HoldView, StatView, Status, View};
pub use random::Random;
