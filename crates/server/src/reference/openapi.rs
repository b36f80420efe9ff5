//! The OpenAPI document: what the routes say of themselves, and what they all have in common.

use kwit_engine::Engine;
use serde_json::{Value, json};
use utoipa::{OpenApi as _, openapi::OpenApi};

use super::{credentials, errors, events, examples, files, required, schemas};
use crate::http::ProblemDetails;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Kwit",
        description = "Kwit gets invoices through the tax networks and comes back with the receipt.\n\n\
            Send an API key as `Authorization: Bearer KEY`. A key is bound to one client, and another \
            client's object is then a 404. A key bound to none is the operator's, and reaches them all.\n\n\
            A request's `Content-Type` is ignored. A file is listed as `application/octet-stream`, which \
            generated clients treat as bytes; in a reply, `Content-Type` has its exact type.\n\n\
            Errors are RFC 9457 problem details, whose `type` ends in a stable slug. Lists have `items` and \
            `next`, which is the `cursor` of the following page. An unknown parameter or field is an error. \
            Every list of values is open: expect new ones.",
    ),
    tags(
        (name = "Taking invoices", description = "A 202 means that the invoice is on disk. The same content twice is one invoice."),
        (name = "Reading invoices", description = "How far each has got, and its files."),
        (name = "Copies", description = "The invoice for its buyer, by mail or on a second channel. None goes before its invoice may be shown, and none twice unasked."),
        (name = "Books", description = "Registers of sales and purchases, and whether a month is complete."),
        (name = "Inbox", description = "Received invoices of every channel. They are read from Kwit's store, never from the network."),
        (name = "Answers and payments", description = "What a buyer says about a received invoice, and what a seller has been paid. None is ever repeated blindly."),
        (name = "Purchases", description = "What is still to be paid to suppliers, with ready transfer titles."),
        (name = "Decisions", description = "What a person can do about an invoice. Each is recorded with its key and note."),
        (name = "Operations", description = "What needs a person, what holds sending back, and how much time is left."),
        (name = "Clients", description = "The tenants that own invoices, credentials and webhooks."),
        (name = "Credentials", description = "How Kwit logs in to a network. A stored secret is never shown again."),
        (name = "Webhooks", description = "Events, signed as the Standard Webhooks specification has it."),
        (name = "Stripe", description = "Each finalised Stripe invoice and credit note, filed in KSeF with no code."),
        (name = "Keys", description = "No scope implies another."),
        (name = "Probes", description = "For load balancers and supervisors. They need no key."),
    ),
    components(schemas(ProblemDetails, kwit_core::connector::InboxRole, kwit_engine::AlertKind, kwit_engine::InvoiceWithStatus, kwit_engine::Language, kwit_engine::OutputFormat, kwit_engine::Route)),
)]
struct Frame;

pub fn complete(routes: OpenApi, engine: &Engine) -> Value {
    let mut document = json!(Frame::openapi().merge_from(routes));
    document["components"]["securitySchemes"] = json!({"key": {"type": "http", "scheme": "bearer"}});
    credentials::describe(&mut document, engine);
    schemas::link(&mut document);
    events::describe(&mut document);
    files::describe(&mut document);
    errors::describe(&mut document);
    examples::add(&mut document);
    // Last, since it also applies to the schemas and headers that the other steps add.
    required::describe(&mut document);
    // The same text whether or not another crate has serde_json keep the order of keys.
    document.sort_all_objects();
    document
}
