//! What a browser sent: a query, a posted form, or a form with files.

use std::{fmt::Display, io::Seek, str::FromStr, sync::Arc};

use axum::{
    body::Body,
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request, multipart::Field},
    http::{HeaderValue, header},
};
use bytes::Bytes;
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;

use super::{Result, spooled::SpooledFile, ui::Failure};
use crate::{
    App,
    http::{
        ApiError,
        body::{Incoming, Payload, Spooled, temporary_file},
        shares::Share,
    },
};

/// Far more than any page has, and few enough that looking a field up stays cheap.
const MAX_FIELDS: usize = 10_100;
/// For all that a form has in memory.
const MAX_BYTES: usize = 1_000_000;

#[derive(Clone, Default)]
pub(super) struct Form {
    fields: Vec<(String, String)>,
    files: Vec<File>,
    /// Holds the files' share of the memory for bodies.
    _memory: Option<Arc<Payload>>,
    /// The files of an upload, and their share of the disk.
    pub uploaded: Vec<SpooledFile>,
    _disk: Option<Arc<Share>>,
}

#[derive(Clone)]
pub(super) struct File {
    field: String,
    pub bytes: Bytes,
}

/// What the parts of a form have used so far.
#[derive(Default)]
struct Room {
    parts: usize,
    text_bytes: usize,
}

impl Form {
    pub fn decode(encoded: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(encoded).take(MAX_FIELDS);
        Self {
            fields: pairs.map(|(name, value)| (name.into_owned(), storable(&value))).collect(),
            ..Self::default()
        }
    }

    /// Reads a body under the API's limits of time and memory.
    pub async fn receive(request: Request, app: &App) -> Result<Self> {
        let media_type = multipart_type(&request);
        let mut payload = Payload::read(request, app, MAX_BYTES as u64).await?;
        let Some(media_type) = media_type else { return Ok(Self::decode(&payload.bytes)) };
        let mut parts = multipart(media_type, std::mem::take(&mut payload.bytes).into()).await?;
        let mut form = Self { _memory: Some(Arc::new(payload)), ..Self::default() };
        let mut room = Room::default();
        while let Some(part) = parts.next_field().await.map_err(damaged)? {
            if let Some((_, part)) = form.add_unless_file(part, &mut room).await? {
                let field = part.name().unwrap_or_default().to_owned();
                form.files.push(File { field, bytes: part.bytes().await.map_err(damaged)? });
            }
        }
        Ok(form)
    }

    /// Likewise, but its files go to disk.
    pub async fn receive_upload(request: Request, app: &App) -> Result<Self> {
        let Some(media_type) = multipart_type(&request) else { return Self::receive(request, app).await };
        let Spooled { mut file, disk, .. } = Incoming::upload(request, app)?.spool().await?;
        file.rewind().map_err(ApiError::no_room)?;
        let body = Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 64 * 1024));
        let (mut parts, mut spool) = (multipart(media_type, body).await?, temporary_file()?);
        let mut form = Self { _disk: disk.map(Arc::new), ..Self::default() };
        let (mut room, mut places, mut end) = (Room::default(), Vec::new(), 0);
        while let Some(part) = parts.next_field().await.map_err(damaged)? {
            let Some((name, mut part)) = form.add_unless_file(part, &mut room).await? else { continue };
            let start = end;
            while let Some(data) = part.chunk().await.map_err(damaged)? {
                spool.write_all(&data).await.map_err(ApiError::no_room)?;
                end += data.len() as u64;
            }
            places.push((name, start..end));
        }
        spool.flush().await.map_err(ApiError::no_room)?;
        form.uploaded = SpooledFile::all_in(spool.into_std().await, places);
        Ok(form)
    }

    /// Gives a file back unread, with its name.
    async fn add_unless_file<'a>(
        &mut self,
        mut part: Field<'a>,
        room: &mut Room,
    ) -> Result<Option<(String, Field<'a>)>> {
        room.parts += 1;
        if room.parts > MAX_FIELDS {
            return Err(Failure::invalid("That is too many files at once. Nothing was taken."));
        }
        if let Some(name) = part.file_name().map(str::to_owned) {
            // It has no name if a file input was left empty.
            return Ok((!name.is_empty()).then_some((name, part)));
        }
        let mut text = Vec::new();
        while let Some(data) = part.chunk().await.map_err(damaged)? {
            room.text_bytes += data.len();
            if room.text_bytes > MAX_BYTES {
                return Err(Failure::invalid("The form's fields are too long. Nothing was taken."));
            }
            text.extend_from_slice(&data);
        }
        self.fields
            .push((part.name().unwrap_or_default().to_owned(), storable(&String::from_utf8_lossy(&text))));
        Ok(None)
    }

    /// Every value under the name, exactly as typed.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.fields.iter().filter(move |(field, _)| field == name).map(|(_, value)| value.as_str())
    }

    /// Trimmed. A blank field is an absent one.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next().map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(str::to_owned)
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        let index = self.fields.iter().position(|(field, _)| field == name)?;
        Some(self.fields.remove(index).1)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        self.get(name).map(|value| parse(name, value)).transpose()
    }

    pub fn parse_all<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Vec<T>> {
        self.all(name).map(|value| parse(name, value)).collect()
    }

    pub fn files<'a>(&'a self, field: &str) -> impl Iterator<Item = &'a File> {
        self.files.iter().filter(move |file| file.field == field)
    }

    /// A copy in which `name` has this value alone, or none.
    #[must_use]
    pub fn with(&self, name: &str, value: Option<&str>) -> Self {
        let kept = self.fields.iter().filter(|(field, value)| field != name && !value.is_empty()).cloned();
        let added = value.map(|value| (name.to_owned(), value.to_owned()));
        Self { fields: kept.chain(added).collect(), ..Self::default() }
    }

    /// `path` with the fields as its query.
    pub fn link(&self, path: &str) -> String {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.fields).finish();
        if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Form {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(fields: I) -> Self {
        let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { fields, ..Self::default() }
    }
}

/// `path` with a query.
pub(super) fn link(path: &str, query: &[(&str, &str)]) -> String {
    Form::from_iter(query.iter().copied()).link(path)
}

fn parse<T: FromStr<Err: Display>>(name: &str, value: &str) -> Result<T> {
    value.parse().map_err(|why| Failure::invalid(format!("Check “{}”: {why}.", name.replace('_', " "))))
}

fn multipart_type(request: &Request) -> Option<HeaderValue> {
    request.headers().get(header::CONTENT_TYPE).filter(|it| it.as_bytes().starts_with(b"multipart/")).cloned()
}

async fn multipart(media_type: HeaderValue, body: Body) -> Result<Multipart> {
    let mut request = Request::new(body);
    request.headers_mut().insert(header::CONTENT_TYPE, media_type);
    DefaultBodyLimit::disable().apply(&mut request);
    Multipart::from_request(request, &()).await.map_err(damaged)
}

fn damaged<E>(_: E) -> Failure {
    Failure::invalid("The form did not arrive whole. Nothing was changed; send it again.")
}

/// PostgreSQL cannot store a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
