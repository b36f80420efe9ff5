//! The style sheet, the script and the icon, embedded in the binary.

use std::sync::LazyLock;

use axum::{Router, http::header, routing::get};
use kwit_core::Sha256;

use crate::App;

const STYLE: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/frame.css"),
    include_str!("assets/parts.css"),
    include_str!("assets/pages.css"),
);

const ASSETS: [(&str, &str, &str); 3] = [
    ("console.css", "text/css; charset=utf-8", STYLE),
    ("console.js", "text/javascript; charset=utf-8", include_str!("assets/console.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// The address changes with the content, so that a browser may keep it and an upgrade still shows.
pub(super) fn address(name: &str) -> String {
    static VERSION: LazyLock<Sha256> =
        LazyLock::new(|| Sha256::of(ASSETS.map(|it| it.2).concat().as_bytes()));
    format!("/console/assets/{name}?v={:.12}", VERSION.to_string())
}

pub(super) fn routes() -> Router<App> {
    ASSETS.into_iter().fold(Router::new(), |router, (name, media_type, content)| {
        let headers = [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=86400")];
        router.route(&format!("/console/assets/{name}"), get(async move || (headers, content)))
    })
}
