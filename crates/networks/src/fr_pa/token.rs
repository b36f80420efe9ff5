//! OAuth 2 client credentials.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD};
use form_urlencoded::byte_serialize;
use http::{Request, header};
use jiff::Timestamp;
use kwit_core::{Secret, connector::Halt, waits::after};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    client::{Client, TOKEN},
    problems,
};
use crate::transport::{QuotaCharge, Reply, unreachable};

/// For a platform that states no lifetime. A 401 still renews the token sooner.
const ASSUMED_LIFE: Duration = Duration::from_secs(300);
const MARGIN: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Token {
    pub value: Secret<String>,
    pub renew_at: Timestamp,
}

/// Where the client id and secret go. Platforms differ.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Style {
    #[default]
    Basic,
    Form,
}

/// Tries `usual` and, if that is refused, the other style. Says which one worked.
pub async fn fetch(client: &Client<'_>, usual: Style) -> Result<(Token, Style), Halt> {
    let error = match ask(client, usual).await? {
        Ok(token) => return Ok((token, usual)),
        Err(error) => error,
    };
    let other = match usual {
        Style::Basic => Style::Form,
        Style::Form => Style::Basic,
    };
    let token = ask(client, other).await?.map_err(|_| problems::halt(problems::login_refused(error)))?;
    Ok((token, other))
}

/// The token, or the server's word for its refusal.
async fn ask(client: &Client<'_>, style: Style) -> Result<Result<Token, String>, Halt> {
    let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
    let (id, secret) =
        (encoded(&client.credential.client_id), encoded(client.credential.client_secret.expose()));
    let request =
        Request::post(client.token_url).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
    let request = match style {
        Style::Basic => request
            .header(header::AUTHORIZATION, format!("Basic {}", STANDARD.encode(format!("{id}:{secret}"))))
            .body("grant_type=client_credentials".into()),
        Style::Form => request
            .body(format!("grant_type=client_credentials&client_id={id}&client_secret={secret}").into()),
    };
    let request = request.map_err(|error| unreachable(&error.to_string()))?;
    let (account, now) = (client.account, client.account.now());
    let charge = QuotaCharge::Take(TOKEN.meter(account.seller));
    Ok(client.transport.call(TOKEN.name, account.quota, charge, request, |reply| read(reply, now)).await?)
}

fn read(reply: &Reply, now: Timestamp) -> Option<Result<Token, String>> {
    let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
    if !reply.status().is_success() {
        let word = body["error"].as_str().or(body["errorCode"].as_str());
        if matches!(word, Some("server_error" | "temporarily_unavailable")) {
            return None;
        }
        return word.or((reply.status() == 401).then_some("HTTP 401")).map(|word| Err(word.to_owned()));
    }
    let seconds = body["expires_in"].as_u64().or_else(|| body["expires_in"].as_str()?.parse().ok());
    let life = seconds.map_or(ASSUMED_LIFE, Duration::from_secs);
    let value = Secret::new(body["access_token"].as_str()?.to_owned());
    Some(Ok(Token { value, renew_at: after(now, life - MARGIN.min(life / 2)) }))
}
