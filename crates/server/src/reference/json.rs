//! Helpers for walking an OpenAPI document as plain JSON.

use serde_json::{Value, json};

const SCHEMAS: &str = "#/components/schemas/";

/// A `$ref` to the component schema of that name.
pub fn reference_to(name: &str) -> Value {
    json!({"$ref": format!("{SCHEMAS}{name}")})
}

/// The name of the component schema that `schema` refers to.
pub fn referred_name(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(SCHEMAS)
}

/// Every operation, with its path.
pub fn operations_mut(document: &mut Value) -> impl Iterator<Item = (&str, &mut Value)> {
    members_mut(&mut document["paths"])
        .flat_map(|(path, item)| members_mut(item).map(move |(_, operation)| (path, operation)))
}

/// The alternatives of a `oneOf` or an `anyOf`.
pub fn choices(schema: &Value) -> impl Iterator<Item = &Value> {
    items(&schema["oneOf"]).chain(items(&schema["anyOf"]))
}

pub fn is_nullable(schema: &Value) -> bool {
    items(&schema["type"]).any(|it| it == "null") || choices(schema).any(|it| it["type"] == "null")
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

pub fn members_mut(value: &mut Value) -> impl Iterator<Item = (&str, &mut Value)> {
    value.as_object_mut().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}
