//! An invoice's files: its document, its receipts and a readable copy.

use axum::{Json, extract::State, response::Response};
use kwit_core::{InvoiceId, connector::Receipt};
use kwit_engine::{InvoiceContent, Language};
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        caller::{Caller, Read},
        download::download,
        query::{OfClient, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_document))
        .routes(routes!(get_content))
        .routes(routes!(get_receipt))
        .routes(routes!(get_session_receipt))
        .routes(routes!(get_pdf))
}

text_parameters!(Language);

query! {
    pub struct Wording {
        /// The language of the labels. The default is the buyer's for FA(3), and English for UBL and CII.
        lang: Option<Language>,
    }
}

/// Get the document
#[utoipa::path(
    get, path = "/invoices/{id}/document", tag = "Reading invoices", security(("key" = ["read"])),
    params(("id" = InvoiceId, Path), OfClient),
    responses(
        (status = 200, description = "The bytes that are sent.", content(("application/xml"), ("application/pdf"))),
        (
            status = 409, description = "`document-pending`: a correction waits for its original's number.",
            headers(("Retry-After" = u32, description = "In seconds.")),
        ),
    ),
)]
async fn get_document(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
) -> Reply<Response> {
    let (invoice, bytes) = app.engine.invoices(&caller.within()?).document(id).await?;
    let extension = kwit_engine::document_extension(&bytes);
    Ok(download(&invoice.number, extension, &format!("application/{extension}"), bytes))
}

/// Read the content
///
/// Its parties, lines and payment details, in the words of the JSON invoice.
#[utoipa::path(
    get, path = "/invoices/{id}/content", tag = "Reading invoices", security(("key" = ["read"])),
    params(("id" = InvoiceId, Path), OfClient),
    responses(
        (status = 200, description = "What the document says.", body = InvoiceContent),
        (
            status = 409, description = "`document-pending`: a correction waits for its original's number.",
            headers(("Retry-After" = u32, description = "In seconds.")),
        ),
    ),
)]
async fn get_content(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
) -> Reply<Json<InvoiceContent>> {
    Ok(Json(app.engine.invoices(&caller.within()?).content(id).await?))
}

/// Get the receipt
///
/// The network's proof for this invoice, such as KSeF's UPO. Asking for one that has not been
/// fetched yet puts it first in line. An invoice that the network did not accept has none: 404.
#[utoipa::path(
    get, path = "/invoices/{id}/receipt", tag = "Reading invoices", security(("key" = ["read"])),
    params(("id" = InvoiceId, Path), OfClient),
    responses(
        // `application/*` stands for JSON too. Listed by name, it would make a generated client parse
        // every receipt as JSON.
        (
            status = 200, content(("application/*"), ("text/plain")),
            description = "The bytes that the network sent: XML, a ZIP, JSON or text, as `Content-Type` says.",
        ),
        (
            status = 409, description = "`receipt-pending`: it has not been fetched yet.",
            headers(("Retry-After" = u32, description = "In seconds.")),
        ),
    ),
)]
async fn get_receipt(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
) -> Reply<Response> {
    Ok(receipt(&format!("receipt-{id}"), app.engine.invoices(&caller.within()?).receipt(id).await?))
}

/// Get the session's receipt
///
/// KSeF's proof for the whole session that holds the invoice. It comes once the session is closed.
#[utoipa::path(
    get, path = "/invoices/{id}/session-receipt", tag = "Reading invoices", security(("key" = ["read"])),
    params(("id" = InvoiceId, Path), OfClient),
    responses(
        (status = 200, description = "The bytes that the network sent.", content(("application/xml"))),
        (
            status = 409, description = "`receipt-pending`: it has not been fetched yet.",
            headers(("Retry-After" = u32, description = "In seconds.")),
        ),
    ),
)]
async fn get_session_receipt(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
) -> Reply<Response> {
    Ok(receipt(
        &format!("session-receipt-{id}"),
        app.engine.invoices(&caller.within()?).session_receipt(id).await?,
    ))
}

/// Get a PDF
///
/// A readable copy. A KSeF invoice has QR codes once it is accepted, or at once if it was issued offline.
/// A Factur-X PDF is returned as it is.
#[utoipa::path(
    get, path = "/invoices/{id}/pdf", tag = "Reading invoices", security(("key" = ["read"])),
    params(("id" = InvoiceId, Path), Wording, OfClient),
    responses(
        (status = 200, description = "The copy.", content(("application/pdf"))),
        (
            status = 409, description = "`document-pending`: a correction waits for its original's number.",
            headers(("Retry-After" = u32, description = "In seconds.")),
        ),
    ),
)]
async fn get_pdf(
    State(app): State<App>,
    caller: Caller<Read, (OfClient, Wording)>,
    PathId(id): PathId<InvoiceId>,
) -> Reply<Response> {
    let language = caller.query.1.lang;
    let (invoice, pdf) = app.engine.invoices(&caller.within()?).pdf(id, language).await?;
    Ok(download(&invoice.number, "pdf", "application/pdf", pdf))
}

fn receipt(stem: &str, receipt: Receipt) -> Response {
    download(stem, kwit_engine::receipt_extension(&receipt), &receipt.media_type, receipt.bytes)
}
