//! Getting and keeping an access token.

pub mod credential;
#[cfg(test)]
pub mod fixtures;
pub mod public_keys;
mod signed_request;
pub mod start;
mod xades;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Secret,
    connector::Halt,
    waits::{self, after, between},
};
use serde::{Deserialize, Serialize};

use super::{
    api::{Call, CallError, Client, code, json, replies, routes},
    problems,
};
use crate::transport::Failure;

/// How long a step waits for a login before it leaves the rest to a later one. A qualified
/// certificate can take minutes, while its issuer is consulted.
const LOGIN_WAITS_MS: [u64; 5] = [0, 50, 150, 300, 500];
/// A token that seems to live less than this shows that a clock has moved since the login.
const SHORTEST_LIFE: Duration = Duration::from_secs(60);
const USUAL_LIFE: Duration = Duration::from_secs(15 * 60);
const RENEWAL_RETRY: Duration = Duration::from_secs(30);

/// All times are by our clock.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub access: Secret<String>,
    #[serde(default)]
    pub issued_at: Timestamp,
    pub renew_at: Timestamp,
    pub expires_at: Timestamp,
    /// Gone once a refresh has failed.
    refresh: Option<Secret<String>>,
    refresh_until: Timestamp,
}

/// A login that KSeF is still checking.
#[derive(Clone, Serialize, Deserialize)]
pub struct PendingLogin {
    reference: String,
    token: Secret<String>,
    started_at: Timestamp,
    expires_at: Timestamp,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Token {
    token: Secret<String>,
    #[serde(default, deserialize_with = "replies::instant")]
    valid_until: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    access_token: Token,
    refresh_token: Option<Token>,
}

/// A token that will last for the next call. It is renewed when four fifths of its life are gone.
pub async fn access_token(client: &mut Client<'_>) -> Result<Secret<String>, Halt> {
    if client.state.tokens.as_ref().is_none_or(|tokens| tokens.renew_at <= client.now()) {
        let renewed = renew(client).await;
        let now = client.now();
        match (renewed, &mut client.state.tokens) {
            (Ok(()), _) => client.save().await?,
            (Err(halt @ (Halt::Credential { .. } | Halt::Interrupted)), _) => return Err(halt),
            // This is what renewing early is for.
            (Err(_), Some(old)) if after(now, RENEWAL_RETRY) < old.expires_at => {
                old.renew_at = after(now, RENEWAL_RETRY);
            }
            (Err(halt), _) => return Err(halt),
        }
    }
    client.state.tokens.as_ref().map(|tokens| tokens.access.clone()).ok_or(Halt::Interrupted)
}

async fn renew(client: &mut Client<'_>) -> Result<(), Halt> {
    let now = client.now();
    if let Some(old) =
        client.state.tokens.clone().filter(|old| old.refresh.is_some() && now < old.refresh_until)
    {
        let call = Call::to(&routes::REFRESH, "/auth/token/refresh");
        match client.call_with(old.refresh.as_ref(), &call, json::<Issued>).await {
            Ok(issued) => {
                keep(client, issued.access_token, old.refresh, old.refresh_until);
                return Ok(());
            }
            Err(error @ CallError::Failed(Failure::Halted(_) | Failure::Unreachable(_))) => {
                return Err(error.into());
            }
            // A login that a person signed cannot be made again.
            Err(error @ CallError::Failed(_)) if client.state.signed_request.is_some() => {
                return Err(error.into());
            }
            Err(_) => client.state.tokens = Some(Tokens { refresh: None, ..old }),
        }
    }
    log_in(client).await
}

/// Logs in with the credential, or carries on with a login that is under way.
pub async fn log_in(client: &mut Client<'_>) -> Result<(), Halt> {
    let mut result = log_in_once(client).await;
    if matches!(result, Err(Halt::Credential { retest: true, .. })) && start::has_two_ways(client).await? {
        client.state.presents_otherwise ^= true;
        if client.state.presents_otherwise {
            result = log_in_once(client).await;
            client.state.presents_otherwise = !matches!(result, Err(Halt::Credential { .. }));
        }
    }
    result
}

async fn log_in_once(client: &mut Client<'_>) -> Result<(), Halt> {
    let login = match client.state.login.take().filter(|login| client.now() < login.expires_at) {
        Some(login) => login,
        None => start::with_credential(client).await?,
    };
    let issued = match redeem(client, &login).await {
        Ok(issued) => issued,
        Err(CallError::Failed(Failure::Halted(halt @ (Halt::WaitUntil(_) | Halt::Throttled(_))))) => {
            client.state.login = Some(login);
            return Err(halt);
        }
        Err(error @ CallError::Failed(_)) if client.state.signed_request.is_some() => {
            client.state.login = Some(login);
            return Err(error.into());
        }
        Err(CallError::Refused(refusal)) if refusal.code == Some(code::DECEASED) => {
            return Err(problems::credential_refused(refusal.explain(problems::deceased()), false));
        }
        // Tokens can be redeemed once only, so after any doubt the next login starts afresh.
        Err(error) => return Err(error.into()),
    };
    let refresh_life = issued.refresh_token.as_ref().map_or(Duration::ZERO, |refresh| life(client, refresh));
    let refresh = issued.refresh_token.map(|refresh| refresh.token);
    keep(client, issued.access_token, refresh, after(client.now(), refresh_life));
    Ok(())
}

async fn redeem(client: &Client<'_>, login: &PendingLogin) -> Result<Issued, CallError> {
    let age = || between(login.started_at, client.now());
    let looks = if age() < Duration::from_secs(1) { LOGIN_WAITS_MS.len() } else { 1 };
    for &wait in &LOGIN_WAITS_MS[..looks] {
        if wait > 0 {
            tokio::time::sleep(Duration::from_millis(wait)).await;
        }
        let status = status_of(client, login).await?;
        match status.code {
            100 => {}
            200 => {
                let call = Call::to(&routes::REDEEM, "/auth/token/redeem");
                return client.call_with(Some(&login.token), &call, json).await;
            }
            _ => return Err(problems::login_failed(&status).into()),
        }
    }
    let wait = waits::poll(age(), client.account.random.fraction()).min(Duration::from_secs(30));
    Err(Halt::WaitUntil(after(client.now(), wait)).into())
}

/// API 2.10.0 brings `rev2`, and from 2027-06-15 the older route is to answer 410. No login here is
/// old enough to have expired, which is the 410's other meaning.
async fn status_of(client: &Client<'_>, login: &PendingLogin) -> Result<replies::Status, CallError> {
    #[derive(Deserialize)]
    struct Checked {
        status: replies::Status,
    }

    let at = |path: &str| Call::to(&routes::LOGIN_STATUS, format!("{path}/{}", login.reference));
    let mut checked = client.call_with(Some(&login.token), &at("/auth"), json::<Checked>).await;
    if checked.as_ref().is_err_and(|error| error.is_status(410)) {
        checked = client.call_with(Some(&login.token), &at("/auth/rev2"), json).await;
    }
    Ok(checked?.status)
}

fn keep(client: &mut Client<'_>, access: Token, refresh: Option<Secret<String>>, refresh_until: Timestamp) {
    let (now, life) = (client.now(), life(client, &access));
    let (renew_at, expires_at) = (after(now, life / 5 * 4), after(now, life));
    client.state.tokens =
        Some(Tokens { access: access.token, issued_at: now, renew_at, expires_at, refresh, refresh_until });
}

fn life(client: &Client<'_>, token: &Token) -> Duration {
    token.valid_until.map_or(USUAL_LIFE, |end| client.state.time_left(client.now(), end).max(SHORTEST_LIFE))
}
