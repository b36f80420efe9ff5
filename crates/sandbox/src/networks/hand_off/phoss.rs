//! The outbound API of phoss AP 0.12. A submission is answered after its first try at sending.

use serde_json::json;

use super::handler::{Handler, unescape};
use super::message::PeppolIdentifiers;
use super::{HandOff, HandOffEffect, HandOffOutcome};
use crate::error::Result;
use crate::wire::{self, Reply};

const NO_ENDPOINT: &str = "The SMP has no endpoint for this document type and process";

/// It needs no token.
pub(super) fn management(handler: &mut Handler) -> Reply {
    if handler.faults.fires(&HandOffEffect::StatusHidden) {
        return wire::json(200, json!({ "status.enabled": false }));
    }
    wire::json(200, json!({ "peppol.stage": stage(handler) }))
}

fn stage(handler: &mut Handler) -> &'static str {
    if handler.faults.fires(&HandOffEffect::LiveStage) { "prod" } else { "test" }
}

pub(super) fn submit(handler: &mut Handler) -> Result<Reply> {
    let request = handler.request;
    let segments: Vec<String> = request.path.split('/').skip(5).map(unescape).collect();
    let bare = |place: usize, scheme| segments[place].trim_start_matches(scheme).to_owned();
    let identifiers = PeppolIdentifiers {
        sender: bare(0, "iso6523-actorid-upis::"),
        receiver: bare(1, "iso6523-actorid-upis::"),
        document_type: bare(2, "busdox-docid-qns::"),
        process: bare(3, "cenbii-procid-ubl::"),
    };
    if !identifiers.are_well_formed() {
        return Ok(wire::json(400, json!("An identifier cannot be read.")));
    }
    let row = handler.tx.next_id("hand_offs")?;
    let id = request.parameter("sbdhInstanceID").unwrap_or_else(|| format!("instance-{row}"));
    let message = HandOff::new(handler, id, identifiers, &request.body);
    if message.outcome == HandOffOutcome::Invalid {
        return Ok(wire::json(422, json!("No transaction could be made of the document.")));
    }
    message.save(handler.tx, &request.body)?;

    let sent = status_of(&message, handler) == "sent";
    let success = sent && !handler.faults.fires(&HandOffEffect::ReportingFails);
    let report = json!({
        "sbdhInstanceIdentifier": message.id,
        "countryC1": segments[4],
        "smlDnsZone": format!("participant.sml.{}.tech.peppol.org.", stage(handler)),
        "lookupError": (message.outcome == HandOffOutcome::NoEndpoint).then_some(NO_ENDPOINT),
        "as4MessageId": format!("message-{row}@sandbox.invalid"),
        "c3EndpointUrl": "https://sandbox.invalid/as4",
        "sendingResult": if sent { "SUCCESS" } else { "TRANSPORT_ERROR" },
        "sendingSuccess": sent,
        "overallSuccess": success,
    });
    Ok(wire::json(if success { 200 } else { 422 }, report))
}

pub(super) fn status(handler: &mut Handler) -> Result<Reply> {
    // An id that was used twice reads as one that was never used.
    let Ok([message]) = <[HandOff; 1]>::try_from(handler.named()?) else { return Ok(wire::empty(404)) };
    let is_final = message.is_final(handler.now);
    let archived = is_final && handler.faults.fires(&HandOffEffect::Archived);
    if archived && handler.request.parameter("includeArchive").as_deref() != Some("true") {
        return Ok(wire::empty(404));
    }
    let (status, receiver) = (status_of(&message, handler), &message.receiver);
    let (attempts, error) = match (message.outcome, status) {
        (HandOffOutcome::Unregistered, _) => {
            (1, Some(format!("The participant ID '{receiver}' is not registered in the Peppol Network")))
        }
        (HandOffOutcome::NoEndpoint, _) => (9, Some(NO_ENDPOINT.to_owned())),
        (_, "sent") => (if message.final_at > message.taken_at { 2 } else { 1 }, None),
        _ => (if is_final { 5 } else { 1 }, Some("The receiving access point gave no receipt".to_owned())),
    };
    let rejected = is_final && message.outcome == HandOffOutcome::RejectedByReceiver;
    let transaction = json!({
        "sbdhInstanceID": message.id,
        "senderID": format!("iso6523-actorid-upis::{}", message.sender),
        "receiverID": format!("iso6523-actorid-upis::{receiver}"),
        "status": status,
        "attemptCount": attempts,
        "createdDT": message.taken_at,
        "completedDT": (status == "sent").then_some(message.final_at),
        "nextRetryDT": (!is_final).then_some(message.final_at),
        "errorDetails": error,
        "mlsStatus": if rejected { "received_re" } else { "pending" },
    });
    Ok(wire::json(200, transaction))
}

fn status_of(message: &HandOff, handler: &Handler) -> &'static str {
    match message.outcome {
        HandOffOutcome::Unregistered => "permanently_failed",
        HandOffOutcome::NoEndpoint => "failed",
        _ if !message.is_final(handler.now) => "failed",
        HandOffOutcome::Delivered | HandOffOutcome::RejectedByReceiver => "sent",
        _ => "permanently_failed",
    }
}
