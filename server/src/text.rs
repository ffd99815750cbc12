//! Text that users send or save.

use std::path::Path;

use anyhow::Context;

const MAX_REASON_CHARS: usize = 1000;

/// UTF-8, or whatever a byte order mark names.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed && !text.contains('\0')).then(|| text.into_owned())
}

pub fn read(path: &Path, how_to_save: &str) -> anyhow::Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    decode(&bytes).with_context(|| format!("{} is not UTF-8 text: {how_to_save}", path.display()))
}

pub fn check_reason(reason: &str) -> Result<(), String> {
    if reason.trim().is_empty() {
        Err("a `reason` is required and cannot be empty".into())
    } else if reason.chars().count() > MAX_REASON_CHARS || reason.contains('\0') {
        Err(format!("a `reason` has at most {MAX_REASON_CHARS} characters, none of them NUL"))
    } else {
        Ok(())
    }
}
