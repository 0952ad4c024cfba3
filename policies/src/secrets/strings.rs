//! Masks every string in a value of any type, so that a field which is added later cannot be forgotten.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserializer, Serialize, forward_to_deserialize_any};
use serde_json::{Error, Value};

use super::Mask;

/// Fields that hold an id, a hash or a time of cdir's own making, which programs read back.
const IDS: &[&str] = &[
    "at",
    "attemptId",
    "baseTip",
    "capturedAt",
    "code",
    "event",
    "generatedAt",
    "head",
    "judgedAt",
    "lock",
    "lockId",
    "mergeBase",
    "mode",
    "seal",
    "sha256",
    "status",
    "taskBaselineCapturedAt",
    "tier",
    "tree",
    "verdict",
];

impl Mask {
    /// `value` with its text masked. Keys, ids and the names of an enum's variants stay.
    pub fn strings<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<T, Error> {
        self.strings_where(value, &|field| !IDS.contains(&field))
    }

    /// The same, for the fields whose name is chosen.
    pub fn strings_where<T: Serialize + DeserializeOwned>(
        &self,
        value: &T,
        is_chosen: &dyn Fn(&str) -> bool,
    ) -> Result<T, Error> {
        T::deserialize(Masking { mask: self, is_chosen, value: serde_json::to_value(value)?, is_text: is_chosen("") })
    }
}

/// Reads a value back from JSON. Only the type that reads it can tell text from the name of a variant.
struct Masking<'a> {
    mask: &'a Mask,
    is_chosen: &'a dyn Fn(&str) -> bool,
    value: Value,
    is_text: bool,
}

impl<'de> Deserializer<'de> for Masking<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Self { mask, is_chosen, value, is_text } = self;
        let inner = |value, is_text| Self { mask, is_chosen, value, is_text };
        match value {
            Value::String(text) if is_text => visitor.visit_string(mask.text(&text)),
            Value::Array(values) => {
                visitor.visit_seq(SeqDeserializer::new(values.into_iter().map(|value| inner(value, is_text))))
            }
            Value::Object(members) => {
                visitor.visit_map(MapDeserializer::new(members.into_iter().map(|(key, value)| {
                    let value = inner(value, is_chosen(&key));
                    (key, value)
                })))
            }
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.value {
            Value::Object(members) => {
                let Self { mask, is_chosen, is_text, .. } = self;
                let members = members.into_iter().map(|(key, value)| (key, Self { mask, is_chosen, value, is_text }));
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(members)))
            }
            variant => variant.deserialize_enum(name, variants, visitor),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Masking<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
