//! The messages of Peppyrus's API, version 1, as its published clients use them.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::handler::Handler;
use super::message::{PeppolIdentifiers, uuid};
use super::{AccessPoint, HandOff, HandOffEffect, HandOffOutcome};
use crate::Effect;
use crate::error::Result;
use crate::wire::{self, Incoming, Reply};

pub(super) fn posted(request: &Incoming) -> Option<(PeppolIdentifiers, Vec<u8>)> {
    let body: Value = serde_json::from_slice(&request.body).ok()?;
    let field = |name: &str, scheme| Some(body[name].as_str()?.strip_prefix(scheme)?.to_owned());
    let identifiers = PeppolIdentifiers {
        sender: field("sender", "")?,
        receiver: field("recipient", "")?,
        document_type: field("documentType", "busdox-docid-qns::")?,
        process: field("processType", "cenbii-procid-ubl::")?,
    };
    identifiers.are_well_formed().then_some((identifiers, STANDARD.decode(field("fileContent", "")?).ok()?))
}

pub(super) fn send(handler: &mut Handler) -> Result<Reply> {
    let Some((identifiers, file)) = posted(handler.request) else {
        return Ok(wire::json(422, json!("A field is missing or cannot be read.")));
    };
    if identifiers.is_unregistered() {
        return Ok(wire::json(404, json!("The recipient is not on Peppol.")));
    }
    let id = uuid(handler.tx, &format!("peppyrus {}", handler.tx.next_id("hand_offs")?));
    let message = HandOff::new(handler, id, identifiers, &file);
    message.save(handler.tx, &file)?;
    Ok(wire::json(200, show(handler, &message, "outbox")?))
}

pub(super) fn message(handler: &mut Handler) -> Result<Reply> {
    let Some(message) = own(handler)? else { return super::inbound::message(handler) };
    Ok(wire::json(200, show(handler, &message, folder(handler, &message))?))
}

pub(super) fn report(handler: &mut Handler) -> Result<Reply> {
    let Some(message) = own(handler)? else { return Ok(wire::empty(404)) };
    let fatal =
        json!({ "id": "SANDBOX-1", "type": "FATAL", "location": "/", "message": "The document is invalid." });
    let (rules, transmission) = match message.outcome {
        HandOffOutcome::Invalid => (vec![fatal], None),
        HandOffOutcome::Delivered => (vec![], None),
        _ => (vec![], Some("The receiving access point gave no receipt.")),
    };
    Ok(wire::json(200, json!({ "validationRules": rules, "transmissionRules": transmission })))
}

/// Oldest first, which is the harder order for a caller who looks for a recent message.
pub(super) fn list(handler: &mut Handler) -> Result<Reply> {
    let lag = handler.faults.fire(|effect| match effect {
        Effect::ListLags { by } => Some(*by),
        _ => None,
    });
    let (request, listed_until) = (handler.request, (handler.now + -lag.unwrap_or_default()).timestamp());
    let selects = |name, value: &str| request.parameter(name).is_none_or(|it| it.eq_ignore_ascii_case(value));
    let mut all: Vec<HandOff> = handler
        .tx
        .records("SELECT record FROM hand_offs WHERE context = ? ORDER BY id", [&handler.faults.context])?;
    all.retain(|it| {
        (it.access_point == AccessPoint::Peppyrus && it.taken_at <= listed_until)
            && selects("folder", folder(handler, it))
            && selects("sender", &it.sender)
            && selects("receiver", &it.receiver)
    });
    let hides_confirmed = request.parameter("confirmed").is_none_or(|it| it == "false");
    if all.is_empty() || (handler.faults.fires(&HandOffEffect::Confirmed) && hides_confirmed) {
        return Ok(wire::json(404, json!("No message was found.")));
    }
    let number = |name| request.parameter(name).and_then(|it| it.parse::<usize>().ok()).filter(|&it| it > 0);
    let (size, page) = (number("perPage").unwrap_or(10), number("page").unwrap_or(1));
    let items = all.chunks(size).nth(page - 1).unwrap_or_default();
    let items = items.iter().map(|it| show(handler, it, folder(handler, it))).collect::<Result<Vec<_>>>()?;
    let meta = json!({ "pages": all.len().div_ceil(size), "currentPage": page, "itemCount": all.len() });
    Ok(wire::json(200, json!({ "items": items, "meta": meta })))
}

fn own(handler: &Handler) -> Result<Option<HandOff>> {
    Ok(handler.named()?.pop().filter(|it| Some(&it.context) == handler.faults.context.as_ref()))
}

fn folder(handler: &Handler, message: &HandOff) -> &'static str {
    match message.outcome {
        _ if !message.is_final(handler.now) => "outbox",
        HandOffOutcome::Delivered => "sent",
        _ => "failed",
    }
}

fn show(handler: &Handler, message: &HandOff, folder: &str) -> Result<Value> {
    let file: Option<Vec<u8>> =
        handler.tx.value("SELECT body FROM hand_offs WHERE name = ?", [&message.id])?;
    Ok(json!({
        "id": message.id,
        "sender": message.sender,
        "recipient": message.receiver,
        "direction": "OUT",
        "folder": folder,
        "fileContent": file.map(|bytes| STANDARD.encode(bytes)),
        "created": message.taken_at,
        "confirmed": false,
    }))
}
