//! What a browser sent: a query, a posted form, or a form with files.

use std::{fmt::Display, str::FromStr};

use axum::{
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request},
    http::{StatusCode, header},
};
use bytes::Bytes;

use super::{Result, ui::Failure};

/// Far more than any page has, and few enough that looking a field up stays cheap.
const MAX_FIELDS: usize = 10_100;

#[derive(Clone, Default)]
pub(super) struct Form {
    fields: Vec<(String, String)>,
    files: Vec<File>,
}

#[derive(Clone)]
pub(super) struct File {
    field: String,
    pub name: String,
    pub bytes: Bytes,
}

impl Form {
    pub fn decode(encoded: &[u8]) -> Self {
        let fields = form_urlencoded::parse(encoded).into_owned().take(MAX_FIELDS).collect();
        Self { fields, files: Vec::new() }
    }

    /// Reads a body of at most `limit` bytes.
    pub async fn receive(mut request: Request, limit: usize) -> Result<Self> {
        let refuse = |status| match status {
            StatusCode::PAYLOAD_TOO_LARGE => Failure::new(
                status,
                format!("That is more than {} MB at once. Nothing was taken.", limit / 1_000_000),
            ),
            _ => Failure::invalid("The form did not arrive whole. Nothing was changed; send it again."),
        };
        DefaultBodyLimit::max(limit).apply(&mut request);
        let media_type = request.headers().get(header::CONTENT_TYPE);
        if !media_type.is_some_and(|it| it.as_bytes().starts_with(b"multipart/")) {
            let body = Bytes::from_request(request, &()).await.map_err(|it| refuse(it.status()))?;
            return Ok(Self::decode(&body));
        }

        let mut parts = Multipart::from_request(request, &()).await.map_err(|it| refuse(it.status()))?;
        let mut form = Self::default();
        while let Some(part) = parts.next_field().await.map_err(|it| refuse(it.status()))? {
            if form.fields.len() + form.files.len() == MAX_FIELDS {
                return Err(Failure::invalid("That is too many files at once. Nothing was taken."));
            }
            let field = part.name().unwrap_or_default().to_owned();
            match part.file_name().map(str::to_owned) {
                // A file input that was left empty.
                Some(name) if name.is_empty() => {}
                Some(name) => {
                    let bytes = part.bytes().await.map_err(|it| refuse(it.status()))?;
                    form.files.push(File { field, name, bytes });
                }
                None => form.fields.push((field, part.text().await.map_err(|it| refuse(it.status()))?)),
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
        Self { fields: kept.chain(added).collect(), files: Vec::new() }
    }

    /// `path` with the fields as its query.
    pub fn link(&self, path: &str) -> String {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.fields).finish();
        if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
    }
}

/// `path` with a query.
pub(super) fn link(path: &str, query: &[(&str, &str)]) -> String {
    query.iter().fold(Form::default(), |form, (name, value)| form.with(name, Some(value))).link(path)
}

fn parse<T: FromStr<Err: Display>>(name: &str, value: &str) -> Result<T> {
    value.parse().map_err(|why| Failure::invalid(format!("Check “{}”: {why}.", name.replace('_', " "))))
}
