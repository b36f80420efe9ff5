//! Invoices that other taxpayers' software has filed, now or in the past.

use super::auth::{Context, ContextKind, Proof};
use super::crypto::sha256;
use super::document::{self, Form, InvoiceFailure};
use super::invoice::Invoice;
use super::session::Session;
use super::session_limits::SessionLimits;
use super::{SessionKind, ids};
use crate::error::Result;
use crate::moment::Moment;
use crate::store::Tx;
use crate::supply::refused;

/// Only the key fields are checked.
pub(super) fn supply(tx: &Tx, at: Moment, body: &[u8]) -> Result<()> {
    let form =
        if String::from_utf8_lossy(body).contains(Form::Fa2.namespace()) { Form::Fa2 } else { Form::Fa3 };
    let anyone = Context { kind: ContextKind::Nip, value: String::new() };
    let limits = SessionLimits::load(tx, &anyone, SessionKind::Online)?;
    let facts =
        document::inspect(body, form, limits).map_err(|InvoiceFailure(_, reason)| refused(&reason))?;
    if Invoice::original_of(tx, &facts)?.is_some() {
        return Err(refused("the number is taken; put {n} in it, or change it"));
    }
    let session = closed_session(tx, &facts.seller, form, at)?;
    let id = tx.next_id("ksef_invoices")?;
    let invoice = Invoice {
        id,
        session,
        ordinal: 1,
        reference: ids::reference(tx, "EE", at, id),
        hash: sha256(body),
        file_name: None,
        ksef_number: Some(ids::ksef_number(tx, &facts.seller, at, id)),
        facts: Some(facts),
        offline: false,
        marked_offline: false,
        corrects: None,
        sent: at,
        taken: at,
        final_at: at,
        shown: 200,
        detail: None,
        original: None,
        hides_number: false,
        planted: true,
    };
    invoice.insert(tx)?;
    tx.execute("INSERT INTO ksef_bodies VALUES (?, ?)", (id, body)).map(drop)
}

fn closed_session(tx: &Tx, seller: &str, form: Form, at: Moment) -> Result<i64> {
    let id = tx.next_id("ksef_sessions")?;
    let session = Session {
        id,
        reference: ids::reference(tx, "SO", at, id),
        context: Context { kind: ContextKind::Nip, value: seller.to_owned() },
        proof: Proof::Token { reference: ids::reference(tx, "EC", at, 0) },
        opened_by: Default::default(),
        form,
        checks_nips: false,
        cipher: None,
        package: None,
        created: at,
        valid_until: at,
        closed: Some(at),
        failure: None,
        suspended: false,
        invoices: 1,
        settled: at,
    };
    session.save(tx).map(|()| id)
}
