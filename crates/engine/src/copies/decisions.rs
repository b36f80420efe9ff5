//! What a person can decide about a copy that has not gone.

use kwit_core::{CopyState, EmailAddress, Id, InvoiceCopy, Problem, words};
use kwit_store::{Action, CareFilter, Change, CopyRecord, Tx};

use super::{Address, Copies, check_copyable, find, retest_setup};
use crate::{CareRetried, Decision, Engine, Error, Result, TenantScope};

words! {
    /// A person's word on a copy.
    pub enum CopyOutcome {
        /// The relay took the mail whose answer was lost.
        Sent = "sent",
        /// It did not, so send it again.
        NotSent = "not_sent",
        /// The buyer has got the invoice in another way.
        Elsewhere = "elsewhere",
        /// It is not wanted.
        Cancelled = "cancelled",
    }
}

/// The copy that a decision is about, with the version that the person saw.
type Seen = (Id, Option<u32>);

impl Copies<'_> {
    /// Sets it going again. With `email`, the result is the copy to that address, and this one is cancelled or, if it
    /// has gone, marked as misdirected.
    pub async fn retry(
        self,
        seen: Seen,
        email: Option<EmailAddress>,
        decision: Decision,
    ) -> Result<InvoiceCopy> {
        let (tenant, change) = (self.tenant.clone(), decision.into_change(Action::Retried)?);
        self.engine.change(move |engine, tx| engine.retry_copy(tx, (&tenant, seen), email, change)).await
    }

    pub async fn resolve(self, seen: Seen, outcome: CopyOutcome, decision: Decision) -> Result<InvoiceCopy> {
        let (tenant, change) = (self.tenant.clone(), decision.into_change(Action::Resolved)?);
        let resolved = self.engine.change(move |_, tx| {
            let mut record = lock(tx, &tenant, seen)?;
            check_open(&record.copy, "not-resolvable")?;
            let state = match outcome {
                CopyOutcome::Sent | CopyOutcome::NotSent if !record.copy.is_in_doubt() => {
                    let message =
                        "It has surely not been sent. Retry it, cancel it, or resolve it as sent elsewhere.";
                    return Err(Error::conflict("not-resolvable", message));
                }
                CopyOutcome::Sent => CopyState::Sent,
                CopyOutcome::NotSent => CopyState::Queued,
                CopyOutcome::Elsewhere => CopyState::Resolved,
                CopyOutcome::Cancelled => CopyState::Cancelled,
            };
            record.copy.sent_at = (state == CopyState::Sent).then_some(record.copy.updated_at);
            record.copy.sent_offline &= state != CopyState::Queued;
            record.maybe_sent = false;
            save(tx, record, (state, None), change)
        });
        resolved.await
    }
}

impl Engine {
    fn retry_copy(
        &self,
        tx: &mut Tx<'_>,
        (tenant, seen): (&TenantScope, Seen),
        email: Option<EmailAddress>,
        change: Change,
    ) -> Result<InvoiceCopy> {
        let mut record = lock(tx, tenant, seen)?;
        let email = email.filter(|it| !record.copy.is_mailed_to(it));
        if email.as_ref().is_some_and(|it| !it.has_full_domain()) {
            return Err(Error::invalid(
                "no-address",
                "The address lacks the end of its domain, such as `.com`.",
            ));
        }
        let was_delivered = email.is_some() && record.copy.is_mailed();
        if !was_delivered {
            check_open(&record.copy, "not-retryable")?;
        }
        let refuse = |message| Err(Error::conflict("not-retryable", message));
        if record.copy.is_in_doubt() {
            return refuse("It may have been sent. Find out, and resolve it as sent or not sent.");
        }
        match (email, record.copy.lang) {
            (Some(_), None) => refuse("It goes on a second channel, so it takes no mail address."),
            (Some(email), Some(lang)) => {
                let (invoice, wrong) = (tx.invoice_at(record.invoice)?, record.copy.email);
                check_copyable(&invoice.invoice)?;
                Ok(self
                    .mail_to(tx, invoice, &Address { email, lang, wrong, was_delivered, change }, false)?
                    .item)
            }
            (None, _) if record.copy.state == CopyState::Waiting => {
                refuse("It waits for its invoice or for an earlier copy, and then goes by itself.")
            }
            (None, Some(_)) if record.copy.email.is_none() => {
                refuse("It has no address. Give one as `email`.")
            }
            (None, _) => {
                record.is_inherited = false;
                save(tx, record, (CopyState::Queued, None), change)
            }
        }
    }

    /// One whose original's copy was cancelled is left alone, since its address may be the wrong one.
    pub(crate) async fn retry_copies_in_care(
        &self,
        filter: CareFilter,
        change: Change,
        total: &mut CareRetried,
    ) -> Result<()> {
        for record in self.read(move |_, tx| Ok(tx.copies_in_care(&filter, 0, usize::MAX)?)).await? {
            if record.code() == Some(super::readiness::ORIGINAL_CANCELLED) {
                total.skipped += 1;
                continue;
            }
            let (seen, change) =
                ((&TenantScope::Operator, (record.copy.id, Some(record.copy.version))), change.clone());
            match self.change(move |engine, tx| engine.retry_copy(tx, seen, None, change)).await {
                Ok(_) => total.retried += 1,
                Err(Error::Conflict { .. }) => total.skipped += 1,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Gives the copy, unless it has changed since the person saw it.
fn lock(tx: &mut Tx<'_>, tenant: &TenantScope, (id, version): Seen) -> Result<CopyRecord> {
    let found = find(tx, tenant, id)?;
    tx.lock_invoice_at(found.invoice)?;
    tx.check_not_erased(&found.copy.client)?;
    let record = tx.lock_copy(found.key)?.ok_or(Error::NotFound("copy"))?;
    let InvoiceCopy { state, version: present, .. } = record.copy;
    if version.is_some_and(|seen| seen != present) {
        let message = format!(
            "It has changed since you saw it, so nothing was done. It is now {state}, at version {present}."
        );
        return Err(Error::conflict("changed-meanwhile", message));
    }
    Ok(record)
}

/// Refuses, with `slug`, a copy that is no longer open to a decision.
fn check_open(it: &InvoiceCopy, slug: &'static str) -> Result<()> {
    let message = match (it.delivery, it.state) {
        (Some(delivery), _) => {
            format!("It is on its second channel. Retry, cancel or resolve it there, as invoice {delivery}.")
        }
        (None, state) if state.is_open() => return Ok(()),
        _ if it.is_mailed() => {
            "The copy is sent. If it went to a wrong address, retry it with the right one.".to_owned()
        }
        (None, state) => format!("The copy is {state}, so there is nothing to decide."),
    };
    Err(Error::conflict(slug, message))
}

pub(super) fn save(
    tx: &mut Tx<'_>,
    mut record: CopyRecord,
    (state, problem): (CopyState, Option<Problem>),
    change: Change,
) -> Result<InvoiceCopy> {
    (record.copy.decided_by, record.copy.decision_note) = (change.actor, change.note);
    (record.copy.problem, record.failures) = (problem, 0);
    (record.due_at, record.held_up_since) = (Some(tx.now()), None);
    tx.change_copy(&mut record, state)?;
    // It may have been the one that was tried for the others.
    retest_setup(tx, &record.copy.client)?;
    Ok(record.copy)
}
