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
