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

/// A supplier's attachment. It keeps its name's ending only if that is one of a plain document, so that
/// nothing which is saved can be run with a click.
pub fn strangers_file(file: kwit_engine::Attachment) -> Response {
    const HARMLESS: [&str; 10] = ["pdf", "png", "jpg", "jpeg", "csv", "txt", "xml", "xlsx", "ods", "docx"];
    let (name, media_type) = (file.name.to_lowercase(), file.media_type());
    let (stem, ending) = file
        .name
        .rsplit_once('.')
        .filter(|_| HARMLESS.iter().any(|it| name.ends_with(&format!(".{it}"))))
        .unwrap_or((&file.name, "bin"));
    download(stem, &ending.to_lowercase(), media_type, file.bytes)
}
