//! The map of every type that the browser package uses.
//!
//! The standard `BTreeMap` compiles to kilobytes of code for each type of value, which made a fifth
//! of the wasm. So there a sorted list stands in for it, with the same order and the same JSON. It
//! goes by the same name because the generator of the OpenAPI document knows maps by that.

#[cfg(any(test, target_arch = "wasm32"))]
#[cfg_attr(test, allow(dead_code))]
mod sorted;

#[cfg(not(target_arch = "wasm32"))]
pub(crate) use std::collections::BTreeMap;

#[cfg(target_arch = "wasm32")]
pub(crate) use self::sorted::SortedMap as BTreeMap;
