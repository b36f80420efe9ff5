//! Takes a document into a session and settles its verdict.

use super::auth::ContextKind;
use super::crypto::sha256;
use super::document::{Facts, InvoiceFailure};
use super::handler::Handler;
use super::invoice::{Invoice, Original};
use super::session::Session;
use super::{KsefEffect, OriginalSession, SessionKind, attachments, calendar, ids};
use crate::Effect;
use crate::error::Result;
use crate::moment::Moment;

pub(super) struct IncomingDocument {
    pub hash: String,
    pub file_name: Option<String>,
    pub content: Result<Facts, InvoiceFailure>,
    pub offline: bool,
    pub corrects: Option<String>,
}

/// `body` fetches the document's bytes. It is called only if an `AlreadyFiled` fault has to file a
/// copy first. The caller saves the session.
pub(super) fn receive(
    handler: &mut Handler,
    session: &mut Session,
    incoming: IncomingDocument,
    body: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Invoice> {
    handler.faults.invoice_number = incoming.content.as_ref().ok().map(|facts| facts.number.clone());
    let failure = match &incoming.content {
        _ if session.failure.is_some() => Some(InvoiceFailure(405, "The session failed.".into())),
        Ok(facts) => {
            scripted_failure(handler).or(broken_rule(handler, session, facts, incoming.corrects.is_some())?)
        }
        Err(failure) => scripted_failure(handler).or_else(|| Some(failure.clone())),
    };
    let original = match (&incoming.content, &failure) {
        (Ok(facts), None) => match Invoice::original_of(handler.tx, facts)? {
            None => plant(handler, session, facts, body)?,
            original => original,
        },
        _ => None,
    };
    let mut invoice = new_invoice(handler, session, incoming)?;
    let delay = handler.faults.fire(|effect| match effect {
        Effect::SlowProcessing { duration } => Some(*duration),
        _ => None,
    });
    invoice.final_at = handler.now + delay.unwrap_or_default();
    match (failure, original) {
        (Some(InvoiceFailure(code, reason)), _) => (invoice.shown, invoice.detail) = (code, Some(reason)),
        (None, Some(original)) => mark_duplicate(handler, session, &mut invoice, original)?,
        (None, None) => {
            accept(handler, &mut invoice);
            if handler.faults.fires(&KsefEffect::HiddenAcceptance) {
                invoice.shown = 500;
            }
        }
    }
    invoice.hides_number = invoice.shown != 200 && handler.faults.fires(&KsefEffect::OmitInvoiceNumber);
    session.settled = session.settled.max(invoice.final_at);
    invoice.insert(handler.tx)?;
    Ok(invoice)
}

pub(super) fn keep_body(handler: &Handler, invoice: &Invoice, body: &[u8]) -> Result<()> {
    handler.tx.execute("INSERT INTO ksef_bodies VALUES (?, ?)", (invoice.id, body)).map(drop)
}

fn sent(handler: &Handler, session: &Session) -> Moment {
    match session.kind() {
        SessionKind::Online => handler.now,
        SessionKind::Batch => session.created,
    }
}

/// A row with no verdict yet.
fn new_invoice(handler: &Handler, session: &mut Session, incoming: IncomingDocument) -> Result<Invoice> {
    let id = handler.tx.next_id("ksef_invoices")?;
    let (facts, sent) = (incoming.content.ok(), sent(handler, session));
    let backdated = facts.as_ref().is_some_and(|facts| facts.issued < calendar::day(sent + handler.skew));
    session.invoices += 1;
    Ok(Invoice {
        id,
        session: session.id,
        ordinal: session.invoices,
        reference: ids::reference(handler.tx, "EE", handler.now, id),
        hash: incoming.hash,
        file_name: incoming.file_name,
        facts,
        offline: incoming.offline,
        marked_offline: incoming.offline || backdated,
        corrects: incoming.corrects,
        sent,
        taken: handler.now,
        final_at: handler.now,
        shown: 150,
        detail: None,
        ksef_number: None,
        original: None,
        hides_number: false,
        planted: false,
    })
}

fn accept(handler: &Handler, invoice: &mut Invoice) {
    invoice.shown = 200;
    invoice.ksef_number = invoice
        .facts
        .as_ref()
        .map(|facts| ids::ksef_number(handler.tx, &facts.seller, invoice.sent + handler.skew, invoice.id));
}

fn scripted_failure(handler: &mut Handler) -> Option<InvoiceFailure> {
    handler.faults.fire(|effect| match effect {
        KsefEffect::InvoiceStatus { code } => Some(InvoiceFailure(*code, "Scripted in the sandbox.".into())),
        _ => None,
    })
}

/// The rules that depend on who sends a readable invoice, how and when.
fn broken_rule(
    handler: &Handler,
    session: &Session,
    facts: &Facts,
    correction: bool,
) -> Result<Option<InvoiceFailure>> {
    let sender = Some(session.context.nip());
    let may_issue = match facts.self_invoiced {
        true => {
            sender == facts.buyer_nip()
                || session.context.kind == ContextKind::NipVatUe && sender == Some(&facts.seller)
        }
        false => [&facts.seller]
            .into_iter()
            .chain(&facts.authorised)
            .chain(&facts.issuing_units)
            .any(|nip| sender == Some(nip)),
    };
    let (code, reason) = if facts.issued > calendar::day(sent(handler, session) + handler.skew) {
        (450, "The issue date P_1 is in the future.")
    } else if session.checks_nips && !facts.nips().all(ids::nip_adds_up) {
        (450, "A NIP has a wrong check digit.")
    } else if session.checks_nips && !facts.internal_ids.iter().all(|id| ids::internal_id_adds_up(id)) {
        (450, "An internal id has a wrong check digit.")
    } else if !may_issue {
        (410, "The context may not issue invoices for this seller.")
    } else if facts.attachment && session.kind() == SessionKind::Online && !correction {
        (415, "An invoice with an attachment must go in a batch.")
    } else if facts.attachment
        && attachments::revoked_at(handler.tx, &facts.seller)?.is_some_and(|end| end <= handler.now)
    {
        (415, "The seller may not send attachments.")
    } else {
        return Ok(None);
    };
    Ok(Some(InvoiceFailure(code, reason.into())))
}

fn mark_duplicate(
    handler: &mut Handler,
    session: &Session,
    invoice: &mut Invoice,
    original: Invoice,
) -> Result<()> {
    let misnamed = handler.faults.fire(|effect| match effect {
        KsefEffect::WrongOriginalSession { names } => Some(*names),
        _ => None,
    });
    let named = match misnamed {
        None => Session::get(handler.tx, original.session)?.map(|session| session.reference),
        Some(OriginalSession::Missing) => None,
        Some(OriginalSession::Own) => Some(session.reference.clone()),
        Some(OriginalSession::Unknown) => Some(ids::reference(handler.tx, "SO", handler.now, 0)),
    };
    invoice.shown = 440;
    // No copy is called a duplicate of an invoice that still has no verdict.
    invoice.final_at = invoice.final_at.max(original.final_at);
    invoice.original = original.ksef_number.map(|ksef_number| Original { ksef_number, session: named });
    Ok(())
}

/// Files the number first, in a closed session of other software, if a fault says so.
fn plant(
    handler: &mut Handler,
    like: &Session,
    facts: &Facts,
    body: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Option<Invoice>> {
    let same_bytes = handler.faults.fire(|effect| match effect {
        Effect::AlreadyFiled { same_bytes } => Some(*same_bytes),
        _ => None,
    });
    let Some(same_bytes) = same_bytes else { return Ok(None) };
    let mut body = body()?;
    if !same_bytes {
        body.extend(b"\n<!-- filed by other software -->");
    }
    let (id, now) = (handler.tx.next_id("ksef_sessions")?, handler.now);
    let reference = ids::reference(handler.tx, "SO", now, id);
    let mut session = Session {
        id,
        reference,
        package: None,
        created: now,
        closed: Some(now),
        invoices: 0,
        settled: now,
        ..like.clone()
    };
    let incoming = IncomingDocument {
        hash: sha256(&body),
        file_name: None,
        content: Ok(facts.clone()),
        offline: false,
        corrects: None,
    };
    let mut invoice = Invoice { planted: true, ..new_invoice(handler, &mut session, incoming)? };
    accept(handler, &mut invoice);
    invoice.insert(handler.tx)?;
    keep_body(handler, &invoice, &body)?;
    session.save(handler.tx)?;
    Ok(Some(invoice))
}
