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
mod economy;
mod io;
mod json;
mod offer;
mod outbox;
mod prediction;
mod random;
mod replay;
mod replica;
mod replies;
mod requests;
mod screen;
mod state;
mod tabs;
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
pub use offer::{Chance, Check, Offer};
pub use prediction::Prediction;
pub use random::Random;
pub use view::{HoldView, StatView, Status, TimerView, View, WindowView};

/// Smaller and faster than the standard library's allocator for wasm.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
