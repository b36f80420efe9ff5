//! The Ministry's public keys, to which tokens and session keys are encrypted.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use kwit_core::{connector::Halt, waits::after};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::ksef::{
    api::{Call, CallError, Client, code, json, replies, routes},
    crypto::{self, SessionKey},
    problems,
};

const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Copy)]
pub enum Usage {
    Token,
    SessionKey,
}

impl Usage {
    fn as_str(self) -> &'static str {
        match self {
            Self::Token => "KsefTokenEncryption",
            Self::SessionKey => "SymmetricKeyEncryption",
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PublicKey {
    certificate: String,
    public_key_id: Option<String>,
    #[serde(default, deserialize_with = "replies::instant")]
    valid_from: Option<Timestamp>,
    #[serde(default, deserialize_with = "replies::instant")]
    valid_to: Option<Timestamp>,
    usage: Vec<String>,
}

pub struct WrappedKey {
    pub ciphertext: String,
    pub key_id: Option<String>,
}

pub async fn wrap(client: &mut Client<'_>, usage: Usage, secret: &[u8]) -> Result<WrappedKey, Halt> {
    let listed = list(client).await?;
    let wrapped = choose(&listed, usage.as_str(), client.state.ksef_time(client.now())).and_then(|key| {
        let der = BASE64_STANDARD.decode(&key.certificate).ok()?;
        let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
        let ciphertext = crypto::wrap(certificate.public_key().raw, secret)?;
        Some(WrappedKey { ciphertext, key_id: key.public_key_id.clone() })
    });
    client.state.doubts_keys = wrapped.is_none();
    wrapped.ok_or_else(|| problems::unavailable(problems::senseless("it lists no usable public key")))
}

/// Opens a session of either kind under `key`, with the other fields that `request` holds.
pub async fn open_session<T: serde::de::DeserializeOwned>(
    client: &mut Client<'_>,
    route: &'static routes::Route,
    path: &str,
    key: &SessionKey,
    mut request: Value,
) -> Result<T, CallError> {
    request["formCode"] = json!({"systemCode": "FA (3)", "schemaVersion": "1-0E", "value": "FA"});
    call_under(client, route, path, key, request).await
}

/// Makes a call that hands KSeF `key`. If the public key turns out to be withdrawn, it is tried
/// once more with the current one.
pub async fn call_under<T: serde::de::DeserializeOwned>(
    client: &mut Client<'_>,
    route: &'static routes::Route,
    path: &str,
    key: &SessionKey,
    mut request: Value,
) -> Result<T, CallError> {
    // A login comes first, since it tells KSeF's time, by which the key is chosen.
    super::access_token(client).await?;
    let mut refetched = false;
    loop {
        let wrapped = wrap(client, Usage::SessionKey, &key.key).await?;
        request["encryption"] = json!({
            "encryptedSymmetricKey": wrapped.ciphertext,
            "initializationVector": crypto::base64(key.iv),
            "publicKeyId": wrapped.key_id,
        });
        match client.call(&Call::to(route, path).json(&request), json).await {
            Err(error) if error.code() == Some(code::KEY_WITHDRAWN) && !refetched => {
                (client.state.doubts_keys, refetched) = (true, true);
            }
            result => return result,
        }
    }
}

/// One account fetches the list for all, since the call counts against the address's quota.
async fn list(client: &Client<'_>) -> Result<Vec<PublicKey>, Halt> {
    let (cache, subject) = (client.account.cache, format!("public keys {}", client.url));
    if !client.state.doubts_keys
        && let Some(listed) = cache.recall(&subject).await?.and_then(|it| serde_json::from_slice(&it).ok())
    {
        return Ok(listed);
    }
    let call = Call::to(&routes::PUBLIC_KEYS, "/security/public-key-certificates");
    let listed: Vec<PublicKey> = client.call_with(None, &call, json).await?;
    let now = client.now();
    let end = |usage: Usage| choose(&listed, usage.as_str(), client.state.ksef_time(now))?.valid_to;
    let ends = [Usage::Token, Usage::SessionKey].into_iter().filter_map(end);
    let life = ends.map(|end| client.state.time_left(now, end)).fold(KEPT_FOR, Duration::min);
    cache.keep(&subject, serde_json::to_vec(&listed).unwrap_or_default(), after(now, life)).await?;
    Ok(listed)
}

/// The newest key that is valid `now`. If none is, the clock is likelier wrong than the list.
fn choose<'a>(listed: &'a [PublicKey], usage: &str, now: Timestamp) -> Option<&'a PublicKey> {
    let valid = |key: &PublicKey| key.valid_from <= Some(now) && key.valid_to.is_none_or(|end| now < end);
    let fitting = listed.iter().filter(|key| key.usage.iter().any(|each| each == usage));
    fitting.max_by_key(|key| (valid(key), key.valid_from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_valid_key_of_the_right_use_is_chosen() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let key = |name: &str, usage: &str, from, to| PublicKey {
            certificate: name.to_owned(),
            public_key_id: None,
            valid_from: Some(at(from)),
            valid_to: Some(at(to)),
            usage: vec![usage.to_owned()],
        };
        let listed = [key("new", "a", 50, 70), key("old", "a", 0, 90), key("other", "b", 55, 99)];
        let chosen = [10, 60, 80].map(|now| &choose(&listed, "a", at(now)).unwrap().certificate);
        assert_eq!(chosen, ["old", "new", "old"]);
        assert!(choose(&listed, "c", at(60)).is_none());
    }
}
