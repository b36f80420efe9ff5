//! OAuth 2 client credentials: asking for a token, and reading the answer.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use form_urlencoded::byte_serialize;
use http::{Request, header};
use jiff::Timestamp;
use kwit_core::{Secret, waits::after};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::transport::Reply;

/// For a server that states no lifetime. A refusal still renews the token sooner.
const ASSUMED_LIFE: Duration = Duration::from_secs(300);
const MARGIN: Duration = Duration::from_secs(60);

#[derive(Clone, Serialize, Deserialize)]
pub struct Token {
    pub value: Secret<String>,
    pub renew_at: Timestamp,
}

/// Where the client id and secret go. Servers differ.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Style {
    #[default]
    Basic,
    Form,
}

pub struct OAuthClient {
    pub id: String,
    pub secret: Secret<String>,
    pub scope: Option<String>,
}

impl OAuthClient {
    pub fn request(&self, url: &str, style: Style) -> http::Result<Request<Bytes>> {
        let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
        let (id, secret) = (encoded(&self.id), encoded(self.secret.expose()));
        let scope = self.scope.as_ref().map(|scope| format!("&scope={}", encoded(scope)));
        let form = format!("grant_type=client_credentials{}", scope.unwrap_or_default());
        let request = Request::post(url).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        match style {
            Style::Basic => request
                .header(header::AUTHORIZATION, format!("Basic {}", STANDARD.encode(format!("{id}:{secret}"))))
                .body(form.into()),
            Style::Form => request.body(format!("{form}&client_id={id}&client_secret={secret}").into()),
        }
    }
}

/// The token, or the server's word for its refusal. `None` for any other reply.
pub fn read(reply: &Reply, now: Timestamp) -> Option<Result<Token, String>> {
    let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
    if !reply.status().is_success() {
        let word = body["error"].as_str().or(body["errorCode"].as_str());
        if matches!(word, Some("server_error" | "temporarily_unavailable")) {
            return None;
        }
        return word
            .or((reply.status() == 401).then_some("HTTP 401"))
            .map(|word| Err(format!("{word:.100}")));
    }
    let seconds = body["expires_in"].as_u64().or_else(|| body["expires_in"].as_str()?.parse().ok());
    let life = seconds.map_or(ASSUMED_LIFE, Duration::from_secs);
    let value = Secret::new(body["access_token"].as_str()?.to_owned());
    Some(Ok(Token { value, renew_at: after(now, life - MARGIN.min(life / 2)) }))
}
