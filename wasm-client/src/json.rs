//! Reads and writes JSON with little code.
//!
//! `serde_json::from_str` compiles a parser and its error messages into every type that it reads,
//! which made a third of the wasm. Here it parses once, into a `Value`, and types are read from
//! that with an error that says nothing. Fields and variants are looked up here and given to a type
//! by position, so no type needs code that compares names.
//!
//! That leaves out what no type of the client has: fractions, `alias` and `flatten`. A fraction is
//! taken from the `Value` itself.

use std::{fmt, slice};

use serde::{
    Deserialize, Serialize,
    de::{
        self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor,
        value::BorrowedStrDeserializer,
    },
    forward_to_deserialize_any,
};
use serde_json::{Map, Value, map};

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(crate) fn from_json<T: DeserializeOwned>(text: &str) -> Option<T> {
    from_value(&parse(text))
}

/// `Null` for what is not JSON.
pub(crate) fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

pub(crate) fn from_value<'a, T: Deserialize<'a>>(value: &'a Value) -> Option<T> {
    T::deserialize(Reader(value)).ok()
}

#[derive(Debug)]
struct Unreadable;

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("unreadable JSON")
    }
}

impl std::error::Error for Unreadable {}

impl de::Error for Unreadable {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }

    // The defaults of these keep a description of every type alive.
    fn invalid_type(_: de::Unexpected, _: &dyn de::Expected) -> Self {
        Self
    }

    fn invalid_length(_: usize, _: &dyn de::Expected) -> Self {
        Self
    }

    fn invalid_value(_: de::Unexpected, _: &dyn de::Expected) -> Self {
        Self
    }
}

type Read<T> = Result<T, Unreadable>;

#[derive(Clone, Copy)]
struct Reader<'a>(&'a Value);

/// Methods that accept one kind of JSON, so that a type compiles none of the code for the others.
macro_rules! only {
    ($($($method:ident)+ => $visit:ident($kind:expr),)+) => {$($(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
            visitor.$visit($kind(self.0).ok_or(Unreadable)?)
        }
    )+)+};
}

impl<'a> de::Deserializer<'a> for Reader<'a> {
    type Error = Unreadable;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(_) => self.deserialize_bool(visitor),
            Value::Number(_) => self.deserialize_i64(visitor),
            Value::String(_) => self.deserialize_str(visitor),
            Value::Array(_) => self.deserialize_seq(visitor),
            Value::Object(_) => self.deserialize_map(visitor),
        }
    }

    only! {
        deserialize_bool => visit_bool(Value::as_bool),
        deserialize_i64 deserialize_u16 deserialize_u32 deserialize_u64 => visit_i64(Value::as_i64),
        deserialize_str deserialize_string => visit_borrowed_str(Value::as_str),
        deserialize_seq => visit_seq(Items::of),
        deserialize_map => visit_map(Pairs::of),
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Read<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        names: &'static [&str],
        visitor: V,
    ) -> Read<V::Value> {
        visitor.visit_seq(Fields(self.0.as_object().ok_or(Unreadable)?, names.iter()))
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        names: &[&str],
        visitor: V,
    ) -> Read<V::Value> {
        visitor.visit_enum(Variant::of(self.0, names).ok_or(Unreadable)?)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 u8 f32 f64 char bytes byte_buf unit unit_struct tuple_struct identifier
    }
}

struct Items<'a>(slice::Iter<'a, Value>);

impl<'a> Items<'a> {
    fn of(array: &'a Value) -> Option<Self> {
        Some(Self(array.as_array()?.iter()))
    }
}

impl<'a> de::SeqAccess<'a> for Items<'a> {
    type Error = Unreadable;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.0.next().map(|item| seed.deserialize(Reader(item))).transpose()
    }
}

/// The pairs that are left, and the value of the key that was given last.
struct Pairs<'a>(map::Iter<'a>, &'a Value);

impl<'a> Pairs<'a> {
    fn of(object: &'a Value) -> Option<Self> {
        Some(Self(object.as_object()?.iter(), &Value::Null))
    }
}

impl<'a> de::MapAccess<'a> for Pairs<'a> {
    type Error = Unreadable;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some((key, value)) = self.0.next() else { return Ok(None) };
        self.1 = value;
        seed.deserialize(BorrowedStrDeserializer::new(key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<S::Value> {
        seed.deserialize(Reader(self.1))
    }
}

/// An object as the list of a struct's fields.
struct Fields<'a>(&'a Map<String, Value>, slice::Iter<'static, &'static str>);

impl<'a> de::SeqAccess<'a> for Fields<'a> {
    type Error = Unreadable;

    /// A missing field is tried as null, which an `Option` accepts. For any other type the struct is
    /// told that it is missing, and takes its default or fails.
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let field = self.1.next().and_then(|name| self.0.get(*name));
        match seed.deserialize(Reader(field.unwrap_or(&Value::Null))) {
            Err(Unreadable) if field.is_none() => Ok(None),
            read => read.map(Some),
        }
    }
}

/// A variant's position in its enum, and its content.
struct Variant<'a>(u32, Reader<'a>);

impl<'a> Variant<'a> {
    fn of(value: &'a Value, names: &[&str]) -> Option<Self> {
        let (name, content) = match value {
            Value::String(name) => (name, &Value::Null),
            _ => value.as_object()?.iter().next()?,
        };
        Some(Self(names.iter().position(|known| known == name)? as u32, Reader(content)))
    }
}

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = Unreadable;
    type Variant = Reader<'a>;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Read<(S::Value, Reader<'a>)> {
        Ok((seed.deserialize(self.0.into_deserializer())?, self.1))
    }
}

impl<'a> de::VariantAccess<'a> for Reader<'a> {
    type Error = Unreadable;

    fn unit_variant(self) -> Read<()> {
        self.0.as_null().ok_or(Unreadable)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Read<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Read<V::Value> {
        de::Deserializer::deserialize_seq(self, visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, names: &'static [&str], visitor: V) -> Read<V::Value> {
        de::Deserializer::deserialize_struct(self, "", names, visitor)
    }
}
