//! Reading request bodies, within limits of size, time and memory. `Content-Type` is not looked at.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    extract::{FromRequest, Request},
    http::{StatusCode, header},
};
use bytes::Bytes;
use http_body_util::BodyExt;
use kwit_engine::{ArchiveLimits, BySize, Error, without_value};
use serde::de::DeserializeOwned;
use tokio::{
    io::AsyncWriteExt,
    time::{Instant, timeout_at},
};

use super::{
    ApiError, Reply,
    shares::{Holder, Share, wait_for},
};
use crate::App;

const MAX_BODY: u64 = 5_000_000;
const MAX_DOCUMENT: u64 = ArchiveLimits::UPLOAD.entry_bytes;
const MAX_UPLOAD: u64 = 100_000_000;

/// A body may pause for this long, and after this long it must have kept up `SLOWEST`.
const PATIENCE: Duration = Duration::from_secs(30);
/// In bytes a second.
const SLOWEST: u64 = 10_000;

/// A body in memory.
pub struct Payload {
    pub bytes: Vec<u8>,
    /// Given back when the handler ends.
    _memory: Option<Share>,
}

/// A body that may be any document that Kwit writes.
pub struct DocumentPayload(pub Payload);

/// A body in a file with no name, which is gone once it is closed.
pub struct Spooled {
    pub file: std::fs::File,
    pub length: u64,
    /// To be kept for as long as the file, or a copy of it.
    pub disk: Option<Share>,
}

/// A body that is a JSON object. An empty one counts as `{}`.
pub struct Fields<T>(pub T);

/// A body that has not been read yet.
pub struct Incoming<'a> {
    body: Body,
    limit: u64,
    received: u64,
    started: Instant,
    holder: Holder,
    /// The memory or the disk that it goes to.
    room: &'a BySize<Holder>,
    share: Option<Share>,
    reserved: u64,
}

impl<'a> Incoming<'a> {
    pub fn upload(request: Request, app: &'a App) -> Reply<Self> {
        Self::new(request, MAX_UPLOAD, &app.shares.disk)
    }

    fn new(request: Request, limit: u64, room: &'a BySize<Holder>) -> Reply<Self> {
        if request.headers().get(header::CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
            let detail = "Send the body without a `Content-Encoding`.";
            return Err(ApiError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "unsupported-encoding", detail));
        }
        let (holder, body) = (Holder::of(request.extensions()), request.into_body());
        let incoming = Self {
            body,
            limit,
            received: 0,
            started: Instant::now(),
            holder,
            room,
            share: None,
            reserved: 0,
        };
        incoming.allow(incoming.body.size_hint().lower())?;
        Ok(incoming)
    }

    /// Waits for room, before anything is read. A body of unknown length counts as small until it proves
    /// otherwise.
    async fn begin(&mut self) -> Reply<()> {
        self.reserve(self.body.size_hint().exact().unwrap_or(BySize::<Holder>::SMALL_BYTES as u64)).await
    }

    async fn reserve(&mut self, bytes: u64) -> Reply<()> {
        let (asked_at, amount) = (Instant::now(), bytes as usize);
        if amount > 0 {
            self.share = Some(wait_for(self.room.for_bytes(amount), self.holder.clone(), amount).await?);
        }
        self.reserved = bytes;
        // The wait is not the sender's slowness.
        self.started += asked_at.elapsed();
        Ok(())
    }

    fn allow(&self, size: u64) -> Reply<()> {
        if size > self.limit {
            let detail = format!("The body may have at most {} bytes.", self.limit);
            return Err(Error::invalid("payload-too-large", detail).into());
        }
        Ok(())
    }

    async fn next(&mut self) -> Reply<Option<Bytes>> {
        let earned = Duration::from_secs(self.received / SLOWEST);
        let deadline = (self.started + earned).min(Instant::now()) + PATIENCE;
        let Ok(frame) = timeout_at(deadline, self.body.frame()).await else {
            return Err(ApiError::new(
                StatusCode::REQUEST_TIMEOUT,
                "request-timeout",
                "The body came too slowly.",
            ));
        };
        let cut_short =
            |_| ApiError::new(StatusCode::BAD_REQUEST, "incomplete-body", "The body was cut short.");
        let Some(frame) = frame.transpose().map_err(cut_short)? else {
            self.share.iter_mut().for_each(|share| share.shrink_to(self.received as usize));
            return Ok(None);
        };
        let data = frame.into_data().unwrap_or_default();
        self.received += data.len() as u64;
        self.allow(self.received)?;
        if self.received > self.reserved {
            self.reserve(self.limit).await?;
        }
        Ok(Some(data))
    }

    pub async fn spool(mut self) -> Reply<Spooled> {
        self.begin().await?;
        let mut file = temporary_file()?;
        while let Some(data) = self.next().await? {
            file.write_all(&data).await.map_err(ApiError::no_room)?;
        }
        file.flush().await.map_err(ApiError::no_room)?;
        Ok(Spooled { file: file.into_std().await, length: self.received, disk: self.share })
    }
}

pub fn temporary_file() -> Reply<tokio::fs::File> {
    tempfile::tempfile().map(tokio::fs::File::from_std).map_err(ApiError::no_room)
}

impl FromRequest<App> for Payload {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Reply<Self> {
        Self::read(request, app, MAX_BODY).await
    }
}

impl FromRequest<App> for DocumentPayload {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Reply<Self> {
        Payload::read(request, app, MAX_DOCUMENT).await.map(Self)
    }
}

impl Payload {
    pub async fn read(request: Request, app: &App, limit: u64) -> Reply<Self> {
        let mut incoming = Incoming::new(request, limit, &app.shares.memory)?;
        incoming.begin().await?;
        let mut bytes = Vec::with_capacity(incoming.body.size_hint().lower() as usize);
        while let Some(data) = incoming.next().await? {
            bytes.extend_from_slice(&data);
        }
        Ok(Self { bytes, _memory: incoming.share })
    }

    /// Without the byte-order mark that some editors put in front of JSON.
    pub fn json(&self) -> &[u8] {
        self.bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&self.bytes).trim_ascii()
    }
}

impl<T: DeserializeOwned> FromRequest<App> for Fields<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Reply<Self> {
        let payload = Payload::from_request(request, app).await?;
        let json = Some(payload.json()).filter(|json| !json.is_empty()).unwrap_or(b"{}");
        let not_json = |why| {
            ApiError::new(StatusCode::BAD_REQUEST, "invalid-json", format!("The body is not JSON: {why}."))
        };
        let value: serde_json::Value = serde_json::from_slice(json).map_err(not_json)?;
        if !value.is_object() {
            return Err(ApiError::bad_field("The body must be a JSON object."));
        }
        if has_nul(&value) {
            return Err(ApiError::bad_field("Text may not have a NUL character."));
        }
        serde_path_to_error::deserialize(value).map(Self).map_err(|error| {
            let (path, cause) = (error.path().to_string(), error.inner());
            let why = without_value(&cause.to_string());
            match path.as_str() {
                "." => ApiError::bad_field(format!("In the body: {why}.")),
                _ => ApiError::bad_field(format!("Field `{path}`: {why}.")),
            }
        })
    }
}

/// PostgreSQL cannot store one.
fn has_nul(value: &serde_json::Value) -> bool {
    match value {
        serde_json::Value::String(text) => text.contains('\0'),
        serde_json::Value::Array(items) => items.iter().any(has_nul),
        serde_json::Value::Object(fields) => fields.values().any(has_nul),
        _ => false,
    }
}
