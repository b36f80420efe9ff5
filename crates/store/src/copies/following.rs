//! Keeping copies in step with invoices, in the transaction that changes the invoice.

use std::collections::BTreeMap;

use kwit_core::{Channel, CopyState, Invoice, State};

use super::CopyRecord;
use crate::{EventKind, InvoiceKey, InvoiceRecord, Result, Tx, db::List, invoices::OFFLINE_BIT};

const READ_AT_ONCE: usize = 500;

impl Tx<'_> {
    /// Must follow each change of an invoice's state. It leaves `record` with its copies as they are then.
    pub(crate) fn follow_invoice(&mut self, record: &mut InvoiceRecord) -> Result<()> {
        if record.lot.copy {
            for mut copy in self.copies_where("delivery = ?1 {lock}", params![record.key])? {
                self.mirror_delivery(&mut copy, &record.invoice)?;
            }
        }
        if !record.has_copies {
            return Ok(());
        }
        let copies = self.lock_followers(&[record.key])?;
        self.follow_with(record, copies)
    }

    /// The same for invoices that have been accepted together, whose events it then publishes.
    pub(crate) fn follow_acceptances(&mut self, keys: &[InvoiceKey]) -> Result<()> {
        for chunk in keys.chunks(READ_AT_ONCE) {
            let mut copies = BTreeMap::<_, Vec<_>>::new();
            for it in self.lock_followers(chunk)? {
                copies.entry(it.invoice).or_default().push(it);
            }
            for (key, mut record) in self.invoices_at(chunk)? {
                self.follow_with(&mut record, copies.remove(&key).unwrap_or_default())?;
                self.publish_invoice(EventKind::InvoiceAccepted, &record.invoice)?;
            }
        }
        Ok(())
    }

    /// All copies of these invoices, oldest first. One that is on its second channel is only read, since it is that
    /// channel's account that locks it.
    fn lock_followers(&mut self, invoices: &[InvoiceKey]) -> Result<Vec<CopyRecord>> {
        let (own, handed_over) = (
            "invoice {in ?1} AND delivery IS NULL ORDER BY key + 0 {lock}",
            "invoice {in ?1} AND delivery + 0 IS NOT NULL",
        );
        let mut copies = self.copies_where(own, params![List(invoices)])?;
        copies.extend(self.copies_where(handed_over, params![List(invoices)])?);
        copies.sort_by_key(|it| it.key);
        Ok(copies)
    }

    fn follow_with(&mut self, record: &mut InvoiceRecord, mut copies: Vec<CopyRecord>) -> Result<()> {
        for it in copies.iter_mut().filter(|it| it.copy.delivery.is_none()) {
            let may_go_early = it.copy.channel.is_none() && record.invoice.has_offline_codes();
            match it.copy.after_change_of(&record.invoice) {
                Some((state, problem)) => {
                    let next_trial = it.due_at.filter(|_| it.awaits_setup);
                    it.due_at = (state == CopyState::Queued || may_go_early).then_some(self.now());
                    (it.copy.problem, it.held_up_since) = (problem, None);
                    self.change_copy(it, state)?;
                    next_trial.map_or(Ok(()), |at| self.try_setup_at(&it.copy.client, at))?;
                }
                None if may_go_early && it.copy.state == CopyState::Waiting && it.due_at.is_none() => {
                    self.postpone_copy(it.key, Some(self.now()))?;
                }
                None => {}
            }
        }
        record.invoice.copies = copies.into_iter().map(|it| it.copy).collect();
        Ok(())
    }

    pub(super) fn mirror_delivery(&mut self, record: &mut CopyRecord, delivery: &Invoice) -> Result<()> {
        let (state, it) = (CopyState::of_delivery(delivery.state), &mut record.copy);
        let problem = delivery.problem.clone().filter(|_| !delivery.state.is_under_way());
        let network_id = delivery.network_id.clone().filter(|_| delivery.state == State::Accepted);
        if (state, &problem, &network_id) == (it.state, &it.problem, &it.network_id) {
            return Ok(());
        }
        (it.problem, it.network_id, it.sent_at) = (problem, network_id, delivery.accepted_at);
        self.change_copy(record, state)
    }

    /// Has a worker look again at the mails that wait for an offline invoice's number.
    pub fn wake_offline_copies(&mut self, channel: Channel) -> Result<()> {
        let keys: Vec<i64> = self.column(
            "SELECT key FROM copies WHERE state = 'waiting' AND state <> 'sent' AND lane = 'mail'
                 AND invoice IN (SELECT invoice FROM outbox WHERE channel = ?1 AND lot & ?2 <> 0) {skip_locked}",
            params![channel, OFFLINE_BIT],
        )?;
        self.run("UPDATE copies SET due_at = ?2 WHERE key {in ?1}", params![List(&keys), self.now()])
    }
}
