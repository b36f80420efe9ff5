//! Tokens for XOAUTH2. Any client with a secret and a scope gets one.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jiff::SignedDuration;
use serde_json::json;

use crate::moment::Moment;
use crate::store::Tx;
use crate::wire::{self, Reply};

const LIFE: SignedDuration = SignedDuration::from_hours(1);

fn token(tx: &Tx, ends_at: i64) -> String {
    format!("{ends_at}.{}", hex::encode(tx.derive(&format!("smtp token {ends_at}"))))
}

pub(super) fn issue(tx: &Tx, now: Moment, form: &[u8], is_refused: bool) -> Reply {
    let has = |name| form_urlencoded::parse(form).any(|(key, value)| key == name && !value.is_empty());
    if is_refused || !["grant_type", "client_id", "client_secret", "scope"].into_iter().all(has) {
        return wire::json(401, json!({ "error": "invalid_client" }));
    }
    let access_token = token(tx, (now + LIFE).0);
    wire::json(
        200,
        json!({ "access_token": access_token, "token_type": "Bearer", "expires_in": LIFE.as_secs() }),
    )
}

/// Whether the client's line names a user and has a token that is still good.
pub(crate) fn admits(tx: &Tx, now: Moment, line: &[u8]) -> bool {
    let ends_at = || {
        let text = String::from_utf8(STANDARD.decode(line.trim_ascii()).ok()?).ok()?;
        let (_, shown) =
            text.strip_prefix("user=")?.strip_suffix("\x01\x01")?.split_once("\x01auth=Bearer ")?;
        shown.split_once('.')?.0.parse().ok().filter(|&ends_at| shown == token(tx, ends_at))
    };
    ends_at().is_some_and(|ends_at| now.0 < ends_at)
}
