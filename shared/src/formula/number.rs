//! Arithmetic as a designer's spreadsheet does it, and the step from a number to an amount.
//!
//! IEEE addition, multiplication and division give the same bits everywhere. Every other function
//! comes from `libm`, since a platform's own may differ in the last bit.

use crate::{MAX_AMOUNT, values::MAX_DURATION_MS};

/// A number this near to a whole one counts as that.
const NEARLY: f64 = 1e-9;

/// Removes the error that binary fractions leave, so that `100 * 1.1` is 110. It comes before any
/// rounding or comparison.
pub(crate) fn tidy(number: f64) -> f64 {
    let whole = libm::round(number);
    if number == whole || number.abs() < NEARLY {
        return whole;
    }
    let rounded = to_15_digits(number.abs()).copysign(number);
    if (rounded - whole).abs() <= NEARLY { whole } else { rounded }
}

/// For a size from `NEARLY` up to 2^52, above which every double is whole.
fn to_15_digits(size: f64) -> f64 {
    if size >= 1e15 {
        return libm::round(size / 10.0) * 10.0;
    }
    let mut scale = 1.0;
    while size * scale < 1e14 {
        scale *= 10.0;
    }
    let digits = libm::round(size * scale);
    // The product may itself have been rounded up to a half. `fma` gives the true distance.
    let overshot = libm::fma(size, scale, -digits) < -0.5;
    (digits - f64::from(overshot)) / scale
}

pub(crate) fn is_true(number: f64) -> bool {
    tidy(number) != 0.0
}

pub(crate) fn floor(number: f64) -> f64 {
    libm::floor(tidy(number))
}

pub(crate) fn ceil(number: f64) -> f64 {
    libm::ceil(tidy(number))
}

/// Halves go away from zero.
pub(crate) fn round(number: f64) -> f64 {
    libm::round(tidy(number))
}

/// Has the sign of the divisor. Not a number if that is 0.
pub(crate) fn remainder(number: f64, divisor: f64) -> f64 {
    let (number, divisor) = (tidy(number), tidy(divisor));
    let rest = libm::fmod(number, divisor);
    let rest = if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) { rest + divisor } else { rest };
    // `0.3 % 0.1` leaves all but a trace of 0.1.
    if tidy(rest) == divisor { 0.0 } else { rest }
}

pub(crate) fn to_amount(number: f64) -> i64 {
    (floor(number) as i64).clamp(0, MAX_AMOUNT)
}

/// At most one above the largest amount, which nobody can pay.
pub(crate) fn to_cost(number: f64) -> i64 {
    (ceil(number) as i64).clamp(0, MAX_AMOUNT + 1)
}

pub(crate) fn to_ms(seconds: f64) -> i64 {
    (round(seconds * 1000.0) as i64).clamp(0, MAX_DURATION_MS)
}

/// The number for JSON, which has no infinity. A whole one has no point.
pub(crate) fn shown(number: f64) -> Option<serde_json::Number> {
    let number = tidy(number);
    if number == libm::round(number) && number.abs() <= MAX_AMOUNT as f64 {
        return Some((number as i64).into());
    }
    serde_json::Number::from_f64(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_to_15_digits_agrees_with_printing_them() {
        let mut size = 1.234_567_891e-8_f64;
        while size < 1e15 {
            let printed: f64 = format!("{size:.14e}").parse().unwrap();
            // Printing takes an exact half to the even digit, and this takes it up.
            let is_half = format!("{size:.30e}")[16..32] == *"5000000000000000";
            assert!(is_half || to_15_digits(size) == printed, "{size:e}");
            size *= 1.001_234_567_891_234;
        }
    }
}
