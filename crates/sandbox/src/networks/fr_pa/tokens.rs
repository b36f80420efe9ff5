//! OAuth 2 client credentials. Any client id is known, and any secret but an empty one is right.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::handler::Handler;
use crate::Effect;
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire::{self, Incoming, Reply};

const TABLE: &str = "fr_pa_tokens";
const LIFE: SignedDuration = SignedDuration::from_mins(30);

#[derive(Serialize, Deserialize)]
pub(super) struct Token {
    id: i64,
    pub client: String,
    expires_at: Moment,
}

impl Token {
    pub fn presented(tx: &Tx, request: &Incoming) -> Result<Option<Self>> {
        let shown = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        let id = shown.and_then(|shown| shown.split_once('.')?.0.parse().ok());
        match id.filter(|&id| shown == Some(&text(tx, id))) {
            Some(id) => tx.get(TABLE, id),
            None => Ok(None),
        }
    }

    pub fn is_live(&self, now: Moment) -> bool {
        now < self.expires_at
    }

    pub fn expire(&mut self, tx: &Tx, now: Moment) -> Result<()> {
        self.expires_at = now.min(self.expires_at);
        tx.put(TABLE, self.id, self)
    }
}

fn text(tx: &Tx, id: i64) -> String {
    format!("{id}.{}", hex::encode(tx.derive(&format!("fr-pa token {id}"))))
}

fn field(form: &[u8], name: &str) -> Option<String> {
    form_urlencoded::parse(form).find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// The id and secret, from Basic authentication or else from the form.
pub(super) fn client(request: &Incoming) -> Option<(String, String)> {
    let Some(basic) = request.header("authorization").and_then(|value| value.strip_prefix("Basic ")) else {
        return field(&request.body, "client_id").zip(field(&request.body, "client_secret"));
    };
    let pair = String::from_utf8(STANDARD.decode(basic).ok()?).ok()?;
    let (id, secret) = pair.split_once(':')?;
    Some((field(format!("id={id}").as_bytes(), "id")?, secret.to_owned()))
}

pub(super) fn issue(handler: &mut Handler) -> Result<Reply> {
    let refuse = |status, error: &str| Ok(wire::json(status, json!({ "error": error })));
    if field(&handler.request.body, "grant_type").as_deref() != Some("client_credentials") {
        return refuse(400, "unsupported_grant_type");
    }
    let known = client(handler.request).filter(|(id, secret)| !id.is_empty() && !secret.is_empty());
    let scripted = handler.faults.fire(|effect| matches!(effect, Effect::LoginStatus { .. }).then_some(()));
    let (Some((client, _)), None) = (known, scripted) else { return refuse(401, "invalid_client") };

    let token = Token { id: handler.tx.next_id(TABLE)?, client, expires_at: handler.now + LIFE };
    handler.tx.put(TABLE, token.id, &token)?;
    let access_token = text(handler.tx, token.id);
    Ok(wire::json(
        200,
        json!({ "access_token": access_token, "token_type": "Bearer", "expires_in": LIFE.as_secs() }),
    ))
}
