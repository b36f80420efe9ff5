//! The buyer's access point. Like phase4, it remembers a message's id for ten minutes and no longer.

use jiff::SignedDuration;

use super::envelope::UserMessage;
use super::handler::Handler;
use super::signal::{self, As4Refusal};
use super::{PeppolEffect, PeppolMessage, pki, smp};
use crate::error::Result;
use crate::wire::Reply;

const REMEMBERED: SignedDuration = SignedDuration::from_mins(10);

pub(super) fn receive(handler: &mut Handler, message: UserMessage) -> Result<Reply> {
    let UserMessage {
        message_id,
        mut references,
        instance_id,
        sender,
        receiver,
        document_type,
        number,
        document,
    } = message;
    let refusal =
        |code, detail: &str| As4Refusal { about: Some(message_id.clone()), code, detail: detail.to_owned() };
    let scripted = handler.faults.fire(|effect| match effect {
        PeppolEffect::Error { code, detail, status } => Some((status.unwrap_or(200), refusal(*code, detail))),
        _ => None,
    });
    if let Some((status, refusal)) = scripted {
        return Ok(signal::error(handler, status, &refusal));
    }
    if !smp::serves(&receiver, &document_type) {
        return Ok(signal::error(handler, 200, &refusal(4, "PEPPOL:NOT_SERVICED")));
    }

    const SEEN: &str = "SELECT 1 FROM peppol_messages WHERE message_id = ? AND remembered_until > ?";
    let is_seen = handler.tx.value::<i64>(SEEN, (&message_id, handler.now))?.is_some();
    let delivered = !is_seen || handler.faults.fires(&PeppolEffect::DuplicateMissed);
    if delivered {
        crate::networks::hand_off::inbound::deliver(
            handler.tx,
            handler.now,
            &sender,
            &receiver,
            document.as_bytes(),
        )?;
    }
    let record = PeppolMessage {
        message_id: message_id.clone(),
        instance_id,
        sender,
        receiver,
        document_type,
        number,
        hash: pki::hash(&document),
        request_hash: pki::hash(&handler.request.body),
        taken_at: handler.now.timestamp(),
        delivered,
    };
    handler.tx.execute(
        "INSERT INTO peppol_messages (message_id, remembered_until, record) VALUES (?, ?, ?)",
        (&message_id, delivered.then(|| handler.now + REMEMBERED), serde_json::to_string(&record)?),
    )?;
    if !delivered && handler.faults.fires(&PeppolEffect::DuplicateError) {
        return Ok(signal::error(handler, 200, &refusal(4001, "The message id has been seen.")));
    }

    if handler.faults.fires(&PeppolEffect::WrongDigest) {
        references
            .iter_mut()
            .filter(|it| it.0.starts_with("cid:"))
            .for_each(|it| it.1 = pki::hash("another"));
    }
    let provider = pki::provider(handler.tx)?;
    let signer = if handler.faults.fires(&PeppolEffect::WrongSigner) {
        pki::sender()?
    } else {
        &provider.access_point
    };
    signal::receipt(handler, &message_id, &references, signer)
}
