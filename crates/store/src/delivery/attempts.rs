//! Attempts. An attempt is recorded before its call and never deleted.
//!
//! It starts out with the outcome `shipment`, and then fares as its shipment does. It gets an outcome of
//! its own as soon as it fares otherwise, or has something to show that the others lack.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kwit_core::{AttemptOutcome, AttemptReason, InvoiceId, Problem};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    AccountKey, InvoiceKey, InvoiceRecord, Result, ShipmentKey, Tx,
    db::{Json, List},
};

stored_as_text!(AttemptReason, AttemptOutcome);

/// One try at handing an invoice to its network.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Attempt {
    pub number: u32,
    pub reason: AttemptReason,
    /// How it travelled, such as `online` or `batch`.
    pub method: String,
    /// The network's reference for the session that it went into.
    pub session: Option<String>,
    /// The network's reference for this try.
    pub reference: Option<String>,
    pub outcome: AttemptOutcome,
    pub problem: Option<Problem>,
    /// What its call came back with after another worker had taken over.
    pub late_reply: Option<String>,
    pub started_at: Timestamp,
    pub settled_at: Option<Timestamp>,
}

/// Each attempt as `a`, with its shipment as `s`.
pub(super) const ATTEMPTS: &str = "attempts a JOIN shipments s ON s.key = a.shipment";

pub(super) const OUTCOME: &str = "CASE WHEN a.outcome <> 'shipment' THEN a.outcome
    WHEN s.accepted_at IS NOT NULL THEN 'accepted' WHEN s.submitted_at IS NOT NULL THEN 'pending' ELSE 'sending' END";

pub(super) const SETTLED_AT: &str =
    "CASE WHEN a.outcome = 'shipment' THEN s.accepted_at ELSE a.settled_at END";

impl Tx<'_> {
    /// Notes what is known of the invoice's unsettled attempt. The caller then saves the invoice.
    pub fn note_outcome(
        &mut self,
        record: &mut InvoiceRecord,
        outcome: AttemptOutcome,
        reference: Option<&str>,
        problem: Option<&Problem>,
    ) -> Result<()> {
        let settled_at = outcome.is_settled().then_some(self.now());
        self.run(
            "UPDATE attempts SET outcome = ?3, reference = COALESCE(?4, reference), problem = COALESCE(?5, problem),
                 settled_at = ?6
             WHERE shipment = ?1 AND invoice = ?2",
            params![record.delivery.shipment, record.key, outcome, reference, Json(problem), settled_at],
        )?;
        if outcome.is_settled() {
            record.delivery.shipment = None;
        }
        Ok(())
    }

    /// Whether the network's reference belongs to an invoice of the account other than `invoice`.
    pub fn is_claimed(&mut self, account: AccountKey, invoice: InvoiceId, reference: &str) -> Result<bool> {
        // `+ 0` keeps the planner on the index of references.
        self.any(
            "SELECT 1 FROM attempts JOIN invoices ON key = invoice
             WHERE reference = ?3 AND account + 0 = ?1 AND id <> ?2 LIMIT 1",
            params![account, invoice, reference],
        )
    }

    /// Keeps a reply that a worker got after it had lost its lease, as evidence only.
    pub fn note_late_reply(&mut self, shipment: ShipmentKey, invoice: InvoiceKey, reply: &str) -> Result<()> {
        self.run(
            "UPDATE attempts SET late_reply = ?3 WHERE shipment = ?1 AND invoice = ?2",
            params![shipment, invoice, reply],
        )
    }

    pub fn attempts(&mut self, invoice: InvoiceKey) -> Result<Vec<Attempt>> {
        self.rows(
            &format!(
                "SELECT number, reason, method, session, reference, {OUTCOME}, problem, late_reply, dispatched_at,
                     {SETTLED_AT}
                 FROM {ATTEMPTS} WHERE invoice = ?1 ORDER BY number"
            ),
            params![invoice],
            |row| {
                Ok(Attempt {
                    number: row.take()?,
                    reason: row.take()?,
                    method: row.take()?,
                    session: row.take()?,
                    reference: row.take()?,
                    outcome: row.take()?,
                    problem: row.json()?,
                    late_reply: row.take()?,
                    started_at: row.take()?,
                    settled_at: row.take()?,
                })
            },
        )
    }

    /// The sessions of the attempts of each invoice that has any, oldest first.
    pub fn tried_sessions(&mut self, invoices: &[InvoiceKey]) -> Result<BTreeMap<InvoiceKey, Vec<String>>> {
        let sql = format!(
            "SELECT invoice, session FROM {ATTEMPTS} WHERE invoice {{in ?1}} AND session IS NOT NULL ORDER BY invoice, number"
        );
        let mut sessions = BTreeMap::<_, Vec<_>>::new();
        for (invoice, session) in
            self.rows(&sql, params![List(invoices)], |row| Ok((row.take()?, row.take()?)))?
        {
            sessions.entry(invoice).or_default().push(session);
        }
        Ok(sessions)
    }
}
