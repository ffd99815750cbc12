//! What every other module is made of: amounts, durations, names, callers and the map.

mod arguments;
mod caller;
#[cfg(any(test, all(target_arch = "wasm32", not(feature = "decide"))))]
#[cfg_attr(test, allow(dead_code))]
mod map;
mod names;
mod tags;

#[cfg(any(not(target_arch = "wasm32"), feature = "decide"))]
pub(crate) use std::collections::BTreeMap;
use std::ops::Bound;

#[cfg(all(target_arch = "wasm32", not(feature = "decide")))]
pub(crate) use self::map::SortedMap as BTreeMap;
pub use self::{arguments::*, caller::*, names::*, tags::*};

/// The largest whole number that JavaScript reads exactly.
pub const MAX_AMOUNT: i64 = (1 << 53) - 1;

/// A hundred years, so that adding a duration to a time cannot overflow.
pub(crate) const MAX_DURATION_MS: i64 = 36_500 * 86_400_000;

/// An instant later than any that happens.
pub(crate) const NEVER: i64 = MAX_AMOUNT;

/// A table of the economy file that the rules ignore. The browser package reads it apart from them.
pub type Meta = Option<serde_json::Value>;

/// An amount for each of some stats, pools or counters.
pub type Amounts = BTreeMap<String, i64>;

pub(crate) fn add_to(amounts: &mut Amounts, name: &str, more: i64) {
    match amounts.get_mut(name) {
        Some(sum) => *sum = sum.saturating_add(more),
        None => _ = amounts.insert(name.into(), more),
    }
}

/// Adds what is under one name to what is under another.
pub(crate) fn move_amount(amounts: &mut Amounts, from: &str, to: &str) {
    if let Some(amount) = amounts.remove(from) {
        add_to(amounts, to, amount);
    }
}

/// The entries whose names go on from this one with a dot, as `buy.potion` does from `buy`.
pub(crate) fn entries_under<'m, V>(
    map: &'m BTreeMap<String, V>,
    name: &'m str,
) -> impl Iterator<Item = (&'m String, &'m V)> {
    let later = map.range::<str, _>((Bound::Excluded(name), Bound::Unbounded));
    let near = later.take_while(move |(key, _)| key.starts_with(name));
    near.filter(move |(key, _)| key.as_bytes()[name.len()] == b'.')
}

/// Stops at twice the largest amount: nobody can pay that, and no more of it could be received or
/// recorded as lost.
pub(crate) fn product(each: i64, units: i64) -> i64 {
    each.saturating_mul(units).min(2 * MAX_AMOUNT)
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
}
