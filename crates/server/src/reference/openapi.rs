//! The OpenAPI document: what the routes say of themselves, and what they all have in common.

use serde_json::{Value, json};
use utoipa::{OpenApi as _, openapi::OpenApi};

use crate::http::ProblemDetails;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Kwit",
        description = "Kwit gets invoices through the tax networks and comes back with the receipt.\n\n\
            Send an API key as `Authorization: Bearer KEY`. A key is bound to one client, and another \
            client's object is then a 404. A key bound to none is the operator's, and reaches them all.\n\n\
            Errors are RFC 9457 problem details, whose `type` ends in a stable slug. Lists have `items` and \
            `next`, which is the `cursor` of the following page. An unknown parameter or field is an error. \
            Every list of values is open: expect new ones.",
    ),
    tags(
        (name = "Taking invoices", description = "A 202 means that the invoice is on disk. The same content twice is one invoice."),
        (name = "Reading invoices", description = "How far each has got, and its files."),
        (name = "Inbox", description = "Invoices fetched from KSeF. They are read from Kwit's store, never from the network."),
        (name = "Decisions", description = "What a person can do about an invoice. Each is recorded with its key and note."),
        (name = "Operations", description = "What needs a person, what holds sending back, and how much time is left."),
        (name = "Clients", description = "The tenants that own invoices, credentials and webhooks."),
        (name = "Credentials", description = "How Kwit logs in to a network. A stored secret is never shown again."),
        (name = "Webhooks", description = "Events, signed as the Standard Webhooks specification has it."),
        (name = "Stripe", description = "Each finalised Stripe invoice and credit note, filed in KSeF with no code."),
        (name = "Keys", description = "No scope implies another."),
        (name = "Probes", description = "For load balancers and supervisors. They need no key."),
    ),
    components(schemas(ProblemDetails, kwit_core::connector::InboxRole, kwit_engine::AlertKind, kwit_engine::Language, kwit_engine::Route)),
)]
struct Frame;

/// Which operations a refusal can come from.
#[derive(Clone, Copy)]
enum Origin {
    AnyWithKey,
    WithId,
    WithBody,
}

const COMMON_REFUSALS: [(&str, Origin, &str); 11] = [
    ("400", Origin::AnyWithKey, "A parameter is unknown or wrong, or the body is not JSON."),
    ("401", Origin::AnyWithKey, "There is no good key."),
    ("403", Origin::AnyWithKey, "The key lacks the scope, or is bound to another client."),
    ("404", Origin::WithId, "There is no such object within the key's reach."),
    ("408", Origin::WithBody, "The body came too slowly."),
    ("413", Origin::WithBody, "The body is past its limit."),
    ("415", Origin::WithBody, "The body has a `Content-Encoding`."),
    ("422", Origin::WithBody, "The body is not valid. Nothing was stored."),
    ("429", Origin::AnyWithKey, "The client's budget is spent. Wait for `Retry-After`."),
    ("500", Origin::AnyWithKey, "A fault in Kwit."),
    ("503", Origin::AnyWithKey, "The store is down or the server is busy. Wait for `Retry-After`."),
];

pub fn complete(routes: OpenApi) -> Value {
    let mut document = json!(Frame::openapi().merge_from(routes));
    document["components"]["securitySchemes"] = json!({"key": {"type": "http", "scheme": "bearer"}});
    for (status, _, description) in COMMON_REFUSALS {
        document["components"]["responses"][status] = refusal(status, description.into());
    }
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for (_, operation) in item.as_object_mut().into_iter().flatten() {
            add_refusals(operation, path);
            if let Some(bytes) = operation.pointer_mut("/requestBody/content/application~1octet-stream") {
                *bytes = json!({"schema": {"type": "string", "format": "binary"}});
            }
        }
    }
    // The same text whether or not another crate has serde_json keep the order of keys.
    document.sort_all_objects();
    document
}

fn add_refusals(operation: &mut Value, path: &str) {
    let (has_key, has_body) = (operation.get("security").is_some(), operation.get("requestBody").is_some());
    let Some(responses) = operation["responses"].as_object_mut() else { return };
    for (status, response) in responses.iter_mut().filter(|(status, _)| status.as_str() >= "400") {
        *response = refusal(status, response["description"].take());
    }
    for (status, origin, _) in COMMON_REFUSALS {
        let applies = match origin {
            Origin::AnyWithKey => has_key,
            Origin::WithId => path.contains('{'),
            Origin::WithBody => has_body,
        };
        if applies {
            responses.entry(status).or_insert(json!({"$ref": format!("#/components/responses/{status}")}));
        }
    }
}

fn refusal(status: &str, description: Value) -> Value {
    let schema = json!({"$ref": "#/components/schemas/ProblemDetails"});
    let mut response =
        json!({"description": description, "content": {"application/problem+json": {"schema": schema}}});
    if matches!(status, "429" | "503") {
        let seconds = json!({"description": "In seconds.", "required": true, "schema": {"type": "integer"}});
        response["headers"] = json!({"Retry-After": seconds});
    }
    response
}
