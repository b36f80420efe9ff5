//! What a person can decide about an invoice: cancel, retry or resolve.

use kwit_core::{AttemptOutcome, Invoice, InvoiceId, Proof, State};
use kwit_store::{AccountName, Action, BlockReason, Change, CredentialStatus, InvoiceRecord, Tx};

use super::Invoices;
use crate::{Engine, Error, Result, invoices::blocking, invoices::within};

const MAX_NOTE: usize = 2000;
const MAX_NETWORK_ID: usize = 255;

/// Who decided, and why. Both go into the invoice's history.
#[derive(Debug, Clone)]
pub struct Decision {
    pub actor: String,
    pub note: Option<String>,
}

/// A person's statement about an invoice, which overrides an unsettled attempt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolution {
    /// The network has it, under this number.
    Filed { network_id: String },
    /// The network does not have it, so send it again.
    NotFiled,
    /// It has been dealt with outside Kwit.
    Elsewhere,
}

impl Invoices<'_> {
    /// Withdraws an invoice, provided that nothing can have reached the network.
    pub async fn cancel(self, id: InvoiceId, decision: Decision) -> Result<Invoice> {
        self.decide(id, decision, Action::Cancelled, |_, tx, record, change| {
            let state = record.invoice.state;
            if state == State::Cancelled {
                return Ok(());
            }
            if record.delivery.shipment.is_some() || record.delivery.maybe_filed && state != State::Accepted {
                return Err(Error::conflict(
                    "not-cancellable",
                    "The invoice may have reached the network, so it cannot be withdrawn.",
                ));
            }
            if !state.may_become(State::Cancelled) {
                return Err(Error::conflict(
                    "not-cancellable",
                    format!("The invoice is {state}, so it cannot be withdrawn."),
                ));
            }
            record.invoice.problem = None;
            Ok(tx.change_invoice(record, State::Cancelled, change)?)
        })
        .await
    }

    /// Sets an invoice going again now, with all its tries. If an attempt is unsettled, the
    /// network is asked about it first.
    pub async fn retry(self, id: InvoiceId, decision: Decision) -> Result<Invoice> {
        self.decide(id, decision, Action::Retried, |engine, tx, record, change| {
            engine.retry_in(tx, record, change)
        })
        .await
    }

    pub async fn resolve(self, id: InvoiceId, resolution: Resolution, decision: Decision) -> Result<Invoice> {
        self.decide(id, decision, Action::Resolved, move |engine, tx, record, change| {
            // Only a person can tell whether an acceptance that is in doubt stands.
            let doubted = record.invoice.state == State::Accepted && record.invoice.problem.is_some();
            if doubted && resolution == Resolution::Elsewhere {
                tx.change_invoice(record, State::Rejected, change.clone())?;
            }
            let from = record.invoice.state;
            let (to, word) = match &resolution {
                Resolution::Filed { .. } => (State::Accepted, "filed"),
                Resolution::NotFiled => (State::Queued, "not filed"),
                Resolution::Elsewhere => (State::Resolved, "dealt with elsewhere"),
            };
            let displaced = to == State::Accepted && record.delivery.superseded;
            // While it is `sending`, a call is under way whose answer is worth waiting for.
            if from == State::Sending || !(from.may_become(to) || doubted && from == to) || displaced {
                return Err(Error::conflict(
                    "not-resolvable",
                    format!("The invoice is {from}, and cannot be resolved as {word}."),
                ));
            }
            if let Some(shipment) = record.delivery.shipment {
                tx.note_outcome(record, AttemptOutcome::Resolved, None, None)?;
                // The next poll finds out what is left to follow, and deletes the session keys if
                // nothing is.
                tx.hasten_shipment(shipment)?;
            }
            record.invoice.problem = None;
            match resolution {
                Resolution::Filed { network_id } => mark_filed(record, network_id.trim(), tx)?,
                Resolution::NotFiled => {
                    record.delivery.maybe_filed = false;
                    record.delivery.failures = 0;
                    record.invoice.next_attempt_at = None;
                }
                Resolution::Elsewhere => {}
            }
            tx.change_invoice(record, to, change)?;
            match engine.credential_problem(tx, &account_name(record)?)? {
                Some(problem) if to == State::Queued => {
                    blocking::block(tx, record, BlockReason::Credential, problem)
                }
                _ => Ok(()),
            }
        })
        .await
    }

    async fn decide(
        self,
        id: InvoiceId,
        decision: Decision,
        action: Action,
        apply: impl FnOnce(&Engine, &mut Tx<'_>, &mut InvoiceRecord, Change) -> Result<()> + Send + 'static,
    ) -> Result<Invoice> {
        let (tenant, change) = (self.tenant.clone(), decision.into_change(action)?);
        self.engine
            .change(move |engine, tx| {
                let mut record = within(&tenant, tx.lock_invoice(id)?)?;
                apply(engine, tx, &mut record, change)?;
                // A correction may be waiting for this invoice.
                tx.wake_account(record.account, tx.now())?;
                tracing::info!(invoice = %id, %action, state = %record.invoice.state, "decided by a person");
                Ok(record.invoice)
            })
            .await
    }
}

