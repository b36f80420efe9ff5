//! What is required, where the derived description says otherwise.

use std::collections::BTreeSet;

use serde_json::Value;

use super::json::{choices, is_nullable, items, members, members_mut, operations_mut, referred_name};

pub fn describe(document: &mut Value) {
    correct_exceptions(&mut document["components"]["schemas"]);
    require_nullable_reply_fields(document);
    for (_, operation) in operations_mut(document) {
        operation.get_mut("requestBody").into_iter().for_each(forbid_null_body);
        members_mut(&mut operation["responses"]).for_each(|(_, reply)| require_headers(reply));
    }
    members_mut(&mut document["components"]["responses"]).for_each(|(_, reply)| require_headers(reply));
}

/// The reply fields whose serde attributes mislead utoipa.
fn correct_exceptions(schemas: &mut Value) {
    // It is left out when there is none, so it is never null.
    schemas["Summary"]["properties"]["clients"]["type"] = "object".into();
    // Its default is only for reading findings that were stored without it.
    if let Some(required) = schemas["Finding"]["required"].as_array_mut() {
        required.push("overridable".into());
    }
}

/// utoipa takes every `Option` for a field that may be left out. That is right for a request, but a
/// reply always has the field, with null for `None`. A field that a reply does leave out is never
/// null, and must be marked `#[schema(nullable = false)]`.
fn require_nullable_reply_fields(document: &mut Value) {
    let mut in_requests = BTreeSet::new();
    for (_, operation) in members(&document["paths"]).flat_map(|(_, item)| members(item)) {
        collect_names(&operation["requestBody"], &document["components"]["schemas"], &mut in_requests);
    }
    for (name, schema) in members_mut(&mut document["components"]["schemas"]) {
        if !in_requests.contains(name) {
            require_nullable_fields(schema);
        }
    }
}

/// Adds the names of the component schemas that `value` refers to, directly or through others.
fn collect_names(value: &Value, schemas: &Value, names: &mut BTreeSet<String>) {
    if let Some(name) = referred_name(value)
        && names.insert(name.to_owned())
    {
        collect_names(&schemas[name], schemas, names);
    }
    for part in items(value).chain(members(value).map(|(_, part)| part)) {
        collect_names(part, schemas, names);
    }
}

fn require_nullable_fields(schema: &mut Value) {
    let is_required = |name: &str| items(&schema["required"]).any(|it| it == name);
    let fields =
        members(&schema["properties"]).filter(|(name, field)| is_required(name) || is_nullable(field));
    let mut required: Vec<_> = fields.map(|(name, _)| name.to_owned()).collect();
    if !required.is_empty() {
        required.sort();
        schema["required"] = required.into();
    }
    for (_, field) in schema.get_mut("properties").into_iter().flat_map(members_mut) {
        require_nullable_fields(field);
    }
    for keyword in ["allOf", "oneOf"] {
        let parts = schema.get_mut(keyword).and_then(Value::as_array_mut);
        parts.into_iter().flatten().for_each(require_nullable_fields);
    }
}

/// utoipa describes an optional body as an object or null. It may be left out, but `null` is refused.
fn forbid_null_body(body: &mut Value) {
    let Some(schema) = body.pointer_mut("/content/application~1json/schema") else { return };
    if is_nullable(schema) {
        let object = choices(schema).find(|it| it["type"] != "null").cloned();
        *schema = object.unwrap_or_default();
    }
}

/// A reply always has the headers that it lists, unless one says otherwise. utoipa has no way to say so.
fn require_headers(reply: &mut Value) {
    for (_, header) in reply.get_mut("headers").into_iter().flat_map(members_mut) {
        header["required"] = (header["required"] != false).into();
    }
}
