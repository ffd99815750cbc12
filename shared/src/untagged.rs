//! Reads the enums that JSON tells apart by their form alone.
//!
//! serde's own way copies the input and tries each variant on the copy, which adds a second reader
//! to the wasm, and its error does not say what was expected.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, IntoDeserializer, MapAccess, Unexpected, Visitor},
};

use crate::{Argument, Formula, Per, Period};

impl<'de> Deserialize<'de> for Per {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let period: Result<_, D::Error> = Period::deserialize(name.as_str().into_deserializer());
        Ok(period.map_or(Self::Window(name), Self::Period))
    }
}

impl<'de> Deserialize<'de> for Argument {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ArgumentVisitor)
    }
}

struct ArgumentVisitor;

impl Visitor<'_> for ArgumentVisitor {
    type Value = Argument;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number or a string")
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Argument, E> {
        Ok(Argument::Number(number))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Argument, E> {
        signed(number).map(Argument::Number)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Argument, E> {
        Ok(Argument::Text(text.into()))
    }
}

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

fn signed<E: Error>(number: u64) -> Result<i64, E> {
    let too_large = |_| E::invalid_value(Unexpected::Unsigned(number), &"a smaller number");
    number.try_into().map_err(too_large)
}
