//! Replies that are files.

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};

const MAX_STEM: usize = 100;

/// A file to save. `stem` may be a user's text, such as an invoice's number.
pub fn download(stem: &str, extension: &str, media_type: &str, body: impl Into<Body>) -> Response {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let stem: String = stem.chars().take(MAX_STEM).map(plain).collect();
    attachment(&format!("{stem}.{extension}"), media_type, body)
}

/// A file whose name the engine has made, of plain ASCII.
pub fn attachment(file_name: &str, media_type: &str, body: impl Into<Body>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{file_name}\"")),
    ];
    (headers, body.into()).into_response()
}
