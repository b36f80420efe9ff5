//! Logging in, by KSeF token or by XAdES signature.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::crypto::{Binary, Hash};
use super::handler::Handler;
use super::keys::{self, Usage};
use super::permissions::{Holder, Permission};
use super::refusal::{HandlerResult, KsefRefusal, exception, invalid, refused};
use super::subject::Subject;
use super::tokens::{self, Purpose};
use super::{KsefEffect, KsefRoute, descriptions, ids, ksef_tokens, xades};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::{Effect, wire};

const CHALLENGE_LIFE: SignedDuration = SignedDuration::from_mins(10);
const AUTHENTICATION_LIFE: SignedDuration = SignedDuration::from_mins(45);
const ACCESS_LIFE: SignedDuration = SignedDuration::from_mins(15);
const REFRESH_LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// The taxpayer in whose name a caller acts.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Context {
    #[serde(rename = "type")]
    pub kind: ContextKind,
    pub value: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum ContextKind {
    Nip,
    InternalId,
    NipVatUe,
    PeppolId,
}

impl Context {
    pub fn nip(&self) -> &str {
        self.value.split('-').next().unwrap_or_default()
    }

    pub fn is_well_formed(&self) -> bool {
        let digits =
            |text: &str, length| text.len() == length && text.bytes().all(|byte| byte.is_ascii_digit());
        match (self.kind, self.value.split_once('-')) {
            (ContextKind::Nip, None) => ids::is_nip(&self.value),
            (ContextKind::InternalId, Some((nip, unit))) => ids::is_nip(nip) && digits(unit, 5),
            (ContextKind::NipVatUe, Some((nip, vat))) => ids::is_nip(nip) && (4..=14).contains(&vat.len()),
            (ContextKind::PeppolId, None) => {
                self.value.starts_with('P') && self.value.get(3..).is_some_and(|id| digits(id, 6))
            }
            _ => false,
        }
    }
}

/// How a login was made, as its UPOs state it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Proof {
    Token { reference: String },
    Signature { document_hash: String, seal: bool },
}

#[derive(Serialize, Deserialize)]
struct Challenge {
    text: String,
    issued: Moment,
    timestamp_ms: i64,
    used: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Login {
    pub id: i64,
    reference: String,
    pub context: Context,
    pub proof: Proof,
    #[serde(default)]
    pub holder: Holder,
    /// Of the certificate that signed it.
    pub subject: Option<Subject>,
    /// When its token ends.
    pub valid_to: Option<Timestamp>,
    /// As they were when its latest access token was issued.
    permissions: Option<Vec<Permission>>,
    started: Moment,
    decided: Moment,
    code: u16,
    detail: Option<String>,
    refresh_until: Option<Moment>,
    pub revoked: bool,
    pub tokens_issued: u32,
    /// Access tokens up to this serial no longer work.
    pub tokens_void: u32,
}

impl Login {
    pub fn get(tx: &Tx, id: i64) -> Result<Option<Self>> {
        tx.get("ksef_logins", id)
    }

    pub fn save(&self, tx: &Tx) -> Result<()> {
        tx.put("ksef_logins", self.id, self)
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.permissions.as_ref().is_none_or(|held| held.contains(&permission))
    }

