//! Requests and replies as the simulated networks see them.

use std::collections::BTreeMap;
use std::net::IpAddr;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, HeaderValue};
use http::{Request, Response, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A call that got no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Dropped {
    /// The request was never sent.
    #[error("connection refused")]
    Refused,
    /// The request may or may not have taken effect.
    #[error("connection reset")]
    Reset,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Incoming {
    pub method: String,
    /// Scheme and authority, for the links in a reply.
    pub origin: String,
    pub path: String,
    pub query: String,
    pub headers: BTreeMap<String, String>,
    pub address: IpAddr,
    #[serde(skip)]
    pub body: Bytes,
}

impl Incoming {
    pub fn new(request: Request<Bytes>, address: IpAddr) -> Self {
        let (parts, body) = request.into_parts();
        let headers = header_texts(&parts.headers);
        let host = parts.uri.authority().map(|authority| authority.as_str());
        let host = host.or(headers.get("host").map(String::as_str)).unwrap_or("localhost");
        Self {
            method: parts.method.to_string(),
            origin: format!("{}://{host}", parts.uri.scheme_str().unwrap_or("http")),
            path: parts.uri.path().to_owned(),
            query: parts.uri.query().unwrap_or_default().to_owned(),
            headers,
            address,
            body,
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn parameters(&self, name: &str) -> impl Iterator<Item = String> {
        form_urlencoded::parse(self.query.as_bytes())
            .filter(move |(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        self.parameters(name).next()
    }
}

pub(crate) fn header_texts(headers: &http::HeaderMap) -> BTreeMap<String, String> {
    headers
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()))
        .collect()
}

pub(crate) type Reply = Response<Bytes>;

pub(crate) fn empty(status: u16) -> Reply {
    let mut reply = Reply::default();
    *reply.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    reply
}

pub(crate) fn content(status: u16, media_type: &'static str, body: impl Into<Bytes>) -> Reply {
    let mut reply = empty(status).map(|_| body.into());
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    reply
}

/// Fields that are null are left out.
pub(crate) fn json(status: u16, mut body: Value) -> Reply {
    drop_nulls(&mut body);
    content(status, "application/json", serde_json::to_vec(&body).unwrap_or_default())
}

pub(crate) fn problem(status: u16, detail: &str) -> Reply {
    let title = empty(status).status().canonical_reason();
    let body = serde_json::json!({ "title": title, "status": status, "detail": detail });
    content(status, "application/problem+json", body.to_string())
}

/// What a proxy or a firewall answers in the network's place.
pub(crate) fn html(status: u16, title: &str) -> Reply {
    content(
        status,
        "text/html",
        format!("<html><head><title>{title}</title></head><body><h1>{title}</h1></body></html>"),
    )
}

pub(crate) fn with_header(mut reply: Reply, name: &'static str, value: &str) -> Reply {
    if let Ok(value) = HeaderValue::from_str(value) {
        reply.headers_mut().insert(name, value);
    }
    reply
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|_, field| {
            drop_nulls(field);
            !field.is_null()
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
