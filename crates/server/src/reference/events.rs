//! A schema for each type of event, and the `webhooks` section.
//!
//! The store keeps an event's `data` as JSON text, so the derived `Event` cannot say what is in it.
//! Each type's schema is a copy of the derived one with its own `type` and `data`, and `Event`
//! becomes their union.

use std::borrow::Cow;

use kwit_core::{Invoice, InvoiceCopy, InvoiceResponse};
use kwit_engine::{Alert, EventKind, InvoiceWithStatus, ReceivedInvoice};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::json::reference_to;

pub fn describe(document: &mut Value) {
    let schemas = &mut document["components"]["schemas"];
    let derived = schemas["Event"].take();
    let (mut choices, mut mapping) = (Vec::new(), Map::new());
    for &kind in EventKind::ALL {
        let (name, (data, description)) = (schema_name(kind), data_and_description(kind));
        let mut schema = derived.clone();
        schema["description"] = description.into();
        schema["properties"]["type"] = json!({"type": "string", "const": kind});
        schema["properties"]["data"] = reference_to(&data);
        schemas[&name] = schema;
        mapping.insert(kind.to_string(), reference_to(&name)["$ref"].take());
        choices.push(reference_to(&name));
    }
    schemas["Event"] = json!({
        "description": derived["description"],
        "oneOf": choices,
        "discriminator": {"propertyName": "type", "mapping": mapping},
    });
    document["webhooks"] = json!({"event": {"post": webhook()}});
}

/// The name of the schema of the event's `data`, and what the event means.
fn data_and_description(kind: EventKind) -> (Cow<'static, str>, &'static str) {
    match kind {
        EventKind::InvoiceAccepted => (Invoice::name(), "An invoice was accepted."),
        EventKind::InvoiceRejected => (Invoice::name(), "An invoice was rejected."),
        EventKind::InvoiceBlocked => {
            (Invoice::name(), "An invoice cannot be sent until its `problem` is solved.")
        }
        EventKind::InvoiceDeadLetter => (Invoice::name(), "Kwit has stopped trying to deliver an invoice."),
        EventKind::InvoiceCancelled => (Invoice::name(), "An invoice was cancelled."),
        EventKind::InvoiceResolved => (Invoice::name(), "An invoice was dealt with outside Kwit."),
        EventKind::InvoiceReopened => (
            Invoice::name(),
            "A person's word was taken back, so an invoice is no longer accepted or resolved.",
        ),
        EventKind::InvoiceReceiptReady => (Invoice::name(), "An invoice's own receipt has been archived."),
        EventKind::InboxReceived => (ReceivedInvoice::name(), "An invoice is new in the inbox."),
        EventKind::InvoiceStatus => {
            (InvoiceWithStatus::name(), "A network or a buyer gave an invoice a status after its verdict.")
        }
        EventKind::ResponseUpdated => {
            (InvoiceResponse::name(), "An answer or a payment was recorded, got through, or stopped.")
        }
        EventKind::CopyUpdated => (InvoiceCopy::name(), "A copy for a buyer was sent, or has stopped."),
        EventKind::AlertRaised => (Alert::name(), "An alert was raised."),
    }
}

/// `invoice.dead_letter` gives `InvoiceDeadLetterEvent`.
fn schema_name(kind: EventKind) -> String {
    let mut name = String::new();
    for word in kind.as_str().split(['.', '_']) {
        name += &word[..1].to_uppercase();
        name += &word[1..];
    }
    name + "Event"
}

fn webhook() -> Value {
    let header = |name: &str, description: &str| {
        let schema = json!({"type": "string"});
        json!({"name": name, "in": "header", "required": true, "description": description, "schema": schema})
    };
    json!({
        "operationId": "receive_event",
        "tags": ["Webhooks"],
        "summary": "Receive an event",
        "description": "What Kwit posts to a webhook's `url`. `data` is the object as it was at `timestamp`. \
            An event can arrive twice, and events can arrive out of order.",
        "parameters": [
            header("webhook-id", "The event's `id`, the same on every try and replay."),
            header("webhook-timestamp", "The time of this try, in Unix seconds."),
            header(
                "webhook-signature",
                "`v1,` and the Base64 of HMAC-SHA256 over `id.timestamp.body`. For a day after the secret \
                    is rotated there are two, separated by a space.",
            ),
        ],
        "requestBody": {"required": true, "content": {"application/json": {"schema": reference_to("Event")}}},
        "responses": {
            "2XX": {"description": "The event is delivered."},
            "410": {"description": "Kwit disables the webhook, and raises an alert."},
            "default": {"description": "Kwit tries again later."},
        },
    })
}
