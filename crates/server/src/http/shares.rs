//! What requests hold while they are served, and each client's share of it. docs/tasks/operations.md adds these up.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use axum::{
    body::{Body, HttpBody},
    extract::Request,
    http::{Extensions, HeaderValue, StatusCode, header, request::Parts},
    middleware::Next,
    response::Response,
};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use kwit_engine::{BySize, FairSemaphore, TenantScope};

use super::{ApiError, Reply, connections::MAX_CONNECTIONS};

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
    /// Requests under way. Each has a connection, and one that waits for a verdict keeps it for minutes.
    requests: FairSemaphore<Holder>,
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

/// Where a request keeps its seats, once it is known whose the request is.
#[derive(Default)]
struct Seats {
    /// `None` inside if its client had too many requests under way.
    request: OnceLock<Option<Share>>,
    file: OnceLock<Share>,
}

impl Default for Shares {
    fn default() -> Self {
        let new = FairSemaphore::new;
        Self {
            // The limit on connections is what bounds their sum.
            requests: new(MAX_CONNECTIONS / 4 * 3, MAX_CONNECTIONS),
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
        let Some(seats) = parts.extensions.remove::<Arc<Seats>>() else { return Ok(()) };
        let request = tokio::task::unconstrained(self.requests.acquire(holder.clone(), 1)).now_or_never();
        if seats.request.get_or_init(|| request).is_none() {
            return Err(busy("This client has too many requests under way."));
        }
        let files = match parts.uri.path().rsplit('/').next() {
            Some("export") => &self.exports,
            Some("document" | "receipt" | "session-receipt" | "pdf" | "evidence") => &self.downloads,
            _ => return Ok(()),
        };
        drop(seats.file.set(wait_for(files, holder, 1).await?));
        Ok(())
    }

    /// The upload is on disk by now, so it waits for as long as it takes.
    pub async fn upload_seat(&self, tenant: TenantScope, bytes: u64) -> Share {
        self.uploads.for_bytes(bytes.try_into().unwrap_or(usize::MAX)).acquire(tenant.into(), 1).await
    }
}

pub async fn wait_for(semaphore: &FairSemaphore<Holder>, holder: Holder, amount: usize) -> Reply<Share> {
    let share = tokio::time::timeout(PATIENCE, semaphore.acquire(holder, amount)).await;
    share.map_err(|_| busy("Too many large requests are under way."))
}

fn busy(cause: &str) -> ApiError {
    let detail = format!("{cause} Try again in a moment, with fewer at once.");
    ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "busy", detail).retry_after(Duration::from_secs(1))
}

/// Keeps a request's seats until it is answered or, for a file, until that has been sent.
pub async fn hold_seats(mut request: Request, next: Next) -> Response {
    let seats = Arc::<Seats>::default();
    request.extensions_mut().insert(Arc::clone(&seats));
    let mut response = next.run(request).await;
    if matches!(seats.request.get(), Some(None)) {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    if seats.file.get().is_none() {
        return response;
    }
    let (mut head, body) = response.into_parts();
    match body.size_hint().exact() {
        Some(length) if length <= PIECE as u64 => return Response::from_parts(head, body),
        Some(length) => drop(head.headers.insert(header::CONTENT_LENGTH, length.into())),
        None => {}
    }
    let pieces = body.into_data_stream().flat_map(move |data| {
        let _held = &seats;
        stream::iter(data.map_or_else(|error| vec![Err(error)], |data| pieces(&data).map(Ok).collect()))
    });
    Response::from_parts(head, Body::from_stream(pieces))
}

fn pieces(data: &Bytes) -> impl Iterator<Item = Bytes> {
    data.chunks(PIECE).map(|piece| data.slice_ref(piece))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn one_clients_requests_leave_connections_for_the_others() {
        let (shares, mut under_way) = (Shares::default(), Vec::new());
        let mut enters = async |client: &str| {
            let (mut parts, seats) = (Request::new(()).into_parts().0, Arc::<Seats>::default());
            parts.extensions.insert(Arc::clone(&seats));
            under_way.push(seats);
            shares.enter(&mut parts, TenantScope::Client(client.parse().unwrap())).await.is_ok()
        };
        let mut entered = 0;
        for _ in 0..MAX_CONNECTIONS {
            entered += usize::from(enters("busy").await);
        }
        assert_eq!(entered, 3072);
        assert!(enters("other").await);
    }
}
