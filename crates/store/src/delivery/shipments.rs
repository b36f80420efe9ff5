//! Shipments and their attempts. An attempt is recorded before its call and never deleted.

use jiff::Timestamp;
use kwit_core::{AttemptOutcome, AttemptReason, InvoiceId, Problem, Secret, State, connector::Member};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    AccountKey, Error, InvoiceKey, InvoiceRecord, Result, Tx,
    db::{Json, Row},
};

row_key! {
    /// A shipment's row.
    ShipmentKey
}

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

/// A group of attempts that share one irreversible call.
#[derive(Debug, Clone)]
pub struct ShipmentRecord {
    pub key: ShipmentKey,
    pub method: String,
    pub session: Option<String>,
    /// The connector's.
    pub progress: Secret<Vec<u8>>,
    /// Its call has not been reported on. A new leaseholder that finds it so must reconcile.
    pub in_flight: bool,
    /// It went while the breaker was open, so a failure uses up none of its invoices' tries.
    pub probe: bool,
    /// Transient faults in a row while following it.
    pub faults: u32,
    pub dispatched_at: Timestamp,
}

const PURPOSE: &str = "shipment progress";

const SELECT: &str =
    "SELECT key, method, session, progress, in_flight, probe, faults, dispatched_at FROM shipments";

/// The attempts of shipment `?1` that are unsettled, except those that wait for a person. `|| ''`
/// makes the planner find the invoice by its key, and not through the index of blocked invoices.
const FOLLOWED: &str = "attempts.shipment = ?1 AND settled_at IS NULL
    AND NOT EXISTS (SELECT 1 FROM invoices WHERE key = attempts.invoice AND hold || '' = 'person')";

impl Tx<'_> {
    /// Stores a shipment as in flight, and gives `record` its key.
    pub fn add_shipment(&mut self, account: AccountKey, record: &mut ShipmentRecord) -> Result<()> {
        let sealed = self.vault.seal(PURPOSE, record.progress.expose())?;
        record.key = self.sure_value(
            "INSERT INTO shipments (account, method, session, progress, probe, dispatched_at, due_at, in_flight, faults)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, 1, 0) RETURNING key",
            params![account, record.method, record.session, sealed, record.probe, record.dispatched_at],
        )?;
        Ok(())
    }

    /// The account's shipments that are due by `at`, the longest due first.
    pub fn due_shipments(
        &mut self,
        account: AccountKey,
        at: Timestamp,
        limit: u32,
    ) -> Result<Vec<ShipmentRecord>> {
        let vault = self.vault;
        let sql = format!("{SELECT} WHERE account = ?1 AND due_at <= ?2 ORDER BY due_at, key LIMIT ?3");
        self.rows(&sql, params![account, at, limit], |row: &mut Row<'_>| {
            Ok(ShipmentRecord {
                key: row.take()?,
                method: row.take()?,
                session: row.take()?,
                progress: vault.open(PURPOSE, row.take()?)?,
                in_flight: row.take()?,
                probe: row.take()?,
                faults: row.take()?,
                dispatched_at: row.take()?,
            })
        })
    }

    pub fn next_shipment_due(&mut self, account: AccountKey) -> Result<Option<Timestamp>> {
        self.value(
            "SELECT MIN(due_at) FROM shipments WHERE account = ?1 AND due_at IS NOT NULL",
            params![account],
        )
    }

    pub fn save_progress(&mut self, shipment: ShipmentKey, progress: &Secret<Vec<u8>>) -> Result<()> {
        let sealed = self.vault.seal(PURPOSE, progress.expose())?;
        self.run("UPDATE shipments SET progress = ?2 WHERE key = ?1", params![shipment, sealed])
    }

    /// Schedules the next poll for `at`, if any of the shipment is left to follow. Once all of it is
    /// settled, its keys and links are deleted.
    pub fn schedule_shipment(&mut self, shipment: ShipmentKey, at: Timestamp, faults: u32) -> Result<()> {
        let followed =
            self.any(&format!("SELECT 1 FROM attempts WHERE {FOLLOWED} LIMIT 1"), params![shipment])?;
        self.run(
            "UPDATE shipments SET in_flight = 0, due_at = ?2, faults = ?3, progress = CASE
                 WHEN EXISTS (SELECT 1 FROM attempts WHERE shipment = ?1 AND settled_at IS NULL) THEN progress END
             WHERE key = ?1",
            params![shipment, followed.then_some(at), faults],
        )
    }

    /// Makes the shipment due at once.
    pub fn hasten_shipment(&mut self, shipment: ShipmentKey) -> Result<()> {
        self.run("UPDATE shipments SET due_at = ?2, faults = 0 WHERE key = ?1", params![shipment, self.now()])
    }

    /// Every member, as the connector sees it, in the order of the invoices' keys.
    pub fn members(&mut self, shipment: ShipmentKey) -> Result<Vec<(InvoiceKey, Member)>> {
        self.rows(
            "SELECT invoice, id, sha256, size, lot, reference, maybe_filed,
                 CASE WHEN settled_at IS NOT NULL OR hold = 'person' THEN 1 ELSE 0 END,
                 CASE WHEN state IN ('accepted', 'resolved') THEN 1 ELSE 0 END
             FROM attempts JOIN invoices ON key = invoice WHERE attempts.shipment = ?1 ORDER BY invoice",
            params![shipment],
            |row| {
                let key = row.take()?;
                let member = Member {
                    id: row.take()?,
                    sha256: row.take()?,
                    size: row.take()?,
                    lot: row.take()?,
                    reference: row.take()?,
                    maybe_filed: row.take()?,
                    settled: row.take()?,
                    withdrawn: row.take()?,
                    replaces: None,
                    tried_sessions: Vec::new(),
                    restored: false,
                };
                Ok((key, member))
            },
        )
    }

    pub fn has_unknown_outcome(&mut self, shipment: ShipmentKey) -> Result<bool> {
        self.any(
            &format!("SELECT 1 FROM attempts WHERE {FOLLOWED} AND outcome <> 'pending' LIMIT 1"),
            params![shipment],
        )
    }

    /// Records the invoice's next attempt. The caller then saves the invoice.
    pub fn add_attempt(&mut self, shipment: ShipmentKey, record: &mut InvoiceRecord) -> Result<()> {
        let earlier = match record.delivery.attempts {
            0 => None,
            number => self.value(
                "SELECT outcome FROM attempts WHERE invoice = ?1 AND number = ?2",
                params![record.key, number],
            )?,
        };
        let reason =
            AttemptReason::after(earlier).ok_or(Error::IllegalMove(record.invoice.state, State::Sending))?;
        record.delivery.attempts += 1;
        record.delivery.shipment = Some(shipment);
        self.run(
            "INSERT INTO attempts (shipment, invoice, number, reason, outcome) VALUES (?1, ?2, ?3, ?4, 'sending')",
            params![shipment, record.key, record.delivery.attempts, reason],
        )
    }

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
            "SELECT number, reason, method, session, reference, outcome, problem, late_reply, dispatched_at, settled_at
             FROM attempts JOIN shipments ON key = shipment WHERE invoice = ?1 ORDER BY number",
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
}
