//! A seller's right to send invoices with attachments, and the test system's routes that change it.

use serde::Deserialize;
use serde_json::json;

use super::handler::Handler;
use super::refusal::{HandlerResult, invalid};
use super::{calendar, ids};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::wire;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AttachmentRequest {
    nip: String,
    expected_end_date: Option<jiff::civil::Date>,
}

fn setting(nip: &str) -> String {
    format!("ksef attachments {nip}")
}

/// When a seller's right to send attachments ends. Every seller has it until it is revoked.
pub(super) fn revoked_at(tx: &Tx, nip: &str) -> Result<Option<Moment>> {
    tx.setting(&setting(nip))
}

pub(super) fn status(handler: &mut Handler) -> HandlerResult {
    let end = revoked_at(handler.tx, handler.context()?.nip())?;
    let allowed = end.is_none_or(|end| handler.now < end);
    Ok(wire::json(
        200,
        json!({ "isAttachmentAllowed": allowed, "revokedDate": end.map(|end| handler.reported_time(end)) }),
    ))
}

pub(super) fn grant(handler: &mut Handler) -> HandlerResult {
    handler.tx.unset(&setting(&handler.body::<AttachmentRequest>()?.nip))?;
    Ok(wire::empty(200))
}

pub(super) fn revoke(handler: &mut Handler) -> HandlerResult {
    let request: AttachmentRequest = handler.body()?;
    if !ids::is_nip(&request.nip) {
        return Err(invalid("'nip' is not a NIP."));
    }
    handler
        .tx
        .set(&setting(&request.nip), &request.expected_end_date.map_or(handler.now, calendar::start_of))?;
    Ok(wire::empty(200))
}
