//! A person's word on what has become of an invoice.

use kwit_core::{AttemptOutcome, FilingCheck, Finding, Invoice, State};
use kwit_store::{Action, BlockReason, Change, InvoiceRecord, Tx};

use super::{Decision, SeenInvoice, filing::CheckedNumber};
use crate::{
    Engine, Error, Invoices, Result,
    delivery::corrections,
    invoices::{blocking, renumbering},
};

/// The warning on an invoice that was dealt with elsewhere while the network may have it.
pub(crate) const MAY_BE_FILED: &str = "may-be-filed";

/// A person's statement about an invoice. It may replace an earlier one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolution {
    /// The network has it, under this number.
    Filed { network_id: String },
    /// The network does not have it, so send it again.
    NotFiled,
    /// It has been dealt with outside Kwit.
    Elsewhere,
}

/// The state that a resolution leads to, and its name in a refusal.
pub(super) type Target = (State, &'static str);
pub(super) const FILED: Target = (State::Accepted, "filed");
pub(super) const NOT_FILED: Target = (State::Queued, "not filed");
pub(super) const ELSEWHERE: Target = (State::Resolved, "dealt with elsewhere");

impl Invoices<'_> {
    pub async fn resolve(
        self,
        seen: impl Into<SeenInvoice>,
        resolution: Resolution,
        decision: Decision,
    ) -> Result<Invoice> {
        let seen = seen.into();
        match resolution {
            Resolution::Filed { network_id } => {
                let number = self.check_number(seen, network_id).await?;
                self.decide(seen, decision, Action::Resolved, |engine, tx, record, change| {
                    engine.mark_filed(tx, record, number, change)
                })
                .await
            }
            Resolution::NotFiled => {
                self.decide(seen, decision, Action::Resolved, Engine::mark_not_filed).await
            }
            Resolution::Elsewhere => {
                self.decide(seen, decision, Action::Resolved, Engine::mark_elsewhere).await
            }
        }
    }
}

impl Engine {
    fn mark_filed(
        &self,
        tx: &mut Tx<'_>,
        record: &mut InvoiceRecord,
        number: CheckedNumber,
        change: Change,
    ) -> Result<()> {
        may_resolve(tx, record, FILED)?;
        if number.is_networks_own(&record.invoice) {
            return acknowledge(tx, record, change);
        }
        if record.invoice.has_notice() && !record.invoice.rests_on_a_person() {
            let message =
                "The network has accepted the invoice under its present number, which cannot be changed.";
            return Err(Error::conflict("not-resolvable", message));
        }
        number.check_is_free(tx, record)?;
        let earlier = self.forget_number(tx, record)?.filter(|it| it != number.id());
        record.invoice.problem = renumbering::filed_problem(tx, record)?;
        record.delivery.owns_number = true;
        self.record_number(tx, record, number)?;
        self.keep_asking(tx, record)?;
        enter(tx, record, State::Accepted, change)?;
        renumbering::number_given(tx, record)?;
        earlier.map_or(Ok(()), |earlier| renumbering::number_taken_back(tx, record, &earlier))
    }

    fn mark_not_filed(&self, tx: &mut Tx<'_>, record: &mut InvoiceRecord, change: Change) -> Result<()> {
        may_resolve(tx, record, NOT_FILED)?;
        let review = self.review_if_unwritten(tx, record)?;
        settle_attempt(tx, record)?;
        let earlier = self.forget_number(tx, record)?;
        record.invoice.problem = None;
        record.invoice.next_attempt_at = None;
        record.delivery.maybe_filed = false;
        record.delivery.failures = 0;
        enter(tx, record, State::Queued, change)?;
        earlier.map_or(Ok(()), |earlier| renumbering::number_taken_back(tx, record, &earlier))?;
        review.map_or(Ok(()), |review| corrections::complete(self, tx, record, review))?;
        match self.credential_problem(tx, &record.account_name()?)? {
            Some(problem) if record.invoice.state == State::Queued => {
                blocking::block(tx, record, BlockReason::Credential, problem)
            }
            _ => Ok(()),
        }
    }

