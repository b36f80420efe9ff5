//! What a browser sent: a query, a posted form, or a form with files.

use std::{
    fmt::Display,
    io::Seek,
    str::FromStr,
    sync::{Arc, Mutex, PoisonError},
};

use axum::{
    body::Body,
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request, multipart::Field},
    http::{HeaderValue, header},
};
use bytes::Bytes;
use jiff::civil::Date;
use kwit_core::Amount;
use maud::{Markup, html};
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;

use super::{
    Result,
    spooled::SpooledFile,
    ui::{self, Failure},
};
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
    /// What is wrong with which field, for when the form is shown again.
    faults: Arc<Mutex<Vec<(String, Markup)>>>,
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
            return Err(Failure::invalid(t!("That is too many files at once. Nothing was taken.")));
        }
        if let Some(name) = part.file_name().map(str::to_owned) {
            // It has no name if a file input was left empty.
            return Ok((!name.is_empty()).then_some((name, part)));
        }
        let mut text = Vec::new();
        while let Some(data) = part.chunk().await.map_err(damaged)? {
            room.text_bytes += data.len();
            if room.text_bytes > MAX_BYTES {
                return Err(Failure::invalid(t!("The form's fields are too long. Nothing was taken.")));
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
        self.get(name).map(|value| self.parse_value(name, value)).transpose()
    }

    pub fn parse_all<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Vec<T>> {
        self.all(name).map(|value| self.parse_value(name, value)).collect()
    }

    /// `value` is what the field has, or part of it.
    pub fn parse_value<T: FromStr<Err: Display>>(&self, name: &str, value: &str) -> Result<T> {
        value.parse().map_err(|why: T::Err| {
            let (value, why) = (format!("{value:.60}"), ui::clause(&why.to_string()));
            self.refuse(name, rich!("Check “{value}”: {why}.", value, why))
        })
    }

    pub fn date(&self, name: &str) -> Result<Option<Date>> {
        let day = self.get(name).map(str::parse).transpose();
        day.map_err(|_| self.refuse(name, t!("Write a date as year-month-day, such as 2026-12-31.")))
    }

    pub fn amount(&self, name: &str) -> Result<Option<Amount>> {
        let refused = || self.refuse(name, t!("Write an amount like 1 234,50 or 1234.50."));
        self.get(name).map(|typed| typed_amount(typed).ok_or_else(refused)).transpose()
    }

    /// Marks the field as wrong, and gives the failure that says why.
    pub fn refuse(&self, name: &str, why: impl maud::Render) -> Failure {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner).push((name.to_owned(), why.render()));
        Failure::explained(html! { p { (why) } })
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    pub fn fault(&self, name: &str) -> Option<Markup> {
        let faults = self.faults.lock().unwrap_or_else(PoisonError::into_inner);
        faults.iter().find(|(field, _)| field == name).map(|(_, why)| why.clone())
    }

    /// A copy with these fields alone.
    #[must_use]
    pub fn only<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Self {
        let kept = names.into_iter().filter_map(|name| Some((name.to_owned(), self.text(name)?)));
        Self { fields: kept.collect(), ..Self::default() }
    }

    /// Its fields as hidden inputs, to be sent along with another form.
    pub fn hidden(&self) -> Markup {
        html! { @for (name, value) in &self.fields { input type="hidden" name=(name) value=(value); } }
    }

    pub fn files<'a>(&'a self, field: &str) -> impl Iterator<Item = &'a File> {
        self.files.iter().filter(move |file| file.field == field)
    }

    /// A copy in which `name` has this value alone, or none.
    #[must_use]
    pub fn with(&self, name: &str, value: Option<&str>) -> Self {
        let kept = self.fields.iter().filter(|(field, value)| field != name && !value.is_empty()).cloned();
        let added = value.map(|value| (name.to_owned(), value.to_owned()));
        Self { fields: kept.chain(added).collect(), faults: self.faults.clone(), ..Self::default() }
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

/// As a list writes it in either language, with or without its currency. `1,234` could be either, so it is refused.
fn typed_amount(typed: &str) -> Option<Amount> {
    let bare = typed.replace(char::is_whitespace, "").replace('−', "-");
    let bare = bare.trim_end_matches(char::is_alphabetic);
    let plain = match bare.split_once('.') {
        Some((whole, _)) if whole.split(',').skip(1).all(|group| group.len() == 3) => {
            bare.replacen(',', "", whole.matches(',').count())
        }
        _ => bare.replace(',', "."),
    };
    let decimals = plain.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    plain.parse().ok().filter(|_| decimals <= 2)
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
    Failure::invalid(t!("The form did not arrive whole. Nothing was changed; send it again."))
}

/// PostgreSQL cannot store a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::typed_amount;

    #[test]
    fn an_amount_is_read_as_either_language_writes_it_unless_that_is_ambiguous() {
        for typed in ["1\u{a0}234,50\u{a0}PLN", "1,234.50 PLN", "1234.5", "1234,50 zł"] {
            assert_eq!(typed_amount(typed), "1234.50".parse().ok(), "{typed}");
        }
        assert_eq!(typed_amount("−5,00"), "-5".parse().ok());
        for typed in ["1,234", "1,000", "1.234,50", "12,34.50", "PLN", "1.2.3"] {
            assert_eq!(typed_amount(typed), None, "{typed}");
        }
    }
}
