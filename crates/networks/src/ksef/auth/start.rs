//! Starting a login: with the credential's token or certificate, or with a request that a person has signed.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Sha256,
    connector::{Halt, LoginRequest},
    waits::after,
};
use serde::Deserialize;
use serde_json::json;

use super::{
    PendingLogin, Token,
    credential::{Context, Credential, Login, has_ksef_serial},
    life,
    public_keys::{self, Usage},
    signed_request, xades,
};
use crate::{
    credential_values::CredentialValues,
    ksef::{
        api::{Call, CallError, Client, code, json, routes},
        problems,
    },
    offload::offload,
    signer::Signer,
};

const CHALLENGE_LIFE: Duration = Duration::from_secs(600);

pub async fn credential(client: &Client<'_>) -> Result<Credential, Halt> {
    let material = client.account.credential.clone();
    offload(move || Credential::read(&material)).await?.map_err(|why| unreadable(&why))
}

fn context(client: &Client<'_>) -> Result<Context, Halt> {
    Context::read(CredentialValues(client.account.credential)).map_err(|why| unreadable(&why))
}

fn unreadable(why: &str) -> Halt {
    problems::credential_refused(problems::unreadable(why), false)
}

/// KSeF's own certificate for a holder who is known by fingerprint stands for that holder, so it is
/// presented by its subject. No source confirms that, and so the other way is tried too.
fn is_in_doubt(signer: &Signer) -> bool {
    signer.subject.taxpayer.is_none() && has_ksef_serial(&signer.serial_hex)
}

pub(super) async fn has_two_ways(client: &Client<'_>) -> Result<bool, Halt> {
    Ok(client.state.signed_request.is_none()
        && matches!(credential(client).await?.login, Login::Certificate(signer) if is_in_doubt(&signer)))
}

pub(super) async fn with_credential(client: &mut Client<'_>) -> Result<PendingLogin, Halt> {
    if client.state.signed_request.is_some() {
        return Err(problems::credential_refused(problems::signed_login_over(), false));
    }
    let credential = credential(client).await?;
    let mut started = submit(client, &credential).await;
    if started.as_ref().is_err_and(|error| error.code() == Some(code::KEY_WITHDRAWN)) {
        client.state.doubts_keys = true;
        started = submit(client, &credential).await;
    }
    started.map_err(|error| match (error.code(), error) {
        (Some(code::BAD_CHALLENGE | code::KEY_WITHDRAWN | code::UNREADABLE) | None, error) => error.into(),
        (Some(_), CallError::Refused(refusal)) => {
            problems::credential_refused(refusal.explain(problems::login_refused()), true)
        }
        (Some(_), error) => error.into(),
    })
}

pub async fn request_to_sign(client: &mut Client<'_>, by_fingerprint: bool) -> Result<LoginRequest, Halt> {
    let context = context(client)?;
    let expires_at = after(client.now(), CHALLENGE_LIFE);
    let Challenge { challenge, .. } = challenge(client).await?;
    let document = xades::Request { challenge: &challenge, context: &context, by_fingerprint }.unsigned();
    Ok(LoginRequest { document, expires_at })
}

/// Makes this the client's login, unless it is that already. A challenge works once, so the request cannot
/// be sent twice.
pub async fn with_signed(client: &mut Client<'_>, signed: &str) -> Result<(), Halt> {
    let hash = Some(Sha256::of(signed.as_bytes()));
    if client.state.signed_request == hash {
        return Ok(());
    }
    let context = context(client)?;
    signed_request::check(signed, &context)
        .map_err(|problem| problems::credential_refused(*problem, false))?;
    let call = Call::to(&routes::XADES_LOGIN, "/auth/xades-signature").xml(signed.to_owned());
    let login = begin(client, &call).await.map_err(|error| match error {
        CallError::Refused(refusal) => {
            let problem = problems::signed_request_refused(refusal.code == Some(code::BAD_CHALLENGE));
            problems::credential_refused(refusal.explain(problem), false)
        }
        error => error.into(),
    })?;
    (client.state.signed_request, client.state.login, client.state.tokens) = (hash, Some(login), None);
    client.state.knows_holder = false;
    client.save().await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Challenge {
    challenge: String,
    timestamp_ms: i64,
}

/// It says nothing of the credential, so no refusal of it may be blamed on that.
async fn challenge(client: &mut Client<'_>) -> Result<Challenge, Halt> {
    let challenge: Challenge =
        client.call_with(None, &Call::to(&routes::CHALLENGE, "/auth/challenge"), json).await?;
    let ksef_time = Timestamp::from_millisecond(challenge.timestamp_ms).unwrap_or_else(|_| client.now());
    client.state.skew = ksef_time.duration_since(client.now());
    Ok(challenge)
}

async fn submit(client: &mut Client<'_>, credential: &Credential) -> Result<PendingLogin, CallError> {
    let (Challenge { challenge, timestamp_ms }, context) = (challenge(client).await?, &credential.context);
    let call = match &credential.login {
        Login::Token(token) => {
            let secret = format!("{}|{timestamp_ms}", token.expose());
            let wrapped = public_keys::wrap(client, Usage::Token, secret.as_bytes()).await?;
            Call::to(&routes::TOKEN_LOGIN, "/auth/ksef-token").json(&json!({
                "challenge": challenge,
                "contextIdentifier": {"type": context.kind, "value": context.value},
                "encryptedToken": wrapped.ciphertext,
                "publicKeyId": wrapped.key_id,
            }))
        }
        Login::Certificate(signer) => {
            let by_fingerprint = match is_in_doubt(signer) {
                true => signer.subject.unique_identifier.is_some() == client.state.presents_otherwise,
                false => signer.subject.taxpayer.is_none(),
            };
            let request = xades::Request { challenge: &challenge, context, by_fingerprint };
            let signed = xades::signed_request(&request, signer, client.state.ksef_time(client.now()));
            Call::to(&routes::XADES_LOGIN, "/auth/xades-signature")
                .xml(signed.ok_or_else(|| problems::local_fault("signing failed"))?)
        }
    };
    begin(client, &call).await
}

async fn begin(client: &Client<'_>, call: &Call) -> Result<PendingLogin, CallError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Started {
        reference_number: String,
        authentication_token: Token,
    }

    let started: Started = client.call_with(None, call, json).await?;
    Ok(PendingLogin {
        reference: started.reference_number,
        started_at: client.now(),
        expires_at: after(client.now(), life(client, &started.authentication_token)),
        token: started.authentication_token.token,
    })
}
