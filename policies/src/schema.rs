//! JSON Schemas of the files that users write, and of the values in them that have a parser of their own.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use crate::lock::Tolerance;
use crate::settings::WrittenDuration;
use crate::yaml::{SchemaVersion, Text};
use crate::{Integrity, LockId, Severity};

/// Draft 7, which editors support best.
pub fn of_json<T: JsonSchema>() -> Schema {
    settings().into_generator().into_root_schema_for::<T>()
}

pub fn of_yaml<T: JsonSchema>() -> Schema {
    settings().with_transform(RecursiveTransform(allow_empty_keys)).into_generator().into_root_schema_for::<T>()
}

fn settings() -> SchemaSettings {
    SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true)
}

/// An optional list or mapping with nothing under it counts as left out.
fn allow_empty_keys(schema: &mut Schema) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for (key, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if let Some(kind) = property.get_mut("type")
            && matches!(kind.as_str(), Some("array" | "object"))
            && !required.contains(&json!(key))
        {
            *kind = json!([kind.take(), "null"]);
        }
    }
}

macro_rules! written_as {
    ($($name:ident => $schema:tt,)*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

written_as! {
    Integrity => { "enum": ["on", "immutable", "off", true, false] },
    LockId => { "type": "string", "pattern": "^IL-[0-9]{4,}$" },
    SchemaVersion => { "const": 1 },
    Severity => { "enum": ["block", "warn", "off", true, false] },
    Text => { "type": "string", "pattern": "\\S" },
    Tolerance => { "type": ["string", "number"], "pattern": "%\\s*$", "minimum": 0, "maximum": 1 },
    WrittenDuration => { "type": ["string", "integer"] },
}
