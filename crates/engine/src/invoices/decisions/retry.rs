//! Setting an invoice going again, where that can help.

use kwit_core::{AttemptOutcome, Invoice, Problem, State};
use kwit_store::{Action, BlockReason, Change, CredentialStatus, InvoiceRecord, Tx};

use super::{Decision, SeenInvoice};
use crate::{
    Engine, Error, Invoices, Result,
    delivery::{corrections, review::Review, rivals},
    invoices::{blocking, renumbering},
};

impl Invoices<'_> {
    /// Sets an invoice going again now, with all its tries. If an attempt is unsettled, the network is
    /// asked about it first. One that is only waiting for its turn is left as it is.
    pub async fn retry(self, seen: impl Into<SeenInvoice>, decision: Decision) -> Result<Invoice> {
        self.decide(seen.into(), decision, Action::Retried, |engine, tx, record, change| {
            engine.retry_in(tx, record, change).map(drop)
        })
        .await
    }
}

impl Engine {
    /// Says whether it changed anything. The account must be locked.
    pub(crate) fn retry_in(
        &self,
        tx: &mut Tx<'_>,
        record: &mut InvoiceRecord,
        change: Change,
    ) -> Result<bool> {
        self.may_retry(tx, record)?;
        if goes_by_itself(record) {
            return Ok(false);
        }
        let review = self.review_if_unwritten(tx, record)?;
        // The person may have mended it at the network, so it gets another chance.
        let credential = tx.credential_of(&record.account_name()?)?;
        if let Some(mut credential) = credential.filter(|it| it.status == CredentialStatus::Refused) {
            (credential.status, credential.retest_at) = (CredentialStatus::Untested, None);
            tx.save_credential(&credential)?;
        }
        record.delivery.failures = 0;
        record.delivery.unsent_rounds = 0;
        record.delivery.trouble_since = None;
        match record.delivery.shipment {
            Some(shipment) if record.invoice.state == State::Submitted => {
                tx.hasten_shipment(shipment)?;
                tx.change_invoice(record, State::Submitted, change)?;
            }
            _ => blocking::resume(tx, record, change)?,
        }
        review.map_or(Ok(()), |review| corrections::complete(self, tx, record, review)).map(|()| true)
    }

    pub(super) fn may_retry(&self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<()> {
        if let Some(reason) = self.why_retry_is_useless(tx, record)? {
            return Err(Error::conflict("not-retryable", reason));
        }
        let name = record.account_name()?;
        if tx.credential_of(&name)?.is_none()
            && let Some(problem) = self.credential_problem(tx, &name)?
        {
            return Err(Error::conflict("no-credential", explained(&problem)));
        }
        Ok(())
    }

    /// Why a retry would send nothing, or end just where the invoice is now.
    fn why_retry_is_useless(&self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Option<String>> {
        let (InvoiceRecord { invoice, delivery, .. }, now) = (record, tx.now());
        let (state, connector) = (invoice.state, self.connector(invoice.channel)?);
        let problem = invoice.problem.as_ref();
        if state == State::Rejected {
            return Ok(Some(
                "The invoice is rejected, so it cannot be retried. Hand in a mended one.".to_owned(),
            ));
        }
        if matches!(state, State::Sending | State::Accepted | State::Cancelled | State::Resolved) {
            return Ok(Some(format!("The invoice is {state}, so it cannot be retried.")));
        }
        if let Some(problem) = problem.filter(|it| it.is_number_clash() || it.code == rivals::WAITING) {
            return Ok(Some(format!("A retry cannot help. {}", explained(problem))));
        }
        if delivery.shipment.is_none()
            && let Some(problem) = renumbering::unsent_problem(tx, record)?
        {
            return Ok(Some(format!("A retry cannot help. {}", explained(&problem))));
        }
        if delivery.block_reason != Some(BlockReason::Credential)
            && let Some(review) = self.review_if_unwritten(tx, record)?
        {
            return Ok(match review {
                Review::Waits(original) if state == State::Queued => Some(format!(
                    "It waits for the verdict on invoice {}, and then goes by itself. See to that one.",
                    original.invoice.number
                )),
                Review::Orphaned(_, problem) | Review::Unfit(problem) => {
                    Some(format!("A retry cannot help. {}", explained(&problem)))
                }
                Review::Waits(_) | Review::Ready(_) => None,
            });
        }

        let last = tx.attempts(record.key)?.pop();
        let only_a_person_knows = match last.as_ref().filter(|_| delivery.shipment.is_some()) {
            Some(it) => {
                state == State::Blocked && !connector.can_ask(it.session.as_deref(), it.started_at, now)
            }
            None if delivery.maybe_filed && !connector.proves().duplicates => {
                last.is_some_and(|it| it.outcome == AttemptOutcome::Resolved)
                    || self.predates_restore(tx, record)?
            }
            None => false,
        };
        Ok((only_a_person_knows && delivery.block_reason != Some(BlockReason::Credential)).then(|| {
            "A retry cannot help. The invoice may have been delivered, and Kwit has nobody to ask. Find out, \
             and resolve it as filed or as not filed."
                .to_owned()
        }))
    }
}

/// Whether it has no wait of its own that a retry could cut short.
pub(super) fn goes_by_itself(record: &InvoiceRecord) -> bool {
    record.invoice.state == State::Queued && record.invoice.next_attempt_at.is_none()
}

fn explained(problem: &Problem) -> String {
    format!("{} {}", problem.message, problem.next_step)
}
