//! Amounts, names, durations and player ids.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::collections::BTreeMap;

/// The largest whole number that JavaScript reads exactly.
pub const MAX_AMOUNT: i64 = (1 << 53) - 1;

/// A hundred years, so that adding a duration to a time cannot overflow.
pub(crate) const MAX_DURATION_MS: i64 = 36_500 * 86_400_000;

/// An instant later than any that happens.
pub(crate) const NEVER: i64 = MAX_AMOUNT;

/// A table of the economy file that the rules ignore. The browser package reads it apart from them.
pub type Meta = Option<serde_json::Value>;

/// The arguments of a command, by name.
pub type Args = BTreeMap<String, Argument>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Argument {
    Number(i64),
    Text(String),
}

/// An amount for each of some stats, pools or counters.
pub type Amounts = BTreeMap<String, i64>;

pub(crate) fn add_to(amounts: &mut Amounts, name: &str, more: i64) {
    let sum = amounts.entry(name.into()).or_default();
    *sum = sum.saturating_add(more);
}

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

/// Reads `30s`, `5m`, `2h` or `90d`.
pub fn parse_duration_ms(text: &str) -> Result<i64, String> {
    let units = [('s', 1_000), ('m', 60_000), ('h', 3_600_000), ('d', 86_400_000)];
    let (digits, unit_ms) = units
        .into_iter()
        .find_map(|(unit, ms)| Some((text.strip_suffix(unit)?, ms)))
        .filter(|(digits, _)| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()))
        .ok_or_else(|| format!("{text:?} is not a duration like 30s, 5m, 2h or 90d"))?;
    digits
        .parse::<i64>()
        .ok()
        .and_then(|count| count.checked_mul(unit_ms))
        .filter(|ms| *ms <= MAX_DURATION_MS)
        .ok_or_else(|| format!("{text:?} is longer than the longest duration, 36500d"))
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

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_a_whole_number_and_one_unit() {
        assert_eq!(parse_duration_ms("30s"), Ok(30_000));
        assert_eq!(parse_duration_ms("90d"), Ok(7_776_000_000));
        for bad in ["", "m", "5", "-5m", "+5m", "1.5h", "1h30m", "5 m", "5ms", "36501d", "٥m"] {
            assert!(parse_duration_ms(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_player_id_is_measured_in_characters() {
        assert!(PlayerId::parse(&"ë".repeat(128)).is_ok());
        for bad in ["", ".", "..", "a\0b", "a\u{85}", &"a".repeat(129)] {
            assert!(PlayerId::parse(bad).is_err(), "{bad:?}");
        }
    }
}
