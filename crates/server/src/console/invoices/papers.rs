//! Downloads. Each is an attachment that a browser will not run, whatever it holds.

use axum::{
    body::Body,
    extract::Path,
    http::header,
    response::{IntoResponse, Response},
};
use kwit_engine::{Error, ExportFormat, Language, Scope};

use super::{address, parse_id, search};
use crate::{
    console::{Result, session::Visit, ui::Done},
    http,
};

pub(super) async fn download(visit: Visit, Path((id, paper)): Path<(String, String)>) -> Result<Response> {
    let (engine, reach, id) = (&visit.engine, visit.reach(Scope::Read)?, parse_id(&id)?);
    Ok(match paper.as_str() {
        "document" => {
            let (invoice, bytes) = engine.invoices(reach).document(id).await?;
            let extension = kwit_engine::document_extension(&bytes);
            attachment(&format!("{}.{extension}", invoice.number), &format!("application/{extension}"), bytes)
        }
        "pdf" => {
            let language = visit.form.parse::<Language>("language")?;
            let (invoice, pdf) = engine.invoices(reach).pdf(id, language).await?;
            attachment(&format!("{}.pdf", invoice.number), "application/pdf", pdf)
        }
        "receipt" | "session-receipt" => {
            let found = match paper.as_str() {
                "receipt" => engine.invoices(reach).receipt(id).await,
                _ => engine.invoices(reach).session_receipt(id).await,
            };
            if found.as_ref().is_err_and(|error| error.slug() == "receipt-pending") {
                let message = "Kwit has not fetched that receipt yet. Try again in a moment.";
                return Ok(Done::new(address(id), message).into_response());
            }
            let (receipt, invoice) = (found?, engine.invoices(reach).get(id).await?.invoice);
            let extension = kwit_engine::receipt_extension(&receipt);
            attachment(&format!("{}-{paper}.{extension}", invoice.number), &receipt.media_type, receipt.bytes)
        }
        "evidence" => {
            let evidence = engine.invoices(reach).evidence(id).await?;
            attachment(&evidence.file_name, "application/zip", evidence.bytes)
        }
        _ => return Err(Error::NotFound("download").into()),
    })
}

pub(super) async fn export(visit: Visit) -> Result<Response> {
    let format = visit.form.parse("format")?.unwrap_or(ExportFormat::Csv);
    let export = visit
        .engine
        .invoices(visit.reach(Scope::Read)?)
        .export(search::filter(&visit).await?, format)
        .await?;
    let (name, media_type) = (export.file_name.clone(), export.media_type);
    Ok(attachment(&name, media_type, Body::from_stream(export.into_stream())))
}

pub(in crate::console) fn attachment(name: &str, media_type: &str, body: impl Into<Body>) -> Response {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "bin"));
    let policy = [(header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'")];
    (policy, http::download::download(stem, extension, media_type, body)).into_response()
}
