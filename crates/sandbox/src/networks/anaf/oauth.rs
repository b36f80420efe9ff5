//! The authorization-code flow. A refresh token dies the moment that it is used.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::handler::Handler;
use super::reply::{AnafRefusal, HandlerResult};
use crate::Effect;
use crate::error::Result;
use crate::moment::Moment;
use crate::wire::{self, Reply};

/// As a code or a refresh token, this begins a new login for every CIF, any number of times.
const WILDCARD: &str = "sandbox";

const CODE_LIFE: SignedDuration = SignedDuration::from_secs(60);
const ACCESS_LIFE: SignedDuration = SignedDuration::from_hours(90 * 24);
const REFRESH_LIFE: SignedDuration = SignedDuration::from_hours(365 * 24);

/// One person's login. It begins at generation 0, where only its code works.
#[derive(Serialize, Deserialize)]
pub(super) struct Login {
    id: i64,
    client_id: String,
    /// As given with the code.
    client_secret: Option<String>,
    redirect_uri: String,
    /// Empty for all.
    cifs: Vec<String>,
    generation: u32,
    /// Access tokens of earlier generations are void.
    access_from: u32,
    revoked: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Code,
    Access,
    Refresh,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    kind: Kind,
    login: i64,
    generation: u32,
    exp: i64,
}

impl Login {
    pub fn covers(&self, cif: &str) -> bool {
        self.cifs.is_empty() || self.cifs.iter().any(|covered| covered == cif)
    }

    fn begin(handler: &Handler, client_id: String, redirect_uri: String, cifs: Vec<String>) -> Result<Self> {
        let id = handler.tx.next_id("anaf_logins")?;
        Ok(Self {
            id,
            client_id,
            client_secret: None,
            redirect_uri,
            cifs,
            generation: 0,
            access_from: 0,
            revoked: false,
        })
    }

    fn save(&self, handler: &Handler) -> Result<()> {
        handler.tx.put("anaf_logins", self.id, self)
    }

    /// A JWT in form. Its signature is an HMAC, which no client has a reason to check.
    fn issue(&self, handler: &Handler, kind: Kind, life: SignedDuration) -> Result<String> {
        let exp = (handler.now + life).timestamp().as_second();
        let claims = serde_json::to_vec(&Claims { kind, login: self.id, generation: self.generation, exp })?;
        let head = URL_SAFE_NO_PAD.encode(r#"{"alg":"HS256","typ":"JWT"}"#);
        Ok(sign(handler, &format!("{head}.{}", URL_SAFE_NO_PAD.encode(claims))))
    }

    /// The login behind a token that is genuine and in date, and the token's generation.
    fn of(handler: &mut Handler, token: &str, kind: Kind) -> Result<Option<(Self, u32)>> {
        let claims = || {
            let (signed, _) = token.rsplit_once('.').filter(|(signed, _)| sign(handler, signed) == token)?;
            serde_json::from_slice::<Claims>(&URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?).ok()
        };
        let Some(claims) = claims().filter(|it| it.kind == kind && handler.now < Moment(it.exp * 1000))
        else {
            return Ok(None);
        };
        let Some(mut login) = handler.tx.get::<Self>("anaf_logins", claims.login)? else { return Ok(None) };
        let revoked = handler.faults.fires(&Effect::RevokeLogin);
        if revoked || kind == Kind::Access && handler.faults.fires(&Effect::ExpireAccessToken) {
            login.revoked |= revoked;
            login.access_from = login.generation + 1;
            login.save(handler)?;
        }
        Ok((!login.revoked).then_some((login, claims.generation)))
    }
}

fn sign(handler: &Handler, text: &str) -> String {
    format!("{text}.{}", URL_SAFE_NO_PAD.encode(handler.tx.derive(text)))
}

pub(super) fn bearer(handler: &mut Handler) -> Result<Login, AnafRefusal> {
    let token = handler.request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    match Login::of(handler, token.unwrap_or_default(), Kind::Access)? {
        Some((login, generation)) if generation >= login.access_from => Ok(login),
        _ => Err(AnafRefusal::Forbidden),
    }
}

/// Stands for the person with the certificate, who may act for each `cif` given, or else for all.
pub(super) fn authorize(handler: &mut Handler) -> HandlerResult {
    let request = handler.request;
    let is = |name, value: &str| request.parameter(name).is_some_and(|given| given == value);
    let redirect = request.parameter("redirect_uri").filter(|uri| uri.starts_with("https://"));
    let (Some(client_id), Some(redirect)) = (request.parameter("client_id"), redirect) else {
        return Ok(error("invalid_request"));
    };
    if !is("response_type", "code") || !is("token_content_type", "jwt") {
        return Ok(error("invalid_request"));
    }
    let login = Login::begin(handler, client_id, redirect.clone(), request.parameters("cif").collect())?;
    login.save(handler)?;
    let mut query = form_urlencoded::Serializer::new(String::new());
    query.append_pair("code", &login.issue(handler, Kind::Code, CODE_LIFE)?);
    query.extend_pairs(request.parameter("state").map(|state| ("state", state)));
    let joint = if redirect.contains('?') { '&' } else { '?' };
    Ok(wire::with_header(wire::empty(302), "location", &format!("{redirect}{joint}{}", query.finish())))
}

pub(super) fn token(handler: &mut Handler) -> HandlerResult {
    let request = handler.request;
    let Some((client_id, secret)) = request.header("authorization").and_then(basic) else {
        return Ok(error("invalid_client"));
    };
    let form: BTreeMap<_, _> = form_urlencoded::parse(&request.body).collect();
    let field = |name: &str| form.get(name).map_or("", |value| value.as_ref());
    let (kind, token) = match field("grant_type") {
        "authorization_code" => (Kind::Code, field("code")),
        "refresh_token" => (Kind::Refresh, field("refresh_token")),
        _ => return Ok(error("unsupported_grant_type")),
    };
    let found = match token {
        WILDCARD if !handler.faults.fires(&Effect::RevokeLogin) => {
            Some((Login::begin(handler, client_id.clone(), field("redirect_uri").to_owned(), Vec::new())?, 0))
        }
        _ => Login::of(handler, token, kind)?,
    };
    let Some((mut login, _)) = found.filter(|(login, generation)| *generation == login.generation) else {
        return Ok(error("invalid_grant"));
    };
    if login.client_id != client_id || *login.client_secret.get_or_insert(secret.clone()) != secret {
        return Ok(error("invalid_client"));
    }
    if kind == Kind::Code && login.redirect_uri != field("redirect_uri") {
        return Ok(error("invalid_grant"));
    }
    login.generation += 1;
    login.save(handler)?;
    let tokens = json!({
        "access_token": login.issue(handler, Kind::Access, ACCESS_LIFE)?,
        "refresh_token": login.issue(handler, Kind::Refresh, REFRESH_LIFE)?,
        "token_type": "Bearer",
        "expires_in": ACCESS_LIFE.as_secs(),
    });
    Ok(wire::json(200, tokens))
}

fn basic(header: &str) -> Option<(String, String)> {
    let pair = String::from_utf8(STANDARD.decode(header.strip_prefix("Basic ")?).ok()?).ok()?;
    let (id, secret) = pair.split_once(':').filter(|(id, secret)| !id.is_empty() && !secret.is_empty())?;
    Some((id.to_owned(), secret.to_owned()))
}

fn error(code: &str) -> Reply {
    wire::json(400, json!({ "error": code }))
}
