//! Links between schemas that the derived description lacks. Without them, a generated client has
//! several types for one object.

use serde_json::{Value, json};

use super::json::{members_mut, reference_to};

pub fn link(document: &mut Value) {
    let schemas = &mut document["components"]["schemas"];
    // utoipa copies the item's schema into each `Page<T>`.
    for (name, schema) in members_mut(schemas) {
        if let Some(item) = name.strip_prefix("Page_") {
            schema["properties"]["items"]["items"] = reference_to(item);
        }
    }
    // The store keeps these as plain JSON, since it does not know the invoice model.
    let defaults = &mut schemas["Client"]["properties"]["seller_defaults"];
    *defaults = json!({
        "description": defaults["description"],
        "oneOf": [reference_to("SellerDefaults"), {"type": "null"}],
    });
}
