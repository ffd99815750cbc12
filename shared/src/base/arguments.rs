//! A command's arguments. In the rules one may stand for a part of a name, as in `item.$it`.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, Unexpected, Visitor},
};

use super::{BTreeMap, names::split_member};

/// The arguments of a command, by name.
pub type Args = BTreeMap<String, Argument>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Argument {
    Number(i64),
    Text(String),
}

/// The arguments that stand for parts of a name such as `pet.$egg.red`.
pub(crate) fn arguments_in(name: &str) -> impl Iterator<Item = &str> {
    name.split('.').filter_map(|part| part.strip_prefix('$'))
}

/// The name with each `$argument` replaced by the member that it names.
pub(crate) fn fill<'a>(name: &'a str, args: &Args) -> Cow<'a, str> {
    if args.is_empty() || name.bytes().all(|byte| byte != b'$') {
        return name.into();
    }
    // With room for a usual member, so that it seldom has to grow.
    let mut filled = String::with_capacity(name.len() + 32);
    let mut rest = name;
    loop {
        let (part, more) =
            split_member(rest).map_or((rest, None), |(part, more)| (part, Some(more)));
        filled += match part.strip_prefix('$').and_then(|name| args.get(name)) {
            Some(Argument::Text(member)) => member,
            _ => part,
        };
        let Some(more) = more else { break };
        filled.push('.');
        rest = more;
    }
    filled.into()
}

/// serde's own way with an untagged enum copies the input and tries each variant on the copy. That
/// adds a second reader to the wasm, and its error does not say what was expected.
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

pub(crate) fn signed<E: Error>(number: u64) -> Result<i64, E> {
    let too_large = |_| E::invalid_value(Unexpected::Unsigned(number), &"a smaller number");
    number.try_into().map_err(too_large)
}
