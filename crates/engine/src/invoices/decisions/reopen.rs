//! Taking back a person's word that an invoice is filed, or was dealt with elsewhere.

use kwit_core::{AttemptOutcome, FilingCheck, Invoice, Problem, State};
use kwit_store::{Action, Attempt, BlockReason, Change, InvoiceRecord, Tx};

use super::{Decision, SeenInvoice, resolve};
use crate::{
    Engine, Error, Invoices, Result,
    invoices::{blocking, renumbering},
};

impl Invoices<'_> {
    /// Puts the invoice back where the network left it. That sends nothing: an unsettled attempt is
    /// asked about, and any other invoice waits for the next decision.
    pub async fn reopen(self, seen: impl Into<SeenInvoice>, decision: Decision) -> Result<Invoice> {
        self.decide(seen.into(), decision, Action::Reopened, |engine, tx, record, change| {
            may_reopen(record)?;
            engine.take_back(tx, record, change, "A person took back the decision on this invoice.")
        })
        .await
    }
}

pub(super) fn may_reopen(record: &InvoiceRecord) -> Result<()> {
    let invoice = &record.invoice;
    let message = if invoice.filing_check == Some(FilingCheck::Confirmed) {
        "The network has confirmed that it has this invoice, and a filing cannot be withdrawn.".to_owned()
    } else if invoice.state == State::Cancelled {
        "The invoice is cancelled. To file it after all, hand it in again.".to_owned()
    } else if !invoice.rests_on_a_person() {
        format!(
            "The invoice is {}, and not by a person's word, so there is nothing to take back.",
            invoice.state
        )
    } else if record.delivery.superseded {
        "Another invoice has taken this one's place.".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::conflict("not-reopenable", message))
}

impl Engine {
    /// `cause` is a sentence for the person who has to decide anew.
    pub(crate) fn take_back(
        &self,
        tx: &mut Tx<'_>,
        record: &mut InvoiceRecord,
        change: Change,
        cause: &str,
    ) -> Result<()> {
        let number = self.forget_number(tx, record)?;
        let (state, problem) = match (record.delivery.shipment, tx.attempts(record.key)?.pop()) {
            (Some(shipment), _) => tx.hasten_shipment(shipment).map(|()| (State::Reconciling, None))?,
            (None, Some(last)) if last.outcome == AttemptOutcome::Accepted => {
                self.restore_verdict(tx, record, last)?
            }
            (None, Some(last)) if last.outcome == AttemptOutcome::Rejected => (State::Rejected, last.problem),
            (None, Some(last)) if last.problem.as_ref().is_some_and(Problem::is_number_clash) => {
                (State::Blocked, last.problem)
            }
            (None, last) => {
                // Only the word that is now taken back had settled it.
                record.delivery.maybe_filed |= last.is_some_and(|it| it.outcome == AttemptOutcome::Resolved);
                (State::Blocked, Some(reopened(cause, record.delivery.maybe_filed)))
            }
        };
        record.invoice.problem = problem;
        record.delivery.block_reason = Some(BlockReason::Person);
        record.delivery.owns_number = true;
        resolve::enter(tx, record, state, change)?;
        let dropped = number.filter(|it| Some(it) != record.invoice.network_id.as_ref());
        dropped.map_or(Ok(()), |number| renumbering::number_taken_back(tx, record, &number))
    }

    /// The network accepted the invoice, and later rejected it or cast doubt on it.
    fn restore_verdict(
        &self,
        tx: &mut Tx<'_>,
        record: &mut InvoiceRecord,
        attempt: Attempt,
    ) -> Result<(State, Option<Problem>)> {
        let invoice = &mut record.invoice;
        if invoice.network_id.is_none() {
            invoice.proof = self.spec(invoice.channel)?.proofs.first().map(|&(proof, _)| proof);
            (invoice.network_id, invoice.accepted_at) = (attempt.reference, Some(attempt.started_at));
        }
        let mut reported =
            tx.history(record.key)?.into_iter().filter(|step| step.action == Action::StatusReported);
        let last_word = reported.rfind(|step| step.problem.is_some());
        Ok(last_word.map_or((State::Accepted, None), |step| (step.state, step.problem)))
    }
}

fn reopened(cause: &str, may_be_filed: bool) -> Problem {
    let next_step = match may_be_filed {
        true => "An earlier try may have arrived. Find out, and resolve it as filed or as not filed.",
        false => "Retry it to have it sent. Otherwise cancel it, or resolve it again.",
    };
    Problem::new("reopened", format!("{cause} It does not count as filed."), next_step)
}

/// Blocks a queued invoice whose attempt has come to nothing since it was reopened. The person may have
/// filed it another way, so only their next decision sends it.
pub(crate) fn block_reopened(tx: &mut Tx<'_>, record: &mut InvoiceRecord) -> Result<()> {
    let problem =
        reopened("The decision on this invoice was taken back, and its last try has failed.", false);
    blocking::block(tx, record, BlockReason::Person, problem)
}
