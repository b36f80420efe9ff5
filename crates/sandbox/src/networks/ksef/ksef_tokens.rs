//! The tokens that people make in KSeF to log in with. Any text serves as one. One in KSeF's own form,
//! `reference|context|exp-YYYYMMDD|secret`, has that reference and ends at noon UTC on that day.

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde_json::json;

use super::KsefRoute;
use super::auth::{Context, Proof};
use super::handler::Handler;
use super::permissions::Holder;
use super::refusal::HandlerResult;
use crate::error::Result;
use crate::store::Tx;
use crate::wire;

pub(super) fn reference(token: &str) -> Option<&str> {
    token.split_once('|').map(|(reference, _)| reference).filter(|reference| reference.len() == 36)
}

pub(super) fn valid_to(tx: &Tx, token: &str, context: &Context) -> Result<Option<Timestamp>> {
    let stated = token.split('|').nth(2).and_then(|part| part.strip_prefix("exp-")?.parse::<Date>().ok());
    let stated = stated.and_then(|day| TimeZone::UTC.to_timestamp(day.at(12, 0, 0, 0)).ok());
    Ok(Holder::of_token(tx, token).grant(tx, context)?.and_then(|grant| grant.valid_to).or(stated))
}

/// A token sees itself alone. Only the newer of the two lists has dates.
pub(super) fn list(handler: &mut Handler) -> HandlerResult {
    handler.page_size(100)?;
    let login = handler.login()?;
    let Proof::Token { reference } = &login.proof else {
        return Ok(wire::json(200, json!({ "tokens": [] })));
    };
    let mut token = json!({
        "referenceNumber": reference,
        "authorIdentifier": login.holder,
        "contextIdentifier": login.context,
        "description": "Token z piaskownicy",
        "requestedPermissions": login.holder.permissions(handler.tx, &login.context)?,
        "dateCreated": "2026-02-01T00:00:00Z",
        "status": "Active",
    });
    if handler.target.route == KsefRoute::TokensRev2 {
        token["status"] = json!({ "code": "Active", "displayName": "Aktywny" });
        token["validFrom"] = token["dateCreated"].clone();
        token["validTo"] = json!(login.valid_to);
    }
    Ok(wire::json(200, json!({ "tokens": [token] })))
}
