//! The number that a formula stands for.

use super::{
    Formula, Operator, Source, Term,
    number::{self, is_below, is_equal, is_true},
};
use crate::MAX_AMOUNT;

/// Gives a whole number in `0..below`, or `None` where dice are not predicted.
pub(crate) type Dice<'a> = &'a mut dyn FnMut(i64) -> Option<i64>;

struct Evaluation<'a, 'd> {
    terms: &'a [Term],
    read: &'a dyn Fn(Source, &str) -> Option<f64>,
    dice: Dice<'d>,
}

impl Formula {
    /// `None` if it has no value, as after a division by zero. A number too large for a double is
    /// infinite and has a value, since every amount is cut far below that anyway.
    pub(crate) fn evaluate(
        &self,
        read: &dyn Fn(Source, &str) -> Option<f64>,
        dice: Dice,
    ) -> Option<f64> {
        match self {
            Self::Fixed(amount) => Some(*amount as f64),
            Self::Steps { by, steps } => {
                let total = read(Source::Stat, by)?;
                let reached = steps.iter().rfind(|(threshold, _)| *threshold as f64 <= total);
                Some(reached.or(steps.first())?.1 as f64)
            }
            Self::Written { terms, .. } => {
                Evaluation { terms, read, dice }.term(terms.len().checked_sub(1)?)
            }
        }
    }
}

impl Evaluation<'_, '_> {
    /// The file reader has bounded the depth of this recursion.
    fn term(&mut self, position: usize) -> Option<f64> {
        let number = match self.terms.get(position)? {
            Term::Number(number) => (*number).into(),
            Term::Read(source, name) => (self.read)(*source, name)?,
            Term::Apply(operator, operands) => self.apply(*operator, operands)?,
        };
        (!number.is_nan()).then_some(number)
    }

    fn apply(&mut self, operator: Operator, operands: &[usize]) -> Option<f64> {
        use Operator::*;
        let first = self.term(*operands.first()?)?;
        let mut operand = |index: usize| self.term(*operands.get(index)?);
        Some(match operator {
            Negate => -first,
            Add => first + operand(1)?,
            Subtract => first - operand(1)?,
            Multiply => first * operand(1)?,
            Divide => divide(first, operand(1)?)?,
            Remainder => number::remainder(first, operand(1)?),
            Power => power(first, operand(1)?)?,
            Below => f64::from(is_below(first, operand(1)?)),
            AtMost => f64::from(!is_below(operand(1)?, first)),
            Above => f64::from(is_below(operand(1)?, first)),
            AtLeast => f64::from(!is_below(first, operand(1)?)),
            Equal => f64::from(is_equal(first, operand(1)?)),
            Unequal => f64::from(!is_equal(first, operand(1)?)),
            Not => f64::from(!is_true(first)),
            And => f64::from(is_true(first) && is_true(operand(1)?)),
            Or => f64::from(is_true(first) || is_true(operand(1)?)),
            // Not `f64::min`, which may give either of 0 and -0.
            Min | Max => (1..operands.len()).try_fold(first, |best, index| {
                let next = operand(index)?;
                Some(if (next < best) == (operator == Min) { next } else { best })
            })?,
            Floor => number::floor(first),
            Ceil => number::ceil(first),
            Round => number::round(first),
            Abs => first.abs(),
            Sqrt => libm::sqrt(first),
            Log => number::logarithm(first, operand(1)?)?,
            If => operand(if is_true(first) { 1 } else { 2 })?,
            Pick => operand((number::floor(first) as usize).max(1).min(operands.len() - 1))?,
            Random => {
                let whole = |number: f64| (number as i64).clamp(-MAX_AMOUNT, MAX_AMOUNT);
                let (low, high) = (whole(number::ceil(first)), whole(number::floor(operand(1)?)));
                let choices = Some(high - low + 1).filter(|choices| *choices > 0)?;
                (low + (self.dice)(choices)?) as f64
            }
        })
    }
}

fn divide(number: f64, divisor: f64) -> Option<f64> {
    (divisor != 0.0).then(|| number / divisor)
}

/// A negative power of 0 is a division by zero.
fn power(base: f64, exponent: f64) -> Option<f64> {
    (base != 0.0 || exponent >= 0.0).then(|| libm::pow(base, exponent))
}