    fn mark_elsewhere(&self, tx: &mut Tx<'_>, record: &mut InvoiceRecord, change: Change) -> Result<()> {
        may_resolve(tx, record, ELSEWHERE)?;
        let invoice = &record.invoice;
        if invoice.has_notice() {
            return acknowledge(tx, record, change);
        }
        // The person says that an acceptance which is in doubt does not stand, so its number is free.
        let gives_up_acceptance = invoice.state == State::Accepted && !invoice.rests_on_a_person();
        record.delivery.owns_number &= !gives_up_acceptance;
        let earlier = self.forget_number(tx, record)?;
        record.invoice.problem = None;
        let is_uncertain = may_be_filed(record) && !gives_up_acceptance;
        self.keep_asking(tx, record)?;
        if is_uncertain {
            let network = self.spec(record.invoice.channel)?.title;
            let follow_up = match record.delivery.shipment {
                Some(_) => "Kwit keeps asking, and tells you if it is accepted.",
                None => "Kwit has nobody to ask.",
            };
            let message = format!(
                "{network} has this invoice or may have it, and that cannot be withdrawn. If you file the sale \
                 another way, it may be filed twice. {follow_up}"
            );
            record.invoice.warnings.push(Finding::warning(MAY_BE_FILED, message));
        }
        enter(tx, record, State::Resolved, change)?;
        earlier.map_or(Ok(()), |earlier| renumbering::number_taken_back(tx, record, &earlier))
    }

    /// Has an unsettled attempt followed to its end, unless there is nothing left to learn of it.
    fn keep_asking(&self, tx: &mut Tx<'_>, record: &mut InvoiceRecord) -> Result<()> {
        let Some((shipment, attempt)) = record.delivery.shipment.zip(tx.attempts(record.key)?.pop()) else {
            return Ok(());
        };
        let connector = self.connector(record.invoice.channel)?;
        let is_proven =
            record.invoice.filing_check == Some(FilingCheck::Confirmed) && record.invoice.receipt_ready;
        if is_proven || !connector.can_ask(attempt.session.as_deref(), attempt.started_at, tx.now()) {
            record.delivery.maybe_filed = true;
            return settle_attempt(tx, record);
        }
        Ok(tx.hasten_shipment(shipment)?)
    }
}

pub(super) fn may_resolve(tx: &mut Tx<'_>, record: &InvoiceRecord, (to, word): Target) -> Result<()> {
    let (InvoiceRecord { invoice, delivery, .. }, from) = (record, record.invoice.state);
    let fits = match from {
        // A call is under way whose answer is worth waiting for.
        State::Sending => false,
        State::Accepted if invoice.problem.is_some() && to != State::Queued => true,
        State::Resolved if to == State::Resolved => false,
        State::Accepted | State::Resolved => invoice.rests_on_a_person(),
        _ => from.may_become(to),
    };
    let mut has_verdict = || {
        let last = tx.attempts(record.key)?.pop().map(|it| it.outcome);
        Ok::<_, Error>(matches!(last, Some(AttemptOutcome::Accepted | AttemptOutcome::Rejected)))
    };
    let cause = if !fits && invoice.filing_check == Some(FilingCheck::Confirmed) {
        "The network has confirmed that it has this invoice".to_owned()
    } else if !fits {
        format!("The invoice is {from}")
    } else if to != State::Resolved && delivery.superseded {
        "Another invoice has taken this one's place".to_owned()
    } else if to == State::Queued && invoice.has_number_clash() {
        "Another invoice has its number".to_owned()
    } else if to == State::Queued && has_verdict()? {
        "The network has given its verdict on this invoice".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::conflict("not-resolvable", format!("{cause}, so it cannot be resolved as {word}.")))
}

/// Whether an attempt is unsettled, or ended with no proof that it filed nothing.
pub(super) fn may_be_filed(record: &InvoiceRecord) -> bool {
    record.delivery.shipment.is_some()
        || record.delivery.maybe_filed && record.invoice.state != State::Rejected
}

/// A person has seen the problem of an accepted invoice, and the acceptance stands.
fn acknowledge(tx: &mut Tx<'_>, record: &mut InvoiceRecord, change: Change) -> Result<()> {
    record.invoice.problem = None;
    Ok(tx.change_invoice(record, State::Accepted, change)?)
}

fn settle_attempt(tx: &mut Tx<'_>, record: &mut InvoiceRecord) -> Result<()> {
    let Some(shipment) = record.delivery.shipment else { return Ok(()) };
    tx.note_outcome(record, AttemptOutcome::Resolved, None, None)?;
    // The next poll finds out what is left to follow, and deletes the session keys if nothing is.
    Ok(tx.hasten_shipment(shipment)?)
}

pub(super) fn enter(tx: &mut Tx<'_>, record: &mut InvoiceRecord, state: State, change: Change) -> Result<()> {
    tx.save_details(record)?;
    match record.invoice.state {
        State::Accepted | State::Resolved => tx.overrule_decision(record, state, change)?,
        _ => tx.change_invoice(record, state, change)?,
    }
    if state == State::Resolved { Ok(()) } else { blocking::resume_corrections(tx, record) }
}
