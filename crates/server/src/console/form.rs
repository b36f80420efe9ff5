//! What a browser sent: a query, a posted form, or a form with files.

use std::{fmt::Display, str::FromStr, sync::Arc};

use axum::{
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request},
    http::header,
};
use bytes::Bytes;

use super::{Result, ui::Failure};
use crate::{App, http::body::Payload};

/// Far more than any page has, and few enough that looking a field up stays cheap.
const MAX_FIELDS: usize = 10_100;

#[derive(Clone, Default)]
pub(super) struct Form {
    fields: Vec<(String, String)>,
    files: Vec<File>,
    /// Holds the files' share of the memory for bodies.
    _memory: Option<Arc<Payload>>,
}

#[derive(Clone)]
pub(super) struct File {
    field: String,
    pub name: String,
    pub bytes: Bytes,
}

impl Form {
    pub fn decode(encoded: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(encoded).take(MAX_FIELDS);
        Self {
            fields: pairs.map(|(name, value)| (name.into_owned(), storable(&value))).collect(),
            ..Self::default()
        }
    }

    /// Reads a body of at most `limit` bytes, under the API's limits of time and memory.
    pub async fn receive(request: Request, app: &App, limit: u64) -> Result<Self> {
        let media_type = request.headers().get(header::CONTENT_TYPE).cloned();
        let mut payload = Payload::read(request, app, limit).await?;
        let Some(media_type) = media_type.filter(|it| it.as_bytes().starts_with(b"multipart/")) else {
            return Ok(Self::decode(&payload.bytes));
        };
        let mut request = Request::new(std::mem::take(&mut payload.bytes).into());
        request.headers_mut().insert(header::CONTENT_TYPE, media_type);
        DefaultBodyLimit::disable().apply(&mut request);

        let mut parts = Multipart::from_request(request, &()).await.map_err(damaged)?;
        let mut form = Self { _memory: Some(Arc::new(payload)), ..Self::default() };
        while let Some(part) = parts.next_field().await.map_err(damaged)? {
            if form.fields.len() + form.files.len() == MAX_FIELDS {
                return Err(Failure::invalid("That is too many files at once. Nothing was taken."));
            }
            let field = part.name().unwrap_or_default().to_owned();
            match part.file_name().map(str::to_owned) {
                // A file input that was left empty.
                Some(name) if name.is_empty() => {}
                Some(name) => {
                    let bytes = part.bytes().await.map_err(damaged)?;
                    form.files.push(File { field, name, bytes });
                }
                None => form.fields.push((field, storable(&part.text().await.map_err(damaged)?))),
            }
        }
        Ok(form)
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

fn damaged<E>(_: E) -> Failure {
    Failure::invalid("The form did not arrive whole. Nothing was changed; send it again.")
}

/// PostgreSQL cannot store a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
