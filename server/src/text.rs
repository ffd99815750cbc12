//! Text that users send or save.

use std::path::Path;

use anyhow::Context;

/// UTF-8, or whatever a byte order mark names.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed && !text.contains('\0')).then(|| text.into_owned())
}

pub fn read(path: &Path, how_to_save: &str) -> anyhow::Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    decode(&bytes).with_context(|| format!("{} is not UTF-8 text: {how_to_save}", path.display()))
}
