//! The map of every type that the browser package uses.
//!
//! The standard `BTreeMap` compiles to kilobytes of code for each type of value, which made a fifth
//! of the wasm. So there a sorted list stands in for it, with the same order and the same JSON. It
//! goes by the same name because the generator of the OpenAPI document knows maps by that.
//!
//! The wasm of `statledger/testing` keeps the standard map, which `file` and `decide` need.

#[cfg(any(test, all(target_arch = "wasm32", not(feature = "decide"))))]
#[cfg_attr(test, allow(dead_code))]
mod sorted;

#[cfg(any(not(target_arch = "wasm32"), feature = "decide"))]
pub(crate) use std::collections::BTreeMap;

#[cfg(all(target_arch = "wasm32", not(feature = "decide")))]
pub(crate) use self::sorted::SortedMap as BTreeMap;
