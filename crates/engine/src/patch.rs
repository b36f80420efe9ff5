//! Changes in which a field that is left out stays as it is, and `null` clears it.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Reads a field so that `None` means left out. Use it together with `#[serde(default)]`.
pub fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Ok(Some(Option::deserialize(deserializer)?.unwrap_or_default()))
}

/// JSON Merge Patch (RFC 7396): objects are merged field by field, and all else is replaced.
pub(crate) fn merged(stored: Value, patch: Value) -> Value {
    let Value::Object(patch) = patch else { return patch };
    let mut fields = if let Value::Object(fields) = stored { fields } else { Default::default() };
    for (name, value) in patch {
        let earlier = fields.remove(&name).unwrap_or_default();
        if !value.is_null() {
            fields.insert(name, merged(earlier, value));
        }
    }
    fields.into()
}

/// A list that stands for a set, in the form in which it is stored and compared.
pub(crate) fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items.dedup();
    items
}

/// Serde's message without the value that it quotes, which may be a secret in the wrong place.
pub fn without_value(message: &str) -> String {
    let quotes =
        ["invalid type", "invalid value", "unknown variant"].iter().any(|it| message.starts_with(it));
    match message.rsplit_once(", expected ") {
        Some((_, expected)) if quotes && expected.starts_with("struct ") => "expected an object".to_owned(),
        Some((_, expected)) if quotes => format!("expected {expected}"),
        _ if message.starts_with("UUID") => "expected a UUID".to_owned(),
        _ if message.starts_with("failed to parse") => {
            "expected a date or an instant, as in RFC 3339".to_owned()
        }
        _ => message.to_owned(),
    }
}
