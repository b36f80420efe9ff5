//! Online sessions: one invoice a call.

use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::json;

use super::crypto::{Binary, Hash, sha256};
use super::document::{self, FormCode, InvoiceFailure};
use super::handler::Handler;
use super::intake::{self, IncomingDocument};
use super::invoice::Invoice;
use super::refusal::{HandlerResult, KsefRefusal, invalid, refused};
use super::session::{Encryption, Session};
use super::session_limits::SessionLimits;
use super::{KsefEffect, SessionKind};
use crate::error::Result;
use crate::wire;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OpenRequest {
    form_code: FormCode,
    encryption: Encryption,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SendRequest {
    invoice_hash: Hash,
    invoice_size: NonZeroUsize,
    encrypted_invoice_hash: Hash,
    encrypted_invoice_size: NonZeroUsize,
    encrypted_invoice_content: Binary,
    offline_mode: Option<bool>,
    hash_of_corrected_invoice: Option<Hash>,
}

pub(super) fn open(handler: &mut Handler) -> HandlerResult {
    let request: OpenRequest = handler.body()?;
    let session = Session::open(handler, &request.form_code, &request.encryption, None)?;
    Ok(wire::json(
        201,
        json!({ "referenceNumber": session.reference, "validUntil": handler.reported_time(session.valid_until) }),
    ))
}

pub(super) fn send(handler: &mut Handler) -> HandlerResult {
    let request: SendRequest = handler.body()?;
    let mut session = Session::for_writing(handler, SessionKind::Online)?;
    let limits = SessionLimits::load(handler.tx, &session.context, SessionKind::Online)?;
    check_room(handler, &mut session, limits)?;
    let encrypted = request.encrypted_invoice_content.0;
    if encrypted.len() != request.encrypted_invoice_size.get() {
        return Err(refused(21402));
    }
    if sha256(&encrypted) != request.encrypted_invoice_hash.0 {
        return Err(refused(21403));
    }
    let offline = request.offline_mode.unwrap_or(false);
    let corrects = request.hash_of_corrected_invoice.map(|hash| hash.0);
    if let Some(hash) = &corrects {
        check_correction(handler, &session, hash, offline)?;
    }

    let (hash, body) =
        (request.invoice_hash.0, session.cipher.as_ref().and_then(|cipher| cipher.decrypt(encrypted)));
    let content = match &body {
        None => Err(InvoiceFailure(435, "The content is not AES-256-CBC under the session's key.".into())),
        Some(body) if body.len() != request.invoice_size.get() || sha256(body) != hash => {
            Err(InvoiceFailure(430, "The decrypted file does not have the declared size and hash.".into()))
        }
        Some(body) => document::inspect(body, session.form, limits),
    };
    let body = body.unwrap_or_default();
    let incoming = IncomingDocument { hash, file_name: None, content, offline, corrects };
    let invoice = intake::receive(handler, &mut session, incoming, || Ok(body.clone()))?;
    if invoice.filed().is_some() {
        intake::keep_body(handler, &invoice, &body)?;
    }
    session.save(handler.tx)?;
    Ok(wire::json(202, json!({ "referenceNumber": invoice.reference })))
}

pub(super) fn close(handler: &mut Handler) -> HandlerResult {
    let mut session = Session::for_writing(handler, SessionKind::Online)?;
    if !session.is_open(handler.now) {
        return Err(refused(21180));
    }
    session.closed = Some(handler.now);
    session.save(handler.tx)?;
    Ok(wire::empty(204))
}

/// For faults that select a send by its invoice.
pub(super) fn number_being_sent(handler: &Handler) -> Result<Option<String>> {
    let Some(session) = Session::find(handler.tx, handler.target.ids[0])? else { return Ok(None) };
    let limits = SessionLimits::load(handler.tx, &session.context, SessionKind::Online)?;
    let encrypted = handler.body::<SendRequest>().ok().map(|request| request.encrypted_invoice_content.0);
    let body = session.cipher.zip(encrypted).and_then(|(cipher, encrypted)| cipher.decrypt(encrypted));
    Ok(body.and_then(|body| document::inspect(&body, session.form, limits).ok()).map(|facts| facts.number))
}

fn check_room(
    handler: &mut Handler,
    session: &mut Session,
    limits: SessionLimits,
) -> Result<(), KsefRefusal> {
    if session.is_open(handler.now) && !session.suspended {
        if handler.faults.fires(&KsefEffect::CloseSessionEarly) {
            session.closed = Some(handler.now);
            session.save(handler.tx)?;
        } else if handler.faults.fires(&KsefEffect::SuspendSession) {
            session.suspended = true;
            session.save(handler.tx)?;
        }
    }
    if !session.is_open(handler.now) {
        Err(refused(21180))
    } else if session.suspended {
        Err(refused(21184))
    } else if session.invoices >= limits.invoices {
        Err(refused(21155))
    } else {
        Ok(())
    }
}

fn check_correction(
    handler: &Handler,
    session: &Session,
    hash: &str,
    offline: bool,
) -> Result<(), KsefRefusal> {
    if !offline {
        return Err(invalid("A technical correction needs 'offlineMode'."));
    }
    let related: Vec<Invoice> = handler.tx.records(
        "SELECT record FROM ksef_invoices WHERE session IN (SELECT id FROM ksef_sessions WHERE context = ?) AND instr(record, ?)",
        (&session.context.value, hash),
    )?;
    let accepted = || related.iter().filter(|invoice| invoice.filed().is_some());
    if accepted().any(|invoice| invoice.hash == hash) {
        Err(refused(21167))
    } else if accepted().any(|invoice| invoice.corrects.as_deref() == Some(hash)) {
        Err(refused(21166))
    } else {
        // KSeF keeps no record of what it has refused, so it takes a hash that it has never seen.
        Ok(())
    }
}
