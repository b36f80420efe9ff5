//! Bodies and replies that are files. A handler marks one by giving a media type with no schema.
//!
//! `openapi-python-client` handles bytes only under `application/octet-stream`. It warns of a request
//! body of any other binary type, and reads a reply as the first type in its list that it knows.

use serde_json::{Value, json};

use super::json::{members, members_mut, operations_mut};

pub const BYTES: &str = "application/octet-stream";

pub fn describe(document: &mut Value) {
    for (_, operation) in operations_mut(document) {
        if let Some(body) = operation.get_mut("requestBody").filter(|body| has_file(body)) {
            add_schemas(body);
            // utoipa takes a body with no schema for an optional one.
            body["required"] = true.into();
        }
        for (_, reply) in members_mut(&mut operation["responses"]) {
            if has_file(reply) {
                describe_download(reply);
            }
        }
    }
}

fn has_file(message: &Value) -> bool {
    members(&message["content"]).any(|(_, media)| media.get("schema").is_none())
}

fn describe_download(reply: &mut Value) {
    // A list that is JSON unless a file is asked for.
    let is_optional = reply.pointer("/content/application~1json/schema").is_some();
    // Any file is a stream of bytes, so this is true of the body, although `Content-Type` always has
    // the more exact type. A reply that can only be text needs no such help.
    if members(&reply["content"]).any(|(media_type, _)| !is_text(media_type)) {
        reply["content"][BYTES] = json!({});
    }
    add_schemas(reply);
    reply["headers"]["Content-Disposition"] =
        json!({"description": "`attachment`, with a name for the file.", "schema": {"type": "string"}});
    if is_optional {
        reply["headers"]["Content-Disposition"]["required"] = false.into();
    }
}

fn add_schemas(message: &mut Value) {
    for (media_type, media) in members_mut(&mut message["content"]) {
        if media.get("schema").is_none() {
            media["schema"] = if is_text(media_type) {
                json!({"type": "string"})
            } else {
                json!({"type": "string", "format": "binary"})
            };
        }
    }
}

fn is_text(media_type: &str) -> bool {
    media_type.starts_with("text/")
}
