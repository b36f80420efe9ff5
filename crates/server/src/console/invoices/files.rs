//! Downloads. Each is an attachment that a browser will not run, whatever it holds.

use axum::{
    body::Body,
    extract::Path,
    http::header,
    response::{IntoResponse, Response},
};
use kwit_engine::{Error, ExportFormat, Language, Scope};

use super::{EXPORT, address, parse_id, search};
use crate::{
    console::{Result, left_out, session::PageRequest, ui::Done},
    http,
};

pub(super) async fn download(
    request: PageRequest,
    Path((id, file)): Path<(String, String)>,
) -> Result<Response> {
    let (engine, tenant, id) = (&request.engine, request.tenant(Scope::Read)?, parse_id(&id)?);
    Ok(match file.as_str() {
        "document" => {
            let (invoice, bytes) = engine.invoices(tenant).document(id).await?;
            let extension = kwit_engine::document_extension(&bytes);
            attachment(&format!("{}.{extension}", invoice.number), &format!("application/{extension}"), bytes)
        }
        "pdf" => {
            let language = request.form.parse::<Language>("language")?;
            let (invoice, pdf) = engine.invoices(tenant).pdf(id, language).await?;
            attachment(&format!("{}.pdf", invoice.number), "application/pdf", pdf)
        }
        "receipt" | "session-receipt" => {
            let found = match file.as_str() {
                "receipt" => engine.invoices(tenant).receipt(id).await,
                _ => engine.invoices(tenant).session_receipt(id).await,
            };
            if file == "receipt" && found.as_ref().is_err_and(|error| error.slug() == "receipt-pending") {
                let message = t!("Kwit has not fetched that receipt yet. Try again in a moment.");
                return Ok(Done::new(address(id), message).into_response());
            }
            let (receipt, invoice) = (found?, engine.invoices(tenant).get(id).await?.invoice);
            let extension = kwit_engine::receipt_extension(&receipt);
            attachment(&format!("{}-{file}.{extension}", invoice.number), &receipt.media_type, receipt.bytes)
        }
        "evidence" => {
            let evidence = engine.invoices(tenant).evidence(id).await?;
            attachment(&evidence.file_name, "application/zip", evidence.bytes)
        }
        _ => return Err(Error::NotFound("download").into()),
    })
}

pub(super) async fn export(request: PageRequest) -> Result<Response> {
    let format = request.form.parse("format")?.unwrap_or(ExportFormat::Xlsx);
    let export = request
        .engine
        .invoices(request.tenant(Scope::Read)?)
        .export(search::filter(&request)?, format)
        .await?;
    if let Some(page) = left_out::page(&request, EXPORT, &export.coverage) {
        return Ok(page.into_response());
    }
    let (name, media_type) = (export.file_name.clone(), export.media_type);
    Ok(attachment(&name, media_type, Body::from_stream(export.into_stream())))
}

pub(in crate::console) fn attachment(name: &str, media_type: &str, body: impl Into<Body>) -> Response {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "bin"));
    let policy = [(header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'")];
    (policy, http::download::download(stem, extension, media_type, body)).into_response()
}