impl Engine {
    /// The account must be locked.
    pub(crate) fn retry_in(&self, tx: &mut Tx<'_>, record: &mut InvoiceRecord, change: Change) -> Result<()> {
        let state = record.invoice.state;
        if !matches!(
            state,
            State::Queued | State::Submitted | State::Reconciling | State::Blocked | State::DeadLetter
        ) {
            let advice = if state == State::Rejected { " Hand in a mended one." } else { "" };
            return Err(Error::conflict(
                "not-retryable",
                format!("The invoice is {state}, so it cannot be retried.{advice}"),
            ));
        }
        let name = account_name(record)?;
        match tx.credential_of(&name)? {
            // The person may have mended it at the network, so it gets another chance.
            Some(mut credential) if credential.status == CredentialStatus::Refused => {
                (credential.status, credential.retest_at) = (CredentialStatus::Untested, None);
                tx.save_credential(&credential)?;
            }
            Some(_) => {}
            None => {
                if let Some(problem) = self.credential_problem(tx, &name)? {
                    return Err(Error::conflict(
                        "no-credential",
                        format!("{} {}", problem.message, problem.next_step),
                    ));
                }
            }
        }
        record.delivery.failures = 0;
        record.delivery.unsent_rounds = 0;
        record.delivery.trouble_since = None;
        match record.delivery.shipment {
            Some(shipment) if state == State::Submitted => {
                tx.hasten_shipment(shipment)?;
                Ok(tx.change_invoice(record, state, change)?)
            }
            _ => blocking::resume(tx, record, change),
        }
    }
}

impl Decision {
    pub(crate) fn into_change(self, action: Action) -> Result<Change> {
        if self.note.as_ref().is_some_and(|note| note.chars().count() > MAX_NOTE) {
            return Err(Error::invalid(
                "invalid-request",
                format!("A note may have at most {MAX_NOTE} characters."),
            ));
        }
        Ok(Change { action, actor: Some(self.actor), note: self.note.filter(|note| !note.trim().is_empty()) })
    }
}

fn mark_filed(record: &mut InvoiceRecord, network_id: &str, tx: &Tx<'_>) -> Result<()> {
    if network_id.is_empty() || network_id.len() > MAX_NETWORK_ID || network_id.contains(char::is_control) {
        return Err(Error::invalid(
            "invalid-request",
            "Give the number that the network filed it under as `network_id`.",
        ));
    }
    record.invoice.network_id = Some(network_id.to_owned());
    record.invoice.proof = Some(Proof::Operator);
    record.invoice.accepted_at = Some(tx.now());
    record.delivery.owns_number = true;
    Ok(())
}

fn account_name(record: &InvoiceRecord) -> Result<AccountName> {
    let it = &record.invoice;
    let seller = it.seller.tax_id.clone().ok_or(Error::Internal("an invoice has no seller"))?;
    Ok(AccountName { client: it.client.clone(), channel: it.channel, seller })
}