    fn status(&self, now: Moment) -> u16 {
        match self.revoked {
            true => 425,
            false if now < self.decided => 100,
            false => self.code,
        }
    }
}

/// A login's final status other than 200, and its reason.
pub(super) type LoginFailure = (u16, &'static str);

/// Who asks to log in, and why they may not.
pub(super) struct Applicant {
    pub context: Context,
    pub proof: Proof,
    pub holder: Holder,
    pub subject: Option<Subject>,
    pub valid_to: Option<Timestamp>,
    pub failure: Option<LoginFailure>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TokenRequest {
    challenge: String,
    context_identifier: Context,
    encrypted_token: Binary,
    public_key_id: Option<Hash>,
}

pub(super) fn claimed_context(handler: &Handler) -> Option<String> {
    let context = match handler.target.route {
        KsefRoute::TokenLogin => handler.body::<TokenRequest>().ok()?.context_identifier,
        _ => xades::claimed_context(&handler.request.body)?,
    };
    Some(context.value)
}

pub(super) fn public_keys(handler: &mut Handler) -> HandlerResult {
    let describe = |usage| handler.keyring.describe(handler.tx, usage);
    Ok(wire::json(
        200,
        json!([describe(Usage::KsefTokenEncryption)?, describe(Usage::SymmetricKeyEncryption)?]),
    ))
}

pub(super) fn challenge(handler: &mut Handler) -> HandlerResult {
    let id = handler.tx.next_id("ksef_challenges")?;
    let timestamp = handler.reported_time(handler.now);
    let text = ids::reference(handler.tx, "CR", handler.now, id);
    let challenge =
        Challenge { text, issued: handler.now, timestamp_ms: timestamp.as_millisecond(), used: false };
    handler.tx.put("ksef_challenges", id, &challenge)?;
    Ok(wire::json(
        200,
        json!({
            "challenge": challenge.text,
            "timestamp": timestamp,
            "timestampMs": challenge.timestamp_ms,
            "clientIp": handler.request.address,
        }),
    ))
}

pub(super) fn by_token(handler: &mut Handler) -> HandlerResult {
    let request: TokenRequest = handler.body()?;
    if !request.context_identifier.is_well_formed() {
        return Err(invalid("'contextIdentifier.value' does not fit its type."));
    }
    let plain = keys::unwrap(
        handler,
        Usage::KsefTokenEncryption,
        request.public_key_id.as_ref(),
        &request.encrypted_token.0,
    )?;
    let challenge = spend_challenge(handler, &request.challenge)?;
    let plain = plain.and_then(|bytes| String::from_utf8(bytes).ok());
    let parts = plain.as_deref().map(|text| text.rsplit_once('|'));
    let (token, context) = (parts.flatten().unwrap_or_default().0, request.context_identifier);
    let valid_to = ksef_tokens::valid_to(handler.tx, token, &context)?;
    let failure = match parts {
        None => Some("The token is not wrapped with RSA-OAEP and SHA-256 under the current key."),
        Some(None) => Some("The plaintext is not token|timestampMs."),
        Some(Some((_, time))) if time.parse() != Ok(challenge.timestamp_ms) => {
            Some("The time is not the challenge's timestampMs.")
        }
        _ if token.is_empty() || token.starts_with("bad") => Some("The token is not valid."),
        _ if valid_to.is_some_and(|end| end <= handler.now.timestamp()) => Some("The token has expired."),
        _ => None,
    };
    let reference = match ksef_tokens::reference(token) {
        Some(own) => own.to_owned(),
        None => ids::reference(handler.tx, "EC", handler.now, handler.tx.next_id("ksef_logins")?),
    };
    let applicant = Applicant {
        context,
        proof: Proof::Token { reference },
        holder: Holder::of_token(handler.tx, token),
        subject: None,
        valid_to,
        failure: failure.map(|reason| (450, reason)),
    };
    start(handler, applicant)
}

pub(super) fn by_signature(handler: &mut Handler) -> HandlerResult {
    let (challenge, applicant) =
        xades::verify(handler.tx, &handler.request.body, handler.reported_time(handler.now))?;
    spend_challenge(handler, &challenge)?;
    start(handler, applicant)
}

fn spend_challenge(handler: &Handler, text: &str) -> Result<Challenge, KsefRefusal> {
    let id = ids::row(text).ok_or(refused(21111))?;
    let good = |challenge: &Challenge| {
        challenge.text == text && !challenge.used && handler.now < challenge.issued + CHALLENGE_LIFE
    };
    let mut challenge = handler.tx.get("ksef_challenges", id)?.filter(good).ok_or(refused(21111))?;
    challenge.used = true;
    handler.tx.put("ksef_challenges", id, &challenge)?;
    Ok(challenge)
}

fn start(handler: &mut Handler, applicant: Applicant) -> HandlerResult {
    let Applicant { context, proof, holder, subject, valid_to, failure } = applicant;
    let scripted = handler.faults.fire(|effect| match effect {
        Effect::LoginStatus { code } => Some((*code, "Scripted in the sandbox.")),
        _ => None,
    });
    let delay = handler.faults.fire(|effect| match effect {
        KsefEffect::SlowLogin { duration } => Some(*duration),
        _ => None,
    });
    let is_stranger =
        holder.permissions(handler.tx, &context)?.is_empty() && context.kind != ContextKind::PeppolId;
    let failure =
        scripted.or(failure).or(is_stranger.then_some((415, "The holder has no rights in the context.")));
    let id = handler.tx.next_id("ksef_logins")?;
    let login = Login {
        id,
        reference: ids::reference(handler.tx, "AU", handler.now, id),
        context,
        proof,
        holder,
        subject,
        valid_to,
        permissions: None,
        started: handler.now,
        decided: handler.now + delay.unwrap_or_default(),
        code: failure.map_or(200, |(code, _)| code),
        detail: failure.map(|(_, reason)| reason.to_owned()),
        refresh_until: None,
        revoked: false,
        tokens_issued: 0,
        tokens_void: 0,
    };
    login.save(handler.tx)?;
    let token = tokens::issue(handler, &login, Purpose::Authentication, handler.now + AUTHENTICATION_LIFE);
    Ok(wire::json(202, json!({ "referenceNumber": login.reference, "authenticationToken": token })))
}

pub(super) fn status(handler: &mut Handler) -> HandlerResult {
    let login = handler.login()?;
    if login.reference != handler.target.ids[0] {
        return Err(refused(21304));
    }
    let (method, category, method_code) = match login.proof {
        Proof::Token { .. } => ("Token", "Token", "token.ksef"),
        Proof::Signature { seal: true, .. } => ("QualifiedSeal", "XadesSignature", "xades.qualified-seal"),
        Proof::Signature { .. } => ("QualifiedSignature", "XadesSignature", "xades.qualified-signature"),
    };
    let code = login.status(handler.now);
    let details = login.detail.as_ref().filter(|_| code == login.code).map(|detail| [detail]);
    Ok(wire::json(
        200,
        json!({
            "startDate": handler.reported_time(login.started),
            "authenticationMethod": method,
            "authenticationMethodInfo": { "category": category, "code": method_code, "displayName": method },
            "status": { "code": code, "description": descriptions::login(code), "details": details },
            "isTokenRedeemed": login.refresh_until.is_some(),
            "refreshTokenValidUntil": login.refresh_until.map(|until| handler.reported_time(until)),
        }),
    ))
}

pub(super) fn redeem(handler: &mut Handler) -> HandlerResult {
    let mut login = handler.login()?.clone();
    if login.refresh_until.is_some() {
        return Err(exception(21301, "The tokens of this login have been redeemed already."));
    }
    let until = *login.refresh_until.insert(handler.now + REFRESH_LIFE);
    let access = access_token(handler, &mut login)?;
    Ok(wire::json(
        200,
        json!({ "accessToken": access, "refreshToken": tokens::issue(handler, &login, Purpose::Refresh, until) }),
    ))
}

pub(super) fn refresh(handler: &mut Handler) -> HandlerResult {
    Ok(wire::json(200, json!({ "accessToken": access_token(handler, &mut handler.login()?.clone())? })))
}

/// The access tokens outlive this, as they do on KSeF.
pub(super) fn logout(handler: &mut Handler) -> HandlerResult {
    Login { revoked: true, ..handler.login()?.clone() }.save(handler.tx)?;
    Ok(wire::empty(204))
}

fn access_token(handler: &Handler, login: &mut Login) -> Result<serde_json::Value, KsefRefusal> {
    let status = login.status(handler.now);
    if status != 200 {
        return Err(exception(21301, format!("The login's status is {status}.")));
    }
    if login.valid_to.is_some_and(|end| end <= handler.now.timestamp()) {
        return Err(exception(21301, "The token has expired."));
    }
    login.permissions = Some(login.holder.permissions(handler.tx, &login.context)?);
    login.tokens_issued += 1;
    login.save(handler.tx)?;
    Ok(tokens::issue(handler, login, Purpose::Access, handler.now + ACCESS_LIFE))
}
