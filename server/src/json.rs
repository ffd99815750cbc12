//! Our own types as JSON.

use serde::{Serialize, de::DeserializeOwned};

pub fn to_json(value: &impl Serialize) -> String {
    // Room for a usual receipt or state, which `to_string` would reach by growing twice.
    let mut json = Vec::with_capacity(512);
    serde_json::to_writer(&mut json, value).expect("our types have only text keys");
    String::from_utf8(json).expect("JSON is UTF-8")
}

/// The contract's word for a variant.
pub fn word(variant: &impl Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(word)) => word,
        _ => unreachable!("only called with plain variants"),
    }
}

/// The variant for which [`word`] gives this text.
pub fn from_word<T: DeserializeOwned>(word: &str) -> serde_json::Result<T> {
    serde_json::from_value(word.into())
}
