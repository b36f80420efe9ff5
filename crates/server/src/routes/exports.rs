//! Files for an auditor or an accountant: one invoice's evidence, and a period's export.

use axum::{
    body::Body,
    extract::State,
    response::{IntoResponse, Response},
};
use futures_util::TryStreamExt;
use kwit_core::InvoiceId;
use kwit_engine::{Coverage, ExportFormat};
use utoipa_axum::routes;

use super::{Routes, invoices::Filters};
use crate::{
    App,
    http::{
        Reply,
        caller::{Caller, Export},
        download::attachment,
        query::{OfClient, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_evidence)).routes(routes!(export))
}

text_parameters!(ExportFormat);

query! {
    struct Shape {
        /// `zip`, the default, has the documents and their receipts; `csv` is a table of the invoices, and `xlsx`
        /// the same table as a workbook.
        #[param(inline)]
        format: Option<ExportFormat>,
    }
}

/// Get the evidence
#[utoipa::path(
    get, path = "/invoices/{id}/evidence", tag = "Reading invoices", security(("key" = ["read"])),
    params(("id" = InvoiceId, Path), OfClient),
    responses((
        status = 200, content(("application/zip")),
        description = "The document, its receipts, every attempt, the history and a list of hashes.",
    )),
)]
async fn get_evidence(
    State(app): State<App>,
    caller: Caller<Export, (OfClient, ())>,
    PathId(id): PathId<InvoiceId>,
) -> Reply<Response> {
    let evidence = app.engine.invoices(&caller.within()?).evidence(id).await?;
    Ok(attachment(&evidence.file_name, "application/zip", evidence.bytes))
}

/// Export invoices
///
/// Takes the list's filters, and is streamed. If it fails midway, the connection is cut before the
/// last chunk, so that a part cannot be taken for the whole.
#[utoipa::path(
    get, path = "/export", tag = "Reading invoices", security(("key" = ["read"])), params(Shape, Filters),
    responses(
        (
            status = 200,
            content(("application/zip"), ("text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")),
            description = "The sent invoices that match. A ZIP that lacks anything says so in `LEFT-OUT.txt`.",
            headers(
                ("Kwit-Empty" = bool, description = "Whether it holds no invoice at all."),
                ("Kwit-Left-Out-Received" = u64, description = "The client's received invoices of the period. `GET /inbox/export` has them."),
                ("Kwit-Left-Out-Documents" = u64, description = "Invoices in a ZIP whose document has not been written."),
                ("Kwit-Left-Out-Receipts" = u64, description = "Invoices in a ZIP that are accepted or may yet be, and have no receipt."),
            ),
        ),
        (status = 422, description = "`unknown-client`: there is no such client."),
    ),
)]
async fn export(State(app): State<App>, caller: Caller<Export, (Shape, Filters)>) -> Reply<Response> {
    let (Shape { format }, filters) = caller.query;
    let export =
        app.engine.invoices(&caller.tenant).export(filters.into(), format.unwrap_or_default()).await?;
    let (file_name, media_type) = (export.file_name.clone(), export.media_type);
    let Coverage { is_empty, left_out, .. } = export.coverage;
    let headers = [
        ("kwit-empty", is_empty.to_string()),
        ("kwit-left-out-received", left_out.received.to_string()),
        ("kwit-left-out-documents", left_out.documents.to_string()),
        ("kwit-left-out-receipts", left_out.receipts.to_string()),
    ];
    let pieces = export.into_stream().inspect_err(|error| tracing::error!(%error, "an export was cut short"));
    Ok((headers, attachment(&file_name, media_type, Body::from_stream(pieces))).into_response())
}
