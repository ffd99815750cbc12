//! Arithmetic as a designer's spreadsheet does it, and the step from a number to an amount.
//!
//! IEEE addition, multiplication and division give the same bits everywhere. Every other function
//! comes from `libm`, since a platform's own may differ in the last bit.

use crate::base::{MAX_AMOUNT, MAX_DURATION_MS};

/// Numbers this near are equal however small they are, so that `0.3 - 0.1 - 0.2` is 0.
const NEARLY: f64 = 1e-11;

/// Whether two numbers differ by no more than the error that binary fractions leave.
pub(crate) fn is_equal(one: f64, other: f64) -> bool {
    let size = one.abs().max(other.abs());
    let last_place = size.next_up() - size;
    // A share of a larger number would hide the difference that one unit makes to a quotient.
    let share = if size < 1e9 { 1e-14 * size } else { 0.0 };
    one == other || (one - other).abs() <= NEARLY.max(4.0 * last_place).max(share).min(0.25)
}

pub(crate) fn is_below(one: f64, other: f64) -> bool {
    one < other && !is_equal(one, other)
}

/// The whole number that this one equals, or else itself. So `100 * 1.1` is 110.
pub(crate) fn tidy(number: f64) -> f64 {
    let whole = libm::round(number);
    if is_equal(number, whole) { whole } else { number }
}

/// The number as a designer would write it, so that `0.1 + 0.2` is 0.3.
pub(crate) fn decimal(number: f64) -> f64 {
    let number = tidy(number);
    if number == libm::round(number) || number.abs() >= 1e14 {
        return number;
    }
    let rounded = to_15_digits(number.abs()).copysign(number);
    if is_equal(rounded, number) { rounded } else { number }
}

/// For a size from `NEARLY` up to 10^15.
fn to_15_digits(size: f64) -> f64 {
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
    let number = tidy(number);
    let half = libm::floor(number) + 0.5;
    let is_half = number != libm::floor(number) && is_equal(number, half);
    libm::round(if is_half { half } else { number })
}

/// Has the sign of the divisor. Not a number if that is 0.
pub(crate) fn remainder(number: f64, divisor: f64) -> f64 {
    let (number, divisor) = (tidy(number), tidy(divisor));
    let rest = libm::fmod(number, divisor);
    let rest = if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) { rest + divisor } else { rest };
    // `0.3 % 0.1` leaves all but a trace of 0.1.
    let is_trace = |gap: f64| gap.abs() <= 0.25 && is_equal(number + gap, number);
    if is_trace(rest) || is_trace(divisor - rest) { 0.0 } else { rest }
}

/// `None` where there is no logarithm.
pub(crate) fn logarithm(number: f64, base: f64) -> Option<f64> {
    let (number, base) = (tidy(number), tidy(base));
    if number <= 0.0 || base <= 0.0 || base == 1.0 {
        return None;
    }
    let near = libm::log(number) / libm::log(base);
    let is_exact = |of: f64| of == libm::floor(of) && of <= (MAX_AMOUNT + 1) as f64;
    if !(is_exact(number) && is_exact(base)) {
        return Some(near);
    }
    // The logarithm of 999,999,999,999,999 is 15 to the last digit, so the powers are counted.
    let (mut whole, mut power) = (0.0, 1.0);
    while power * base <= number {
        (whole, power) = (whole + 1.0, power * base);
    }
    let margin = 2.0 * NEARLY;
    Some(if power == number { whole } else { near.max(whole + margin).min(whole + 1.0 - margin) })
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
    let number = decimal(number);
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
