//! Prediction and the outbox of the browser package, as a state machine without I/O.
//!
//! A shell gives a [`Client`] each [`Input`] with the time, and carries out the [`Effect`]s that
//! come back. In a browser the shell is the TypeScript in `../ts`; in tests it is a simulation.
//!
//! With the feature `testing` the wasm is instead the server of `statledger/testing`.

#[cfg(not(feature = "testing"))]
mod binding;
mod client;
mod clock;
mod countdowns;
mod io;
mod json;
mod line;
mod offer;
mod outbox;
mod predict;
mod random;
mod rulebook;
mod state;
// Also in tests, so that clippy sees it without a second build of the dependencies.
#[cfg(any(feature = "testing", test))]
mod testing;
#[cfg(test)]
mod typescript;
mod unpredicted;
mod view;

pub use client::Client;
pub use clock::Now;
pub use io::{Answer, Effect, Input, Route, Saved};
pub use offer::{Chance, Offer};
pub use random::Random;
pub use view::{Check, HoldView, StatView, Status, TimerView, View, WindowView};

/// Smaller and faster than the standard library's allocator for wasm.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
