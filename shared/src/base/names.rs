//! The names of stats, members and players.
//!
//! A member's name as a stat is its family's, a dot and its own, as in `item.potion`. An instance is
//! its kind, a dot and its id, and its stats and timers go on from that: `gear.ID.level`. No other stat
//! or timer has a dot.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// Whether the text can name a stat, an action, a pool, a counter or a key.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic()) && is_member_name(text)
}

/// A member's own name may also start with a digit.
pub fn is_member_name(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    text.len() <= 64
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(allowed)
}

/// The family's name and the member's, if the stat is a member.
pub fn split_member(stat: &str) -> Option<(&str, &str)> {
    // Every amount that is read or written comes through here, and the searcher that `split_once`
    // sets up is made for long texts.
    let dot = stat.bytes().position(|byte| byte == b'.')?;
    Some((&stat[..dot], &stat[dot + 1..]))
}

/// A member's family, and any other stat itself.
pub fn group_of(stat: &str) -> &str {
    split_member(stat).map_or(stat, |(family, _)| family)
}

/// The kind, the id and the rest of a name that is known to be an instance's, or a part of one. The
/// rest is empty for the instance itself.
pub fn split_instance(name: &str) -> (&str, &str, &str) {
    let (kind, rest) = split_member(name).unwrap_or((name, ""));
    let (id, part) = split_member(rest).unwrap_or((rest, ""));
    (kind, id, part)
}

/// `gear.ID` for such a name.
pub fn instance_in(name: &str) -> &str {
    let (kind, id, _) = split_instance(name);
    &name[..name.len().min(kind.len() + 1 + id.len())]
}

pub(crate) fn dotted(first: &str, second: &str) -> String {
    [first, if second.is_empty() { "" } else { "." }, second].concat()
}

/// A valid player id. Cloning shares the text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(value_type = String))]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(type = "string"))]
pub struct PlayerId(Arc<str>);

impl PlayerId {
    /// Ids that start with this are made by the server alone.
    pub const GUEST_PREFIX: &str = "guest:";

    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if text.is_empty() || text.chars().count() > 128 {
            Err("a player id has 1 to 128 characters")
        } else if text.chars().any(char::is_control) {
            Err("a player id has no control characters")
        } else if text == "." || text == ".." {
            Err("a player id cannot be \".\" or \"..\"")
        } else {
            Ok(Self(text.into()))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_guest(&self) -> bool {
        self.0.starts_with(Self::GUEST_PREFIX)
    }
}

impl TryFrom<String> for PlayerId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text)
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_player_id_is_measured_in_characters() {
        assert!(PlayerId::parse(&"ë".repeat(128)).is_ok());
        for bad in ["", ".", "..", "a\0b", "a\u{85}", &"a".repeat(129)] {
            assert!(PlayerId::parse(bad).is_err(), "{bad:?}");
        }
    }
}
