//! Checks a reply or a JSON value against the OpenAPI document.
//!
//! It is stricter than JSON Schema in one way: a field that is not described is an error. Formats
//! and patterns are left to schemathesis.

use serde_json::Value;

use crate::rig::{Answer, resolve};

/// The headers that mean something to a caller, and so must be described wherever they are sent.
const HEADERS: [&str; 4] = ["Content-Disposition", "Location", "Retry-After", "WWW-Authenticate"];

pub fn assert_reply_is_described(operation: &Value, answer: &Answer) {
    let (id, reply) =
        (&operation["operationId"], resolve(&operation["responses"][answer.status.to_string()]));
    assert!(reply.is_object(), "{id} does not describe {answer:?}");
    for name in HEADERS {
        let is_required = reply["headers"][name]["required"] == true;
        let is_with_files = reply["headers"][name]["required"] == false;
        let is_required = is_required || is_with_files && answer.header("content-type") != "application/json";
        assert_eq!(answer.headers.contains_key(name), is_required, "{name} of {id}: {answer:?}");
    }
    if answer.bytes.is_empty() {
        return;
    }
    let media_type = answer.header("content-type").split(';').next().unwrap();
    let range = format!("{}/*", media_type.split('/').next().unwrap());
    match reply["content"].get(media_type) {
        Some(media) if media_type.ends_with("json") => assert_matches(&answer.json(), &media["schema"]),
        Some(_) => {}
        None => assert!(reply["content"].get(range).is_some(), "{id} does not describe {answer:?}"),
    }
}

#[track_caller]
pub fn assert_matches(value: &Value, schema: &Value) {
    if let Err(why) = check(value, schema) {
        panic!("{why}, in {value}");
    }
}

pub fn check(value: &Value, schema: &Value) -> Result<(), String> {
    let parts = parts(schema);
    for part in &parts {
        check_part(value, part)?;
    }
    if parts.iter().all(|part| part.get("properties").is_none()) {
        return Ok(());
    }
    let is_described = |name: &&String| parts.iter().any(|part| part["properties"].get(name).is_some());
    let unknown = value.as_object().and_then(|fields| fields.keys().find(|name| !is_described(name)));
    unknown.map_or(Ok(()), |name| Err(format!("`{name}` is not described")))
}

/// The schema, and all that it includes with `allOf`.
fn parts(schema: &Value) -> Vec<&Value> {
    let schema = resolve(schema);
    [schema].into_iter().chain(items(&schema["allOf"]).flat_map(parts)).collect()
}

fn check_part(value: &Value, schema: &Value) -> Result<(), String> {
    let mut types =
        schema["type"].as_str().into_iter().chain(items(&schema["type"]).filter_map(Value::as_str));
    if schema.get("type").is_some() && !types.any(|name| has_type(value, name)) {
        return Err(format!("{value} is not of type {}", schema["type"]));
    }
    if schema["enum"].as_array().is_some_and(|words| !words.contains(value))
        || schema.get("const").is_some_and(|word| word != value)
    {
        return Err(format!("{value} is not a listed value"));
    }
    if let Some(choices) = schema["oneOf"].as_array() {
        let faults: Vec<_> = choices.iter().filter_map(|choice| check(value, choice).err()).collect();
        if faults.len() + 1 != choices.len() {
            return Err(format!("it does not match exactly one choice: {faults:?}"));
        }
    }
    items(value).try_for_each(|item| check(item, &schema["items"]))?;
    let Some(fields) = value.as_object() else { return Ok(()) };
    for (name, field) in fields {
        let described = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
        check(field, described).map_err(|why| format!("{name}: {why}"))?;
    }
    let missing = items(&schema["required"]).find(|name| value.get(name.as_str().unwrap()).is_none());
    missing.map_or(Ok(()), |name| Err(format!("{name} is missing")))
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || name == "integer" && !number.is_f64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
