//! OAuth tokens. A renewal may kill the refresh token that it spends, so it happens under the
//! keychain's lock, and its result is saved before it is used.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD};
use http::{
    Request, StatusCode,
    header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE},
};
use jiff::Timestamp;
use kwit_core::{
    Secret,
    connector::{Halt, Keys, Meter},
    waits::{after, before, between},
};
use serde::{Deserialize, Serialize};

use super::{
    api::{Client, build, form},
    credential::{Credential, Entry, expiry},
    problems,
    state::DAY,
};
use crate::{
    saved::{decode, encode},
    transport::{QuotaCharge, Reply},
};

/// The published lifetimes, for a token that does not state its own.
const ACCESS_LIFE: Duration = DAY.saturating_mul(90);
const REFRESH_LIFE: Duration = DAY.saturating_mul(365);

/// An access token is renewed this long before its end, so that a person has time to log in again
/// if the renewal is refused.
const RENEW_AHEAD: Duration = DAY.saturating_mul(30);

/// The reply holds the only copy of the new tokens, so it is worth this many timeouts.
const PATIENCE: u32 = 3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub generation: u32,
    pub access: Secret<String>,
    refresh: Secret<String>,
    access_until: Timestamp,
    renew_at: Timestamp,
}

#[derive(Deserialize)]
struct Issued {
    access_token: Secret<String>,
    refresh_token: Option<Secret<String>>,
}

/// Why the tokens at hand will not do.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    /// There are none, or they have run out.
    Any,
    /// ANAF refused the access token of this generation.
    NewerThan(u32),
    /// They work, and it is time to renew them.
    Early,
}

impl Need {
    fn is_met_by(self, tokens: &Tokens, now: Timestamp) -> bool {
        match self {
            Self::Any => now < tokens.access_until,
            Self::NewerThan(refused) => tokens.generation > refused,
            Self::Early => now < tokens.renew_at,
        }
    }
}

/// Tokens that are in date.
pub async fn tokens(client: Client<'_>) -> Result<Tokens, Halt> {
    obtain(client, Need::Any).await
}

pub async fn replace(client: Client<'_>, refused: &Tokens) -> Result<Tokens, Halt> {
    obtain(client, Need::NewerThan(refused.generation)).await
}

/// Renews the login in good time, so that it lasts while no invoice is sent. Gives the next time.
pub async fn keep_alive(client: Client<'_>) -> Result<Option<Timestamp>, Halt> {
    Ok(Some(obtain(client, Need::Early).await?.renew_at))
}

async fn obtain(client: Client<'_>, need: Need) -> Result<Tokens, Halt> {
    let (account, keychain) = (client.account, client.account.keychain);
    let credential = Credential::read(account.credential).map_err(problems::unreadable_credential)?;
    let current = |keys: Option<&Keys>| match keys {
        Some(keys) => decode::<Tokens>(&keys.state).map(Some),
        None => Ok(uploaded(&credential)),
    };
    let is_good = |tokens: &Tokens| need.is_met_by(tokens, account.now());
    if let Some(tokens) = current(keychain.keys().await?.as_ref())?.filter(is_good) {
        return Ok(tokens);
    }

    let lock = keychain.lock().await?;
    let old = match current(lock.keys.as_ref()) {
        // Another worker may have renewed them since the first look.
        Ok(Some(tokens)) if is_good(&tokens) => return keychain.unlock(lock, None).await.map(|()| tokens),
        Ok(old) => old,
        Err(unreadable) => return keychain.unlock(lock, None).await.and(Err(unreadable.into())),
    };
    let still_works = need == Need::Early && old.as_ref().is_some_and(|old| account.now() < old.access_until);
    let renewed = renew(client, &credential, old.as_ref(), still_works).await;
    let now = account.now();
    let (keys, result) = match (renewed, old) {
        (Ok(Ok(tokens)), _) => {
            let expires_at = expiry(&tokens.refresh).unwrap_or(after(now, REFRESH_LIFE));
            (Some(tokens.keys(expires_at)), Ok(tokens))
        }
        (Ok(Err(error)), Some(old)) if still_works => {
            tracing::warn!(error, "ANAF refused to renew a login, which now ends with its access token");
            let tokens = Tokens { renew_at: after(now, DAY).min(old.access_until), ..old };
            (Some(tokens.keys(tokens.access_until)), Ok(tokens))
        }
        (Ok(Err(error)), old) => {
            let ended_at = lock.keys.as_ref().map_or(now, |keys| keys.expires_at.min(now));
            (old.map(|old| old.keys(ended_at)), Err(problems::login_refused(&error)))
        }
        (Err(halt), _) => (None, Err(halt)),
    };
    keychain.unlock(lock, keys).await?;
    result
}

