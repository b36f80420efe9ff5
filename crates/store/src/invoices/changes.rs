//! Changing one invoice. Its account must have been locked before it was read.

use kwit_core::{State, connector::Receipt};

use super::{Action, Change, InvoiceRecord, record::Details};
use crate::{Error, EventKind, Result, Tx, db::Json};

impl Tx<'_> {
    /// Moves the invoice to `state` and saves it with its history row and its event.
    pub fn change_invoice(
        &mut self,
        record: &mut InvoiceRecord,
        state: State,
        change: impl Into<Change>,
    ) -> Result<()> {
        let from = record.invoice.state;
        if from != state && !from.may_become(state) {
            return Err(Error::IllegalMove(from, state));
        }
        self.before_change(record)?;
        self.enter_state(record, state)?;
        self.record_change(record, &change.into(), from != state)
    }

    /// Like [`Tx::change_invoice`], for an invoice that is `accepted` or `resolved` and may now enter any
    /// state. Its event is published even if the state stays the same, since its number may be new.
    pub fn overrule_decision(
        &mut self,
        record: &mut InvoiceRecord,
        state: State,
        change: impl Into<Change>,
    ) -> Result<()> {
        let is_decided = |state| matches!(state, State::Accepted | State::Resolved);
        if !is_decided(record.invoice.state) {
            return Err(Error::IllegalMove(record.invoice.state, state));
        }
        self.before_change(record)?;
        self.enter_state(record, state)?;
        if !is_decided(state) && !record.lot.copy {
            let it = &record.invoice;
            let id = format!("{}-{}-reopened", it.id, it.version);
            self.publish(id, Some(&it.client), EventKind::InvoiceReopened, it)?;
        }
        self.record_change(record, &change.into(), true)
    }

    /// Stores the invoice's own receipt, which is a step in its history.
    pub fn archive_receipt(&mut self, record: &mut InvoiceRecord, receipt: &Receipt) -> Result<()> {
        // The event of the acceptance can still be made from the invoice after its first receipt.
        if record.invoice.receipt_ready {
            self.before_change(record)?;
        }
        self.add_receipt(record.key, receipt)?;
        record.invoice.receipt_ready = true;
        self.enter_state(record, record.invoice.state)?;
        self.record_change(record, &Action::ReceiptArchived.into(), false)
    }

    fn enter_state(&mut self, record: &mut InvoiceRecord, state: State) -> Result<()> {
        let from = record.invoice.state;
        // What belongs to one state only is dropped here, so that no caller can leave it behind.
        let InvoiceRecord { invoice, delivery, .. } = record;
        invoice.state = state;
        invoice.version += 1;
        invoice.updated_at = self.now();
        invoice.late = invoice.is_late(self.now());
        invoice.next_attempt_at = invoice.next_attempt_at.filter(|_| state == State::Queued);
        delivery.block_reason = delivery.block_reason.filter(|_| state == State::Blocked);
        delivery.awaits = delivery.awaits.filter(|_| matches!(state, State::Queued | State::Blocked));
        delivery.trouble_since = delivery.trouble_since.filter(|_| state.is_under_way());
        delivery.owns_number &= !matches!(state, State::Rejected | State::Cancelled);
        self.save_state(record, from)?;
        self.tally(record.account, record.lot, from, -1);
        self.tally(record.account, record.lot, state, 1);
        self.follow_invoice(record)
    }

    /// Saves bookkeeping that is no change of state and needs no history.
    pub fn save_invoice(&mut self, record: &InvoiceRecord) -> Result<()> {
        self.before_change(record)?;
        self.save_state(record, record.invoice.state)
    }

    /// Saves its warnings, QR links and filing check, which [`Tx::save_invoice`] leaves out.
    pub fn save_details(&mut self, record: &InvoiceRecord) -> Result<()> {
        self.before_change(record)?;
        self.run(
            "UPDATE invoices SET details = ?2 WHERE key = ?1",
            params![record.key, Json(Details::of(record))],
        )
    }

    /// Has the invoice's attempts flagged as offline from now on.
    pub fn flag_offline(&mut self, record: &mut InvoiceRecord) -> Result<()> {
        self.before_change(record)?;
        self.tally(record.account, record.lot, record.invoice.state, -1);
        (record.lot.offline, record.invoice.issued_offline) = (true, true);
        self.tally(record.account, record.lot, record.invoice.state, 1);
        self.run("UPDATE invoices SET lot = ?2 WHERE key = ?1", params![record.key, record.lot])?;
        self.run("UPDATE outbox SET lot = ?2 WHERE invoice = ?1", params![record.key, record.lot])
    }

    /// Must precede every write to an invoice's rows, while `record` still has its stored state.
    pub(super) fn before_change(&mut self, record: &InvoiceRecord) -> Result<()> {
        self.read_ahead.forget(record.key);
        if record.invoice.state == State::Accepted { self.freeze_events(record.key) } else { Ok(()) }
    }

    pub(super) fn record_change(
        &mut self,
        record: &InvoiceRecord,
        change: &Change,
        entered: bool,
    ) -> Result<()> {
        self.add_history(record, change)?;
        let announced = match record.invoice.state {
            // A sale is told of once. Its copy has events of its own.
            _ if record.lot.copy => None,
            _ if change.action == Action::ReceiptArchived => Some(EventKind::InvoiceReceiptReady),
            _ if !entered => None,
            State::Accepted => Some(EventKind::InvoiceAccepted),
            State::Rejected => Some(EventKind::InvoiceRejected),
            State::Blocked => Some(EventKind::InvoiceBlocked),
            State::DeadLetter => Some(EventKind::InvoiceDeadLetter),
            State::Cancelled => Some(EventKind::InvoiceCancelled),
            State::Resolved => Some(EventKind::InvoiceResolved),
            State::Queued | State::Sending | State::Submitted | State::Reconciling => None,
        };
        let it = &record.invoice;
        match announced {
            // Copies change while their invoice does not, so its data could not be made later.
            Some(kind) if it.state == State::Accepted && !record.has_copies => {
                self.publish_accepted(&it.client, kind, record.key, it.version)
            }
            Some(kind) => self.publish_invoice(kind, it)?,
            None => {}
        }
        Ok(())
    }
}
