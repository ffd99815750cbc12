//! A command's arguments. In the rules one may stand for a part of a name, as in `item.$it`.
//!
//! An argument `g` that is an instance has two entries once it is checked: `g` is its member, and `@g`
//! its id. So the rules have `item.$g` as for any member, and `gear.$@g.level` for the instance's stat.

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

/// The entry for the id of an argument that is an instance.
pub(crate) fn id_entry(argument: &str) -> String {
    ["@", argument].concat()
}

/// Makes the argument stand for this instance. `of` is empty if its kind has no family.
pub(crate) fn bind_instance(args: &mut Args, argument: &str, id: &str, of: &str) {
    args.insert(id_entry(argument), Argument::Text(id.into()));
    args.insert(argument.into(), Argument::Text(of.into()));
}

/// Each argument that is an instance, and its id.
pub(crate) fn bound_instances(args: &Args) -> impl Iterator<Item = (&str, &str)> {
    args.iter().filter_map(|(name, value)| match value {
        Argument::Text(id) => Some((name.strip_prefix('@')?, id.as_str())),
        Argument::Number(_) => None,
    })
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

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}
