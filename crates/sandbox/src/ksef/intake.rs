//! Takes a document into a session and settles its verdict.

use super::crypto::sha256;
use super::document::{Facts, Flaw};
use super::invoice::{Invoice, Original};
use super::session::Session;
use super::visit::Visit;
use super::{calendar, ids, limits};
use crate::error::Result;
use crate::moment::Moment;
use crate::{Effect, OriginalSession, SessionKind};

pub(super) struct Arrival {
    pub hash: String,
    pub file_name: Option<String>,
    pub content: Result<Facts, Flaw>,
    pub offline: bool,
    pub corrects: Option<String>,
}

/// `body` fetches the document's bytes, which only a planted original needs. The caller saves
/// the session.
pub(super) fn take(
    visit: &mut Visit,
    session: &mut Session,
    arrival: Arrival,
    body: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Invoice> {
    visit.faults.invoice_number = arrival.content.as_ref().ok().map(|facts| facts.number.clone());
    let flaw = match &arrival.content {
        _ if session.failure.is_some() => Some(Flaw(405, "The session failed.".into())),
        Ok(facts) => scripted_flaw(visit).or(breach(visit, session, facts, arrival.corrects.is_some())?),
        Err(flaw) => scripted_flaw(visit).or_else(|| Some(flaw.clone())),
    };
    let holder = match (&arrival.content, &flaw) {
        (Ok(facts), None) => match Invoice::holder(visit.tx, facts)? {
            None => plant(visit, session, facts, body)?,
            holder => holder,
        },
        _ => None,
    };
    let mut invoice = enter(visit, session, arrival)?;
    let delay = visit.faults.fire(|effect| match effect {
        Effect::SlowProcessing { duration } => Some(*duration),
        _ => None,
    });
    invoice.final_at = visit.now + delay.unwrap_or_default();
    match (flaw, holder) {
        (Some(Flaw(code, reason)), _) => (invoice.shown, invoice.detail) = (code, Some(reason)),
        (None, Some(holder)) => mark_duplicate(visit, session, &mut invoice, holder)?,
        (None, None) => {
            accept(visit, &mut invoice);
            if visit.faults.fires(&Effect::HiddenAcceptance) {
                invoice.shown = 500;
            }
        }
    }
    invoice.hides_number = invoice.shown != 200 && visit.faults.fires(&Effect::OmitInvoiceNumber);
    session.settled = session.settled.max(invoice.final_at);
    invoice.insert(visit.tx)?;
    Ok(invoice)
}

pub(super) fn keep_body(visit: &Visit, invoice: &Invoice, body: &[u8]) -> Result<()> {
    visit.tx.execute("INSERT INTO ksef_bodies VALUES (?, ?)", (invoice.id, body)).map(drop)
}

fn sent(visit: &Visit, session: &Session) -> Moment {
    match session.kind() {
        SessionKind::Online => visit.now,
        SessionKind::Batch => session.created,
    }
}

/// A row with no verdict yet.
fn enter(visit: &Visit, session: &mut Session, arrival: Arrival) -> Result<Invoice> {
    let id = visit.tx.next_id("ksef_invoices")?;
    let (facts, sent) = (arrival.content.ok(), sent(visit, session));
    let backdated = facts.as_ref().is_some_and(|facts| facts.issued < calendar::day(sent + visit.skew));
    session.invoices += 1;
    Ok(Invoice {
        id,
        session: session.id,
        ordinal: session.invoices,
        reference: ids::reference(visit.tx, "EE", visit.now, id),
        hash: arrival.hash,
        file_name: arrival.file_name,
        facts,
        offline: arrival.offline,
        marked_offline: arrival.offline || backdated,
        corrects: arrival.corrects,
        sent,
        taken: visit.now,
        final_at: visit.now,
        shown: 150,
        detail: None,
        ksef_number: None,
        original: None,
        hides_number: false,
        planted: false,
    })
}

fn accept(visit: &Visit, invoice: &mut Invoice) {
    invoice.shown = 200;
    invoice.ksef_number = invoice
        .facts
        .as_ref()
        .map(|facts| ids::ksef_number(visit.tx, &facts.seller, invoice.sent + visit.skew, invoice.id));
}

fn scripted_flaw(visit: &mut Visit) -> Option<Flaw> {
    visit.faults.fire(|effect| match effect {
        Effect::InvoiceStatus { code } => Some(Flaw(*code, "Scripted in the sandbox.".into())),
        _ => None,
    })
}

/// The rules that depend on who sends a readable invoice, how and when.
fn breach(visit: &Visit, session: &Session, facts: &Facts, correction: bool) -> Result<Option<Flaw>> {
    let sender = Some(session.context.nip());
    let may_issue = sender == Some(&facts.seller)
        || sender == facts.authorised.as_deref()
        || facts.self_invoiced && sender == facts.buyer_nip();
    let (code, reason) = if facts.issued > calendar::day(sent(visit, session) + visit.skew) {
        (450, "The issue date P_1 is in the future.")
    } else if session.checks_nips && !facts.nips().all(ids::nip_adds_up) {
        (450, "A NIP has a wrong check digit.")
    } else if !may_issue {
        (410, "The context may not issue invoices for this seller.")
    } else if facts.attachment && session.kind() == SessionKind::Online && !correction {
        (415, "An invoice with an attachment must go in a batch.")
    } else if facts.attachment
        && limits::attachments_end(visit.tx, &facts.seller)?.is_some_and(|end| end <= visit.now)
    {
        (415, "The seller may not send attachments.")
    } else {
        return Ok(None);
    };
    Ok(Some(Flaw(code, reason.into())))
}

fn mark_duplicate(
    visit: &mut Visit,
    session: &Session,
    invoice: &mut Invoice,
    holder: Invoice,
) -> Result<()> {
    let misnamed = visit.faults.fire(|effect| match effect {
        Effect::WrongOriginalSession { names } => Some(*names),
        _ => None,
    });
    let named = match misnamed {
        None => Session::get(visit.tx, holder.session)?.map(|session| session.reference),
        Some(OriginalSession::Missing) => None,
        Some(OriginalSession::Own) => Some(session.reference.clone()),
        Some(OriginalSession::Unknown) => Some(ids::reference(visit.tx, "SO", visit.now, 0)),
    };
    invoice.shown = 440;
    // No copy is called a duplicate of an invoice that still has no verdict.
    invoice.final_at = invoice.final_at.max(holder.final_at);
    invoice.original = holder.ksef_number.map(|ksef_number| Original { ksef_number, session: named });
    Ok(())
}

/// Files the number first, in a closed session of other software, if a fault says so.
fn plant(
    visit: &mut Visit,
    like: &Session,
    facts: &Facts,
    body: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Option<Invoice>> {
    let same_bytes = visit.faults.fire(|effect| match effect {
        Effect::AlreadyFiled { same_bytes } => Some(*same_bytes),
        _ => None,
    });
    let Some(same_bytes) = same_bytes else { return Ok(None) };
    let mut body = body()?;
    if !same_bytes {
        body.extend(b"\n<!-- filed by other software -->");
    }
    let (id, now) = (visit.tx.next_id("ksef_sessions")?, visit.now);
    let reference = ids::reference(visit.tx, "SO", now, id);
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
    let arrival = Arrival {
        hash: sha256(&body),
        file_name: None,
        content: Ok(facts.clone()),
        offline: false,
        corrects: None,
    };
    let mut invoice = Invoice { planted: true, ..enter(visit, &mut session, arrival)? };
    accept(visit, &mut invoice);
    invoice.insert(visit.tx)?;
    keep_body(visit, &invoice, &body)?;
    session.save(visit.tx)?;
    Ok(Some(invoice))
}
