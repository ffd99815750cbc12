//! Tags and codes, which people read out and type.

/// Without 0, 1, I and O, which are taken for each other.
#[cfg(feature = "decide")]
const DIGITS: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
pub(crate) const TAG_LENGTH: usize = 10;

/// A tag or a code in capitals, without spaces and dashes. A phone may put in dashes of any length.
pub fn as_typed(text: &str) -> String {
    let is_filler = |it: &char| it.is_whitespace() || matches!(it, '-' | '\u{2010}'..='\u{2015}');
    text.chars().filter(|it| !is_filler(it)).map(|it| it.to_ascii_uppercase()).collect()
}

/// `None` if the text could be nobody's tag.
pub fn as_tag(text: &str) -> Option<String> {
    let tag = as_typed(text);
    (tag.len() == TAG_LENGTH && tag.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(tag)
}

/// Spells the low bits of a hash, five to a digit.
#[cfg(feature = "decide")]
pub(crate) fn spelled(hash: u128, length: usize) -> String {
    (0..length).map(|place| char::from(DIGITS[(hash >> (5 * place)) as usize % 32])).collect()
}
