//! The parts of a written formula, and the number that they stand for.

use serde::{Deserialize, Serialize};

use super::number::{self, is_below, is_equal, is_true};
use crate::base::{Args, Argument, MAX_AMOUNT, bind_instance, fill};

/// One part of a formula. Each comes after its operands, so the last is the whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Term {
    Number(Exact),
    /// The name is empty where the source takes none. One that is no operand is never worked out:
    /// it says what a member's number reads, so that whoever asks that of a formula learns of it.
    Read(Source, String),
    /// With the positions of the operands.
    Apply(Operator, Vec<usize>),
    /// A name of the action's `let`, with the position of its formula.
    Let {
        name: String,
        body: usize,
    },
    /// Adds up the term at `body`, in which the argument stands for each member or instance in
    /// turn. One that reads only the instance at hand has a number, under which its result is kept.
    Sum {
        argument: String,
        family: String,
        body: usize,
        kept_as: Option<i64>,
    },
}

impl Term {
    #[cfg(feature = "file")]
    pub(crate) fn operands(&self) -> &[usize] {
        match self {
            Self::Number(_) | Self::Read(..) => &[],
            Self::Apply(_, operands) => operands,
            Self::Let { body, .. } | Self::Sum { body, .. } => std::slice::from_ref(body),
        }
    }
}

/// Where the terms begin that make up the one at `position`.
#[cfg(feature = "file")]
pub(crate) fn first_of(terms: &[Term], mut position: usize) -> usize {
    while let Some(first) = terms[position].operands().iter().min() {
        position = *first;
    }
    position
}

/// What a formula can read. Holds store readings in this order, so a new source goes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Stat,
    /// One of a member's numbers, named as in `item.$it.price`.
    Number,
    Total,
    Kinds,
    Value,
    Argument,
    Uses,
    During,
    Left,
    Elapsed,
    Day,
    Week,
    Month,
    Age,
    /// A period's number.
    Period,
    PeriodLeft,
    PeriodElapsed,
    Place,
    /// What a `let` came to, if that was worked out beforehand.
    Let,
    /// An instance's position among the player's.
    Rank,
}

impl Source {
    /// False for what the rules and the command's arguments fix for good.
    pub(crate) fn reads_the_moment(self) -> bool {
        !matches!(self, Self::Number | Self::Argument | Self::Place | Self::Let)
    }
}

/// An operator or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    Power,
    Negate,
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    Below,
    AtMost,
    Above,
    AtLeast,
    Equal,
    Unequal,
    Not,
    And,
    Or,
    Min,
    Max,
    Floor,
    Ceil,
    Round,
    Abs,
    Sqrt,
    Log,
    If,
    Pick,
    Random,
}

/// A double as the two halves of its bits. JSON's decimals are not read alike everywhere, and
/// server and browser must agree to the bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exact(u32, u32);

impl From<f64> for Exact {
    fn from(number: f64) -> Self {
        Self((number.to_bits() >> 32) as u32, number.to_bits() as u32)
    }
}

impl From<Exact> for f64 {
    fn from(Exact(high, low): Exact) -> Self {
        Self::from_bits(u64::from(high) << 32 | u64::from(low))
    }
}

/// Gives a whole number in `0..below`, or `None` where dice are not predicted.
pub(crate) type Dice<'a> = &'a mut dyn FnMut(i64) -> Option<i64>;

/// What a formula's names stand for.
pub(crate) trait Reader {
    fn read(&self, source: Source, name: &str) -> Option<f64>;

    /// The members that a `sum` runs over, each with its id if they are instances.
    fn members(&self, _family: &str) -> Vec<(String, Option<String>)> {
        Vec::new()
    }

    /// What `add_up` gives, which is the same while the instances of this kind are.
    fn kept(
        &self,
        _kind: &str,
        _number: i64,
        add_up: &mut dyn FnMut() -> Option<f64>,
    ) -> Option<f64> {
        add_up()
    }
}

impl<F: Fn(Source, &str) -> Option<f64>> Reader for F {
    fn read(&self, source: Source, name: &str) -> Option<f64> {
        self(source, name)
    }
}

pub(super) struct Evaluation<'a, 'd> {
    pub terms: &'a [Term],
    pub reader: &'a dyn Reader,
    /// The member that each enclosing `sum` has reached.
    pub members: Args,
    pub dice: Dice<'d>,
}

impl Evaluation<'_, '_> {
    /// The file reader has bounded the depth of this recursion.
    pub fn term(&mut self, position: usize) -> Option<f64> {
        let number = match self.terms.get(position)? {
            Term::Number(number) => (*number).into(),
            Term::Read(source, name) => self.reader.read(*source, &fill(name, &self.members))?,
            Term::Apply(operator, operands) => self.apply(*operator, operands)?,
            Term::Let { name, body } => {
                self.reader.read(Source::Let, name).or_else(|| self.term(*body))?
            }
            Term::Sum { argument, family, body, kept_as } => {
                let (reader, add_up) = (self.reader, &mut || self.sum(argument, family, *body));
                match kept_as {
                    Some(number) => reader.kept(family, *number, add_up)?,
                    None => add_up()?,
                }
            }
        };
        (!number.is_nan()).then_some(number)
    }

    fn sum(&mut self, argument: &str, family: &str, body: usize) -> Option<f64> {
        // A `let` inside a sum may have a sum of its own, with the same name for its member.
        let (outer, mut sum) = (self.members.clone(), 0.0);
        for (member, id) in self.reader.members(family) {
            match id {
                Some(id) => bind_instance(&mut self.members, argument, &id, &member),
                None => _ = self.members.insert(argument.into(), Argument::Text(member)),
            }
            sum += self.term(body)?;
        }
        self.members = outer;
        Some(sum)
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
