//! The error replies that operations have in common, and the body and headers of every error.

use serde_json::{Value, json};

use super::json::{members_mut, operations_mut, reference_to};

/// Which operations can give an error.
#[derive(Clone, Copy)]
enum Origin {
    Key,
    KeyOrBody,
    KeyAndBody,
    Id,
    Body,
}

const COMMON: [(&str, Origin, &str); 11] = [
    ("400", Origin::Key, "A parameter is unknown or wrong, or the body is not JSON."),
    ("401", Origin::Key, "There is no good key."),
    ("403", Origin::Key, "The key lacks the scope, or is bound to another client."),
    ("404", Origin::Id, "There is no such object within the key's reach."),
    ("408", Origin::Body, "The body came too slowly."),
    ("413", Origin::Body, "The body is past its limit."),
    ("415", Origin::Body, "The body has a `Content-Encoding`."),
    ("422", Origin::KeyAndBody, "The body is not valid. Nothing was stored."),
    ("429", Origin::Key, "The client's budget is spent. Wait for `Retry-After`."),
    ("500", Origin::KeyOrBody, "A fault in Kwit."),
    ("503", Origin::Key, "The store is down or the server is busy. Wait for `Retry-After`."),
];

pub fn describe(document: &mut Value) {
    for (status, _, description) in COMMON {
        let reply = &mut document["components"]["responses"][status];
        reply["description"] = description.into();
        complete(status, reply);
    }
    for (path, operation) in operations_mut(document) {
        let (has_key, has_body) =
            (operation.get("security").is_some(), operation.get("requestBody").is_some());
        let replies = &mut operation["responses"];
        for (status, reply) in members_mut(replies).filter(|(status, _)| *status >= "400") {
            complete(status, reply);
        }
        for (status, origin, _) in COMMON {
            let applies = match origin {
                Origin::Key => has_key,
                Origin::KeyOrBody => has_key || has_body,
                Origin::KeyAndBody => has_key && has_body,
                Origin::Id => path.contains('{'),
                Origin::Body => has_body,
            };
            if applies && replies.get(status).is_none() {
                replies[status] = json!({"$ref": format!("#/components/responses/{status}")});
            }
        }
    }
}

fn complete(status: &str, reply: &mut Value) {
    reply["content"] = json!({"application/problem+json": {"schema": reference_to("ProblemDetails")}});
    match status {
        "401" => {
            reply["headers"]["WWW-Authenticate"] =
                json!({"description": "Always `Bearer`.", "schema": {"type": "string"}});
        }
        "429" | "503" => {
            reply["headers"]["Retry-After"] =
                json!({"description": "In seconds.", "schema": {"type": "integer"}});
        }
        _ => {}
    }
}
