//! Invoices that other taxpayers' software has filed, now or in the past.

use jiff::SignedDuration;

use super::auth::{Context, ContextKind, Proof};
use super::crypto::sha256;
use super::document::{self, Form, InvoiceFailure};
use super::invoice::Invoice;
use super::session::Session;
use super::session_limits::SessionLimits;
use super::{SessionKind, ids};
use crate::error::{Error, Result};
use crate::moment::Moment;
use crate::store::Tx;

const MOST: u32 = 100_000;

/// Copies of one FA(2) or FA(3) document, to be filed by its seller.
#[derive(Clone, Debug)]
pub struct Supply {
    /// Each copy has its place, from 1, wherever this has `{n}`.
    pub document: String,
    pub count: u32,
    /// When the first was filed.
    pub ago: SignedDuration,
    /// From each to the next.
    pub every: SignedDuration,
}

impl Supply {
    /// One copy, filed now.
    pub fn of(document: impl Into<String>) -> Self {
        Self { document: document.into(), count: 1, ago: SignedDuration::ZERO, every: SignedDuration::ZERO }
    }
}

/// Only the key fields are checked, and no quota is spent.
pub(super) fn supply(tx: &Tx, now: Moment, supply: &Supply) -> Result<()> {
    let refuse = |why: &str| Error::Script(why.to_owned());
    if !(1..=MOST).contains(&supply.count) {
        return Err(refuse("`count` must be from 1 to 100000"));
    }
    if supply.ago.is_negative() || supply.every.is_negative() || supply.ago.as_hours() > 5 * 365 * 24 {
        return Err(refuse("a duration cannot be negative, nor `ago` more than five years"));
    }
    let form = if supply.document.contains(Form::Fa2.namespace()) { Form::Fa2 } else { Form::Fa3 };
    let anyone = Context { kind: ContextKind::Nip, value: String::new() };
    let limits = SessionLimits::load(tx, &anyone, SessionKind::Online)?;
    let mut at = now + -supply.ago;
    for place in 1..=supply.count {
        let body = supply.document.replace("{n}", &place.to_string()).into_bytes();
        let facts =
            document::inspect(&body, form, limits).map_err(|InvoiceFailure(_, reason)| refuse(&reason))?;
        if Invoice::original_of(tx, &facts)?.is_some() {
            return Err(refuse("the number is taken; put {n} in it, or change it"));
        }
        let session = closed_session(tx, &facts.seller, form, at)?;
        let id = tx.next_id("ksef_invoices")?;
        let invoice = Invoice {
            id,
            session,
            ordinal: 1,
            reference: ids::reference(tx, "EE", at, id),
            hash: sha256(&body),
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
        tx.execute("INSERT INTO ksef_bodies VALUES (?, ?)", (id, body))?;
        at = at + supply.every;
    }
    Ok(())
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
