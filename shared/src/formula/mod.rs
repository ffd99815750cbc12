//! Amounts that depend on the player and on the time.
//!
//! The server parses and checks a formula's text. A client gets the result, so it needs only to
//! evaluate it.

pub(crate) mod number;
mod term;

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, IgnoredAny, MapAccess, Unexpected, Visitor},
};

use self::term::Evaluation;
#[cfg(feature = "file")]
pub(crate) use self::term::first_of;
pub(crate) use self::term::{Dice, Exact, Operator, Reader, Source, Term};
use crate::base::{Args, BTreeMap, signed};

/// The most steps that one command may take in the worst case. A step is one number, name,
/// operator or function of a formula.
pub(crate) const MAX_COMMAND_STEPS: i64 = 1_000_000;
/// After so many steps a request starts no further command.
pub(crate) const MAX_REQUEST_STEPS: i64 = 10 * MAX_COMMAND_STEPS;
/// What one more unit of an action takes beside its formulas, and so does one more try of it.
pub(crate) const UNIT_STEPS: i64 = 100;
/// `left`, `elapsed` and `uses` follow a window from one opening to the next.
pub(crate) const WINDOW_STEPS: i64 = 20;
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

impl Formula {
    /// `None` if it has no value, as after a division by zero. A number too large for a double is
    /// infinite and has a value, since every amount is cut far below that anyway.
    pub(crate) fn evaluate(&self, reader: &dyn Reader, dice: Dice) -> Option<f64> {
        match self {
            Self::Fixed(amount) => Some(*amount as f64),
            Self::Steps { by, steps } => {
                let total = reader.read(Source::Stat, by)?;
                let reached = steps.iter().rfind(|(threshold, _)| *threshold as f64 <= total);
                Some(reached.or(steps.first())?.1 as f64)
            }
            Self::Written { terms, .. } => Evaluation { terms, reader, members: Args::new(), dice }
                .term(terms.len().checked_sub(1)?),
        }
    }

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
            Term::Number(_) | Term::Apply(..) | Term::Let { .. } | Term::Sum { .. } => None,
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

/// By hand, for the same reasons as an `Argument`.
impl<'de> Deserialize<'de> for Formula {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FormulaVisitor)
    }
}

struct FormulaVisitor;

impl<'de> Visitor<'de> for FormulaVisitor {
    type Value = Formula;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number, steps or a written formula")
    }

    fn visit_i64<E: Error>(self, amount: i64) -> Result<Formula, E> {
        Ok(Formula::Fixed(amount))
    }

    fn visit_u64<E: Error>(self, amount: u64) -> Result<Formula, E> {
        signed(amount).map(Formula::Fixed)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Formula, A::Error> {
        let (mut by, mut steps, mut text, mut terms) = (None, None, None, None);
        while let Some(field) = fields.next_key::<String>()? {
            match field.as_str() {
                "by" => by = Some(fields.next_value()?),
                "steps" => steps = Some(fields.next_value()?),
                "text" => text = Some(fields.next_value()?),
                "terms" => terms = Some(fields.next_value()?),
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        match (by, steps, text, terms) {
            (Some(by), Some(steps), ..) => Ok(Formula::Steps { by, steps }),
            (.., Some(text), Some(terms)) => Ok(Formula::Written { text, terms }),
            _ => Err(Error::invalid_value(Unexpected::Map, &self)),
        }
    }
}
