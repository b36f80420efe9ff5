//! Taking many invoices in one request.

use std::{
    collections::BTreeMap,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use axum::{
    body::Body,
    extract::{Request, State},
    http::header,
    response::{IntoResponse, Response},
};
use kwit_core::{Id, Invoice};
use kwit_engine::{
    Archive, ArchiveLimits, EntryResult, Error, Intake, IntakeOptions, Taken, TenantScope, Upload,
};
use serde::Serialize;
use tokio::{fs::File, io::AsyncWriteExt};
use tokio_util::io::ReaderStream;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Routes, intake::Options};
use crate::{
    App,
    http::{
        ApiError, ProblemDetails, Reply,
        body::{Incoming, Spooled, temporary_file},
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
    params(DryRun, Options),
    request_body(description = "A ZIP or JSON Lines.", content(("application/octet-stream"))),
    responses(
        (status = 200, description = "A result for each entry, taken or refused.", body = UploadResult),
        (status = 422, description = "`invalid-archive` or `unknown-client`. Nothing was stored."),
    ),
)]
async fn submit_bulk(
    State(app): State<App>,
    caller: Caller<Submit, (DryRun, Options)>,
    request: Request,
) -> Reply<Response> {
    let (dry_run, options) = (caller.query.0.dry_run.unwrap_or(false), IntakeOptions::from(caller.query.1));
    let incoming = Incoming::upload(request, &app)?;
    check_owner(&app, &caller.tenant, &options).await?;
    let Spooled { file, length, disk: _disk } = incoming.spool().await?;

    let _turn = app.shares.upload_seat(caller.tenant.acting_for(options.client.as_ref()), length).await;
    let opened = tokio::task::spawn_blocking(|| Archive::open(file, ArchiveLimits::UPLOAD, options)).await;
    let archive = opened.map_err(|_| Error::Internal("reading an archive was cut short"))??;
    let upload = app.engine.intake(&caller.tenant).begin_upload(dry_run);
    let reply = take(&upload, archive, dry_run).await;
    upload.finish().await?;

    let (file, length) = reply?;
    let headers =
        [(header::CONTENT_TYPE, "application/json".to_owned()), (header::CONTENT_LENGTH, length.to_string())];
    Ok((headers, Body::from_stream(ReaderStream::with_capacity(file, REPLY_BUFFER))).into_response())
}

/// What would be every entry's problem is the upload's.
async fn check_owner(app: &App, tenant: &TenantScope, options: &IntakeOptions) -> Reply<()> {
    if options.route.is_some() {
        tenant.require_operator()?;
    }
    let Some(name) = tenant.narrow(options.client.clone())? else { return Ok(()) };
    match app.engine.clients(tenant).get(name.clone()).await {
        Err(Error::NotFound(_)) => Err(Error::UnknownClient(name).into()),
        found => Ok(found.map(drop)?),
    }
}

/// Writes the items to a file as they come, since their findings may add up to more than the upload
/// itself, and the status is not known before the end.
async fn take(upload: &Upload, archive: Archive, dry_run: bool) -> Reply<(File, u64)> {
    let unwritable = |error: serde_json::Error| ApiError::no_room(io::Error::from(error));
    let (mut items, mut results) = (temporary_file()?, upload.take(archive));
    let (mut extents, mut written) = (BTreeMap::new(), 0);
    while let Some(chunk) = results.next().await? {
        let mut text = Vec::new();
        for EntryResult { place, name, result } in chunk {
            let start = written + text.len() as u64;
            text.extend((place > 0).then_some(b','));
            serde_json::to_writer(&mut text, &item(name, result)).map_err(unwritable)?;
            extents.insert(place, start..written + text.len() as u64);
        }
        items.write_all(&text).await.map_err(ApiError::no_room)?;
        written += text.len() as u64;
    }
    items.flush().await.map_err(ApiError::no_room)?;
    let empty = UploadResult { upload_id: upload.id(), dry_run, items: Vec::new() };
    let (frame, items) = (serde_json::to_vec(&empty).map_err(unwritable)?, items.into_std().await);
    let reply = tokio::task::spawn_blocking(move || in_order(&frame, items, extents.into_values())).await;
    let (file, length) = reply.map_err(io::Error::from).flatten().map_err(ApiError::no_room)?;
    Ok((File::from_std(file), length))
}

/// The reply, from `frame`, which has no items, and the items' places in their file. Corrections are
/// taken in last, so that file is not in the order of the upload.
fn in_order(
    frame: &[u8],
    mut items: std::fs::File,
    extents: impl Iterator<Item = Range<u64>>,
) -> io::Result<(std::fs::File, u64)> {
    let (opening, closing) = frame.split_at(frame.len() - "]}".len());
    let mut reply = tempfile::tempfile()?;
    reply.write_all(opening)?;
    let mut extents = extents.peekable();
    while let Some(mut run) = extents.next() {
        while let Some(next) = extents.next_if(|next| next.start == run.end) {
            run.end = next.end;
        }
        items.seek(SeekFrom::Start(run.start))?;
        io::copy(&mut (&mut items).take(run.end - run.start), &mut reply)?;
    }
    reply.write_all(closing)?;
    let length = reply.stream_position()?;
    reply.rewind().map(|()| (reply, length))
}

fn item(name: String, result: Intake) -> UploadItem {
    match result {
        Ok(Taken { invoice, repeated }) => UploadItem::Taken { name, invoice: Box::new(invoice), repeated },
        Err(error) => UploadItem::Refused { name, problem: ApiError::from(error).into_details() },
    }
}
