//! What requests hold while they are served, and each client's share of it. docs/operations.md adds these up.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use axum::{
    body::{Body, HttpBody},
    extract::Request,
    http::{Extensions, StatusCode, header, request::Parts},
    middleware::Next,
    response::Response,
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use kwit_engine::{BySize, FairSemaphore, TenantScope};

use super::{ApiError, Reply};

/// A request waits this long for its client's turn, and is then told to come back.
const PATIENCE: Duration = Duration::from_secs(20);

const MB: usize = 1_000_000;

/// A file goes to the connection in pieces, so that its seat is held until the client has read it.
const PIECE: usize = 64 * 1024;

/// Whose share a request uses. Callers with no key have one between them.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder(Option<TenantScope>);

pub type Share = kwit_engine::Share<Holder>;

pub struct Shares {
    /// Bytes of bodies in memory. Checking a body takes several times its size.
    pub memory: BySize<Holder>,
    /// Bytes of uploads in temporary files.
    pub disk: BySize<Holder>,
    /// Uploads that are being taken in. Each has a few chunks in memory, and one keeps the store's writer busy.
    uploads: BySize<Holder>,
    /// Documents, receipts, PDFs and evidence, from when they are read until they have been sent.
    downloads: FairSemaphore<Holder>,
    /// They may last for minutes, so they are counted apart.
    exports: FairSemaphore<Holder>,
}

/// Where a request for a file keeps its seat, once it is known whose the request is.
#[derive(Clone)]
struct FileSeat {
    is_export: bool,
    seat: Arc<OnceLock<Share>>,
}

impl Default for Shares {
    fn default() -> Self {
        let new = FairSemaphore::new;
        Self {
            memory: BySize { small: new(4 * MB, 12 * MB), large: new(10 * MB, 15 * MB) },
            disk: BySize { small: new(4 * MB, 12 * MB), large: new(400 * MB, 600 * MB) },
            uploads: BySize { small: new(2, 2), large: new(1, 2) },
            downloads: new(3, 9),
            exports: new(2, 6),
        }
    }
}

impl Holder {
    pub fn of(extensions: &Extensions) -> Self {
        extensions.get().cloned().unwrap_or_default()
    }
}

impl From<TenantScope> for Holder {
    fn from(tenant: TenantScope) -> Self {
        Self(Some(tenant))
    }
}

impl Shares {
    /// Notes whose request this is. One for a file then waits for its seat.
    pub async fn enter(&self, parts: &mut Parts, tenant: TenantScope) -> Reply<()> {
        let holder = Holder::from(tenant);
        parts.extensions.insert(holder.clone());
        if let Some(FileSeat { is_export, seat }) = parts.extensions.remove() {
            let seats = if is_export { &self.exports } else { &self.downloads };
            drop(seat.set(wait_for(seats, holder, 1).await?));
        }
        Ok(())
    }

    /// The upload is on disk by now, so it waits for as long as it takes.
    pub async fn upload_seat(&self, tenant: TenantScope, bytes: u64) -> Share {
        self.uploads.for_bytes(bytes.try_into().unwrap_or(usize::MAX)).acquire(tenant.into(), 1).await
    }
}

pub async fn wait_for(semaphore: &FairSemaphore<Holder>, holder: Holder, amount: usize) -> Reply<Share> {
    tokio::time::timeout(PATIENCE, semaphore.acquire(holder, amount)).await.map_err(|_| {
        let detail = "Too many large requests are under way. Try again in a moment, with fewer at once.";
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "busy", detail).retry_after(Duration::from_secs(1))
    })
}

/// Keeps a file's seat until the file has been sent.
pub async fn hold_file_seat(mut request: Request, next: Next) -> Response {
    let is_export = match request.uri().path().rsplit('/').next() {
        Some("export") => true,
        Some("document" | "receipt" | "session-receipt" | "pdf" | "evidence") => false,
        _ => return next.run(request).await,
    };
    let seat = Arc::default();
    request.extensions_mut().insert(FileSeat { is_export, seat: Arc::clone(&seat) });
    let (mut head, body) = next.run(request).await.into_parts();
    match body.size_hint().exact() {
        Some(length) if length <= PIECE as u64 => return Response::from_parts(head, body),
        Some(length) => drop(head.headers.insert(header::CONTENT_LENGTH, length.into())),
        None => {}
    }
    let pieces = body.into_data_stream().flat_map(move |data| {
        let _held = &seat;
        stream::iter(data.map_or_else(|error| vec![Err(error)], |data| pieces(&data).map(Ok).collect()))
    });
    Response::from_parts(head, Body::from_stream(pieces))
}

fn pieces(data: &Bytes) -> impl Iterator<Item = Bytes> {
    data.chunks(PIECE).map(|piece| data.slice_ref(piece))
}
