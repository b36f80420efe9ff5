//! Asking what a login may do, whose it is, and when it ends. Any one right is enough to log in.

use std::time::Duration;

use kwit_core::{
    Secret, Sha256,
    connector::{Halt, LoginDetails, Rights},
    waits::before,
};
use serde_json::{Value, json};

use crate::{
    ksef::{
        api::{Call, CallError, Client, empty, json, replies::Referenced, routes},
        auth::{
            credential::{Credential, Login, stated_expiry},
            public_keys, start,
        },
        crypto::SessionKey,
        online,
    },
    signer::Signer,
};

/// A token that may manage others lists them all, from a small quota.
const MOST_PAGES: usize = 5;

pub async fn run(client: &mut Client<'_>) -> Result<LoginDetails, Halt> {
    let Credential { context, login } = start::credential(client).await?;
    let mut held = granted(client).await;
    let (holder, expires_at) = match &login {
        Login::Certificate(signer) => (Some(holder_of(signer)), None),
        Login::Token(token) => {
            let record = own_record(client, token).await.unwrap_or_default();
            // A token has only those of its author's rights that it was made with.
            if let Some(asked) = record["requestedPermissions"].as_array() {
                let asked = words(asked);
                held = held.map(|held| held.into_iter().filter(|it| asked.contains(it)).collect());
            }
            let valid_to = record["validTo"].as_str().and_then(|text| text.parse().ok());
            (
                record["authorIdentifier"]["value"].as_str().map(str::to_uppercase),
                valid_to.or(stated_expiry(token)),
            )
        }
    };
    let has = |right: &str| held.as_ref().map(|held| held.iter().any(|it| it == right));
    let mut rights = Rights {
        send: has("InvoiceWrite"),
        read: has("InvoiceRead"),
        see_all_sessions: has("Introspection"),
    };
    // The list may be missing or have gaps, as for rights that come through an office, so only a "yes" is believed.
    if rights.send != Some(true) {
        rights.send = is_allowed(open_session(client).await);
    }
    if rights.read != Some(true) {
        rights.read = is_allowed(list_invoices(client).await);
    }
    let holder = holder.map(|id| Sha256::of(format!("{id} in {}", context.value).as_bytes()));
    Ok(LoginDetails { rights, holder, expires_at, lost_send: false })
}

fn holder_of(signer: &Signer) -> String {
    let named = signer.subject.taxpayer.clone().or_else(|| signer.subject.unique_identifier.clone());
    named.unwrap_or_else(|| Sha256::of(&signer.certificate).to_string()).to_uppercase()
}

fn words<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    values.into_iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

async fn granted(client: &mut Client<'_>) -> Option<Vec<String>> {
    let call = Call::to(&routes::OWN_RIGHTS, "/permissions/query/personal/grants?pageSize=100");
    let list: Value = client.call(&call.json(&json!({"permissionState": "Active"})), json).await.ok()?;
    // A row that names a context is a right that this taxpayer has at another.
    let own = list["permissions"].as_array()?.iter().filter(|row| row["contextIdentifier"].is_null());
    let as_owner = list["ownerPermissions"].as_array().into_iter().flatten();
    Some(words(own.map(|row| &row["permissionScope"]).chain(as_owner)))
}

/// Only the newer list has dates, and it is not known to show a token its own record.
async fn own_record(client: &mut Client<'_>, token: &Secret<String>) -> Option<Value> {
    let reference = token.expose().split_once('|').map(|(reference, _)| reference);
    for path in ["/tokens/rev2?pageSize=100", "/tokens?pageSize=100"] {
        let mut call = Call::to(&routes::TOKENS, path);
        for _ in 0..MOST_PAGES {
            let Ok(list) = client.call(&call, json::<Value>).await else { break };
            let rows = list["tokens"].as_array().map_or(&[][..], Vec::as_slice);
            let is_own = |row: &&Value| reference.map_or(rows.len() == 1, |it| row["referenceNumber"] == it);
            if let Some(own) = rows.iter().find(is_own) {
                return Some(own.clone());
            }
            let Some(next) = list["continuationToken"].as_str().filter(|it| !it.is_empty()) else { break };
            call = call.continuing(Some(next.to_owned()));
        }
    }
    None
}

fn is_allowed(answer: Result<(), CallError>) -> Option<bool> {
    match answer {
        Ok(()) => Some(true),
        Err(CallError::Refused(refusal)) if refusal.lacks_permission() => Some(false),
        Err(_) => None,
    }
}

/// An empty session files nothing.
async fn open_session(client: &mut Client<'_>) -> Result<(), CallError> {
    let key = SessionKey::generate()?;
    let opened: Referenced =
        public_keys::open_session(client, &routes::OPEN_ONLINE, "/sessions/online", &key, json!({})).await?;
    // KSeF ends it by itself if this fails.
    online::close(client, &opened.reference_number).await.ok();
    Ok(())
}

async fn list_invoices(client: &mut Client<'_>) -> Result<(), CallError> {
    let from = before(client.state.ksef_time(client.now()), Duration::from_secs(3600));
    let filters = json!({"subjectType": "Subject1", "dateRange": {"dateType": "Invoicing", "from": from}});
    client
        .call(&Call::to(&routes::METADATA, "/invoices/query/metadata?pageSize=10").json(&filters), empty)
        .await
}
