//! Amounts that depend on the player and on the time.
//!
//! The server parses and checks a formula's text. A client gets the result, so it needs only to
//! evaluate it.

pub(crate) mod evaluate;
pub(crate) mod number;

use serde::{Deserialize, Serialize};

use crate::collections::BTreeMap;

/// The most steps that one command may take in the worst case. A step is one number, name,
/// operator or function of a formula.
pub(crate) const MAX_COMMAND_STEPS: i64 = 1_000_000;
const MAX_NAMED_BYTES: usize = 120;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Formula {
    /// In a field that ends in `_ms` this is milliseconds, whereas a written formula gives seconds.
    Fixed(i64),
    Steps {
        by: String,
        /// Pairs of a threshold and a value, by rising threshold.
        #[cfg_attr(feature = "openapi", schema(value_type = Vec<Vec<i64>>))]
        steps: Vec<(i64, i64)>,
    },
    Written {
        /// As it stands in the economy file.
        text: String,
        /// What the browser package evaluates. Only that package should read it.
        #[cfg_attr(feature = "openapi", schema(value_type = Vec<Object>))]
        terms: Vec<Term>,
    },
}

/// One part of a formula. Each comes after its operands, so the last is the whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Term {
    Number(Exact),
    /// The name is empty where the source takes none.
    Read(Source, String),
    /// With the positions of the operands.
    Apply(Operator, Vec<usize>),
}

/// What a formula can read.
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
}

impl Source {
    /// False for what the rules and the command's arguments fix for good.
    pub(crate) fn reads_the_moment(self) -> bool {
        !matches!(self, Self::Number | Self::Argument)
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

impl Formula {
    /// Empty unless it is written.
    pub(crate) fn terms(&self) -> &[Term] {
        match self {
            Self::Written { terms, .. } => terms,
            Self::Fixed(_) | Self::Steps { .. } => &[],
        }
    }

    pub(crate) fn is_written(&self) -> bool {
        matches!(self, Self::Written { .. })
    }

    pub(crate) fn is_random(&self) -> bool {
        self.terms().iter().any(|term| matches!(term, Term::Apply(Operator::Random, _)))
    }

    /// The formula under its key in the file, as a `no_value` refusal names it.
    pub(crate) fn named(&self, key: &str, name: &str) -> String {
        let mut named = [key, if name.is_empty() { "" } else { "." }, name].concat();
        if let Self::Written { text, .. } = self {
            // Each such refusal is stored, and a formula may be long.
            let shown = &text[..text.floor_char_boundary(MAX_NAMED_BYTES)];
            let end = if shown.len() < text.len() { "…\"" } else { "\"" };
            named.extend([" = \"", shown, end]);
        }
        named
    }

    /// What the formula itself names.
    pub(crate) fn reads(&self) -> impl Iterator<Item = (Source, &str)> {
        let by = match self {
            Self::Steps { by, .. } => Some((Source::Stat, by.as_str())),
            Self::Fixed(_) | Self::Written { .. } => None,
        };
        let named = self.terms().iter().filter_map(|term| match term {
            Term::Read(source, name) => Some((*source, name.as_str())),
            Term::Number(_) | Term::Apply(..) => None,
        });
        named.chain(by)
    }

    /// Visits what the formula reads, with each value replaced by what that reads.
    pub(crate) fn trace<'a>(
        &'a self,
        values: &'a BTreeMap<String, Self>,
        visit: &mut dyn FnMut(Source, &'a str),
    ) {
        for (source, name) in self.reads() {
            match values.get(name).filter(|_| source == Source::Value) {
                Some(value) => value.trace(values, visit),
                None => visit(source, name),
            }
        }
    }
}
