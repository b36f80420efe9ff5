//! Shipments, and what is left to follow of each.

use jiff::Timestamp;
use kwit_core::{Secret, connector::Member};

use super::attempts::{ATTEMPTS, OUTCOME, SETTLED_AT};
use crate::{
    AccountKey, InvoiceKey, Result, Tx,
    db::{List, Row, Value},
    invoices::STATES,
};

row_key! {
    /// A shipment's row.
    ShipmentKey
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
    /// Transient faults in a row while following it.
    pub faults: u32,
    pub dispatched_at: Timestamp,
}

const PURPOSE: &str = "shipment progress";

const SELECT: &str = "SELECT key, method, session, progress, in_flight, faults, dispatched_at FROM shipments";

/// The end of a `SELECT` of the attempts of shipment `?1` that are unsettled.
fn unsettled() -> String {
    format!("FROM {ATTEMPTS} WHERE a.shipment = ?1 AND {SETTLED_AT} IS NULL")
}

/// Leaves out the attempts that wait for a person.
const FOLLOWED: &str =
    "(SELECT block_reason FROM outbox WHERE invoice = a.invoice) IS DISTINCT FROM 'person'";

impl Tx<'_> {
    /// Stores a shipment as in flight, and gives `record` its key.
    pub fn add_shipment(&mut self, account: AccountKey, record: &mut ShipmentRecord) -> Result<()> {
        let sealed = self.vault.seal(PURPOSE, record.progress.expose())?;
        record.key = self.sure_value(
            "INSERT INTO shipments (account, method, session, progress, dispatched_at, due_at, in_flight, faults)
             VALUES (?1, ?2, ?3, ?4, ?5, ?5, 1, 0) RETURNING key",
            params![account, record.method, record.session, sealed, record.dispatched_at],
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
        self.due_shipments_where("", params![account, at, limit])
    }

    /// The same for now, without those in flight and without those that are `taken`.
    pub fn due_reported_shipments(
        &mut self,
        account: AccountKey,
        taken: &[ShipmentKey],
        limit: u32,
    ) -> Result<Vec<ShipmentRecord>> {
        let condition = "AND in_flight = 0 AND NOT (key {in ?4})";
        self.due_shipments_where(condition, params![account, self.now(), limit, List(taken)])
    }

    fn due_shipments_where(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<ShipmentRecord>> {
        let vault = self.vault;
        let sql =
            format!("{SELECT} WHERE account = ?1 AND due_at <= ?2 {condition} ORDER BY due_at, key LIMIT ?3");
        self.rows(&sql, params, |row: &mut Row<'_>| {
            Ok(ShipmentRecord {
                key: row.take()?,
                method: row.take()?,
                session: row.take()?,
                progress: vault.open(PURPOSE, row.take()?)?,
                in_flight: row.take()?,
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
            self.any(&format!("SELECT 1 {} AND {FOLLOWED} LIMIT 1", unsettled()), params![shipment])?;
        let is_open =
            followed || self.any(&format!("SELECT 1 {} LIMIT 1", unsettled()), params![shipment])?;
        self.run(
            "UPDATE shipments SET in_flight = 0, due_at = ?2, faults = ?3, progress = CASE WHEN ?4 = 1 THEN progress END
             WHERE key = ?1",
            params![shipment, followed.then_some(at), faults, is_open],
        )
    }

    /// Makes the shipment due at once.
    pub fn hasten_shipment(&mut self, shipment: ShipmentKey) -> Result<()> {
        self.run("UPDATE shipments SET due_at = ?2, faults = 0 WHERE key = ?1", params![shipment, self.now()])
    }

    /// Every member, as the connector sees it, in the order of the invoices' keys.
    pub fn members(&mut self, shipment: ShipmentKey) -> Result<Vec<(InvoiceKey, Member)>> {
        self.rows(
            &format!(
                "SELECT i.key, i.id, sha256, size, i.lot, reference, COALESCE(o.maybe_filed, v.maybe_filed),
                     CASE WHEN {SETTLED_AT} IS NOT NULL OR block_reason = 'person' THEN 1 ELSE 0 END,
                     CASE WHEN COALESCE(o.state, v.state) IN ('accepted', 'resolved') THEN 1 ELSE 0 END
                 FROM {ATTEMPTS} JOIN invoices i ON i.key = a.invoice {STATES}
                 WHERE a.shipment = ?1 ORDER BY a.invoice"
            ),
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
            &format!("SELECT 1 {} AND {OUTCOME} <> 'pending' AND {FOLLOWED} LIMIT 1", unsettled()),
            params![shipment],
        )
    }
}
