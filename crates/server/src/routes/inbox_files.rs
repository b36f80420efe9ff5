//! A received invoice's content and files. Each is a stranger's, so each is only ever a download.

use axum::{Json, extract::State, response::Response};
use kwit_core::{Id, Sha256};
use kwit_engine::{InvoiceContent, Page, receipt_extension, received_file_stem};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Routes, files::Wording};
use crate::{
    App,
    http::{
        Reply,
        caller::{Caller, Read},
        download::{attachment, strangers_file},
        query::{OfClient, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_received_content))
        .routes(routes!(get_received_document))
        .routes(routes!(get_received_pdf))
        .routes(routes!(get_envelope))
        .routes(routes!(list_attachments))
        .routes(routes!(get_attachment))
}

/// A file that came with an invoice.
#[derive(Serialize, ToSchema)]
struct AttachedFile {
    /// Counted from 1. It never changes.
    number: usize,
    /// As the sender gave it.
    name: String,
    /// By its bytes: a PDF, a picture, or else `application/octet-stream`.
    media_type: String,
    size: usize,
    sha256: Sha256,
}

/// Read a received invoice's content
///
/// Its parties, lines and payment details, in the words of the JSON invoice.
#[utoipa::path(
    get, path = "/inbox/{id}/content", tag = "Inbox", security(("key" = ["read"])),
    params(("id" = Id, Path), OfClient),
    responses(
        (status = 200, description = "What the document says.", body = InvoiceContent),
        (status = 409, description = "`no-content`: Kwit does not read a document of this form."),
    ),
)]
async fn get_received_content(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Json<InvoiceContent>> {
    Ok(Json(app.engine.inbox(&caller.within()?).content(id).await?))
}

/// Get a received document
#[utoipa::path(
    get, path = "/inbox/{id}/document", tag = "Inbox", security(("key" = ["read"])),
    params(("id" = Id, Path), OfClient),
    responses((status = 200, description = "The bytes, as they came.", content(("application/xml"), ("application/pdf"), ("*/*")))),
)]
async fn get_received_document(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Response> {
    let (invoice, bytes) = app.engine.inbox(&caller.within()?).document(id).await?;
    let kind = invoice.particulars.media_type;
    Ok(attachment(&format!("{}.{}", received_file_stem(&invoice), kind.extension()), kind.as_str(), bytes))
}

/// Get a received invoice as a PDF
///
/// It is drawn from the XML, also where that came inside a hybrid PDF.
#[utoipa::path(
    get, path = "/inbox/{id}/pdf", tag = "Inbox", security(("key" = ["read"])),
    params(("id" = Id, Path), Wording, OfClient),
    responses(
        (status = 200, description = "A readable copy.", content(("application/pdf"))),
        (status = 409, description = "`no-readable-copy`: Kwit cannot draw a document of this form."),
    ),
)]
async fn get_received_pdf(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, Wording)>,
    PathId(id): PathId<Id>,
) -> Reply<Response> {
    let (invoice, pdf) = app.engine.inbox(&caller.within()?).pdf(id, caller.query.1.lang).await?;
    Ok(attachment(&format!("{}.pdf", received_file_stem(&invoice)), "application/pdf", pdf))
}

/// Get what it came in
///
/// ANAF's signed ZIP, the whole mail, the Peppol envelope or the access point's own record of the message.
/// An invoice whose `has_envelope` is false has none: 404.
#[utoipa::path(
    get, path = "/inbox/{id}/envelope", tag = "Inbox", security(("key" = ["read"])),
    params(("id" = Id, Path), OfClient),
    responses(
        (status = 200, description = "The bytes, as they came.", content(("application/*"), ("message/rfc822"))),
    ),
)]
async fn get_envelope(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Response> {
    let (invoice, envelope) = app.engine.inbox(&caller.within()?).envelope(id).await?;
    let name = format!("{}_envelope.{}", received_file_stem(&invoice), receipt_extension(&envelope));
    Ok(attachment(&name, &envelope.media_type, envelope.bytes))
}

/// List its attachments
///
/// The files inside its XML or its PDF, and those beside it in a mail. A link is never followed.
#[utoipa::path(
    get, path = "/inbox/{id}/attachments", tag = "Inbox", security(("key" = ["read"])),
    params(("id" = Id, Path), OfClient),
    responses(
        (status = 200, description = "All of them, on one page.", body = Page<AttachedFile>),
    ),
)]
async fn list_attachments(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<Id>,
) -> Reply<Json<Page<AttachedFile>>> {
    let files = app.engine.inbox(&caller.within()?).attachments(id).await?.into_iter().zip(1..);
    let items = files.map(|(it, number)| AttachedFile {
        number,
        media_type: it.media_type().to_owned(),
        size: it.bytes.len(),
        sha256: Sha256::of(&it.bytes),
        name: it.name,
    });
    Ok(Json(Page { items: items.collect(), next: None }))
}

/// Get an attachment
#[utoipa::path(
    get, path = "/inbox/{id}/attachments/{number}", tag = "Inbox", security(("key" = ["read"])),
    params(("id" = Id, Path), ("number" = u32, Path), OfClient),
    responses(
        (status = 200, description = "Its bytes.", content(("*/*"))),
    ),
)]
async fn get_attachment(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId((id, number)): PathId<(Id, usize)>,
) -> Reply<Response> {
    Ok(strangers_file(app.engine.inbox(&caller.within()?).attachment(id, number).await?))
}
