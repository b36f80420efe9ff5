//! Taking many invoices in one request.

use std::io;

use axum::{
    body::Body,
    extract::{Request, State},
    http::header,
    response::{IntoResponse, Response},
};
use kwit_core::{Id, Invoice};
use kwit_engine::{Archive, ArchiveLimits, Error, Intake, IntakeOptions, Reach, Taken, Upload};
use serde::Serialize;
use tokio::{
    fs::File,
    io::{AsyncSeekExt, AsyncWriteExt},
};
use tokio_util::io::ReaderStream;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Routes, intake::Options};
use crate::{
    App,
    http::{
        ProblemDetails, Refusal, Reply,
        body::{Incoming, temporary_file},
        caller::{Caller, Submit},
    },
};

const REPLY_BUFFER: usize = 64 * 1024;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(submit_bulk))
}

query! {
    struct DryRun {
        /// Gives the results that a real upload would, and stores nothing. The ids in them name nothing.
        dry_run: Option<bool>,
    }
}

/// What became of an upload.
#[derive(Serialize, ToSchema)]
struct UploadResult {
    /// Finds the upload's new invoices in `GET /invoices`.
    upload_id: Id,
    dry_run: bool,
    /// One for each entry, in order.
    items: Vec<UploadItem>,
}

/// What became of one entry. Its name is its path in the ZIP, or such as `line 3`.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum UploadItem {
    Taken {
        name: String,
        invoice: Box<Invoice>,
        /// The same content was taken before, and this is that invoice.
        repeated: bool,
    },
    Refused {
        name: String,
        problem: Box<ProblemDetails>,
    },
}

/// Take many invoices
///
/// The body is a ZIP of XML and JSON invoices, or JSON Lines. Each entry gets its own result, and a
/// bad one holds up no other. An archive that is refused as a whole stores nothing. After a 503 or
/// a lost reply, send the same upload again: what was stored comes back as `repeated`.
#[utoipa::path(
    post, path = "/invoices/bulk", tag = "Taking invoices", security(("key" = ["submit"])),
    params(DryRun, Options), request_body(content(("application/octet-stream"))),
    responses((status = 200, description = "A result for each entry.", body = UploadResult)),
)]
async fn submit_bulk(
    State(app): State<App>,
    caller: Caller<Submit, (DryRun, Options)>,
    request: Request,
) -> Reply<Response> {
    let (dry_run, options) = (caller.query.0.dry_run.unwrap_or(false), IntakeOptions::from(caller.query.1));
    let incoming = Incoming::upload(request)?;
    check_owner(&app, &caller.reach, &options).await?;
    let file = incoming.spool().await?;

    let _turn = app.uploads.acquire().await;
    let opened = tokio::task::spawn_blocking(|| Archive::open(file, ArchiveLimits::UPLOAD, options)).await;
    let archive = opened.map_err(|_| Error::Internal("reading an archive was cut short"))??;
    let upload = app.engine.begin_upload(&caller.reach, dry_run);
    let reply = take(&upload, archive, dry_run).await;
    upload.finish().await?;

    let (file, length) = reply?;
    let headers =
        [(header::CONTENT_TYPE, "application/json".to_owned()), (header::CONTENT_LENGTH, length.to_string())];
    Ok((headers, Body::from_stream(ReaderStream::with_capacity(file, REPLY_BUFFER))).into_response())
}

/// What would be every entry's problem is the upload's.
async fn check_owner(app: &App, reach: &Reach, options: &IntakeOptions) -> Reply<()> {
    if options.route.is_some() {
        reach.require_operator()?;
    }
    let Some(name) = reach.narrow(options.client.clone())? else { return Ok(()) };
    match app.engine.client(reach, name.clone()).await {
        Err(Error::NotFound(_)) => Err(Error::UnknownClient(name).into()),
        found => Ok(found.map(drop)?),
    }
}

/// Writes the reply to a file as the results come, since their findings may add up to more than
/// the upload itself, and the status is not known before the end.
async fn take(upload: &Upload, archive: Archive, dry_run: bool) -> Reply<(File, u64)> {
    let unwritable = |error: serde_json::Error| Refusal::no_room(io::Error::from(error));
    let mut file = temporary_file()?;
    let empty = UploadResult { upload_id: upload.id(), dry_run, items: Vec::new() };
    let mut text = serde_json::to_vec(&empty).map_err(unwritable)?;
    let closing = text.split_off(text.len() - "]}".len());

    let (mut results, mut separator) = (upload.take(archive), "");
    while let Some(chunk) = results.next().await? {
        for (name, result) in chunk {
            text.extend_from_slice(std::mem::replace(&mut separator, ",").as_bytes());
            serde_json::to_writer(&mut text, &item(name, result)).map_err(unwritable)?;
        }
        file.write_all(&std::mem::take(&mut text)).await.map_err(Refusal::no_room)?;
    }
    let written = async {
        file.write_all(&[text, closing].concat()).await?;
        file.flush().await?;
        let length = file.stream_position().await?;
        file.rewind().await.map(|_| length)
    };
    let length = written.await.map_err(Refusal::no_room)?;
    Ok((file, length))
}

fn item(name: String, result: Intake) -> UploadItem {
    match result {
        Ok(Taken { invoice, repeated }) => UploadItem::Taken { name, invoice: Box::new(invoice), repeated },
        Err(error) => UploadItem::Refused { name, problem: Refusal::from(error).into_details() },
    }
}