/// The inner error is ANAF's word for its refusal.
async fn renew(
    client: Client<'_>,
    credential: &Credential,
    old: Option<&Tokens>,
    still_works: bool,
) -> Result<Result<Tokens, String>, Halt> {
    let latest = old
        .filter(|old| old.generation > 0)
        .map(|old| Entry::Tokens { refresh: old.refresh.clone(), access: None });
    // The uploaded token is a last resort, in case rotation has left it alive. While the access
    // token works it is not risked, as a server may answer reuse by ending the whole login.
    let fallback = (latest.is_none() || !still_works).then_some(&credential.entry);
    let mut refusal = String::new();
    for entry in latest.iter().chain(fallback) {
        match exchange(client, credential, entry).await? {
            Ok((access, refresh)) => {
                let (now, generation) = (client.account.now(), old.map_or(0, |old| old.generation) + 1);
                let access_until =
                    expiry(&access).filter(|&end| end > now).unwrap_or(after(now, ACCESS_LIFE));
                let renew_at = before(access_until, RENEW_AHEAD.min(between(now, access_until) / 3));
                return Ok(Ok(Tokens { generation, access, refresh, access_until, renew_at }));
            }
            Err(error) => refusal = error,
        }
    }
    Ok(Err(refusal))
}

type Pair = (Secret<String>, Secret<String>);

async fn exchange(
    client: Client<'_>,
    credential: &Credential,
    entry: &Entry,
) -> Result<Result<Pair, String>, Halt> {
    let (mut fields, spent) = match entry {
        Entry::Code { code, redirect_uri } => (
            vec![
                ("grant_type", "authorization_code"),
                ("code", code.expose()),
                ("redirect_uri", redirect_uri),
            ],
            None,
        ),
        Entry::Tokens { refresh, .. } => {
            (vec![("grant_type", "refresh_token"), ("refresh_token", refresh.expose())], Some(refresh))
        }
    };
    fields.push(("token_content_type", "jwt"));
    let basic = STANDARD.encode(format!("{}:{}", credential.client_id, credential.client_secret.expose()));
    let request = Request::post(format!("{}/token", client.settings.login_url))
        .header(AUTHORIZATION, format!("Basic {basic}"))
        .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
        .header(ACCEPT, "application/json");
    let request = build(request, form(&fields).into())?;
    // Another host than the API, so its faults are kept from the breaker.
    let meter = Meter::new("", "login");
    let read = |reply: &Reply| match reply.status() {
        StatusCode::OK => {
            let issued: Issued = serde_json::from_slice(reply.body()).ok()?;
            Some(Ok((issued.access_token, issued.refresh_token.or(spent.cloned())?)))
        }
        StatusCode::BAD_REQUEST | StatusCode::UNAUTHORIZED => {
            let body: serde_json::Value = serde_json::from_slice(reply.body()).ok()?;
            let error = body.get("error")?.as_str()?;
            (!matches!(error, "server_error" | "temporarily_unavailable")).then(|| Err(error.to_owned()))
        }
        _ => None,
    };
    let transport = client.transport.with_patience(PATIENCE);
    Ok(transport.call("anaf-token", client.account.quota, QuotaCharge::Take(meter), request, read).await?)
}

/// An access token that came with the credential is used while it lasts, which rotates nothing.
fn uploaded(credential: &Credential) -> Option<Tokens> {
    let Entry::Tokens { refresh, access: Some(access) } = &credential.entry else { return None };
    let access_until = expiry(access)?;
    let renew_at = before(access_until, RENEW_AHEAD);
    Some(Tokens { generation: 0, access: access.clone(), refresh: refresh.clone(), access_until, renew_at })
}

impl Tokens {
    fn keys(&self, expires_at: Timestamp) -> Keys {
        Keys { generation: self.generation, state: encode(self), expires_at }
    }
}
