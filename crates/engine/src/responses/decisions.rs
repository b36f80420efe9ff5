//! What a person can decide about a response that has not got through.

use kwit_core::{AttemptOutcome, Id, InvoiceResponse, ResponseState, words};
use kwit_store::{Action, CareFilter, Change, ResponseRecord, Tx};

use super::{Responses, find};
use crate::{CareRetried, Decision, Engine, Error, Result, TenantScope};

words! {
    /// A person's word on a response.
    pub enum ResponseOutcome {
        /// The network has it.
        Sent = "sent",
        /// The network does not have it, so send it again.
        NotSent = "not_sent",
        /// The other party has been told in another way.
        Elsewhere = "elsewhere",
        /// It is withdrawn. That is possible only if it surely has not arrived.
        Cancelled = "cancelled",
    }
}

impl Responses<'_> {
    /// Sets it going again. If an attempt is unsettled, the network is only asked about that.
    pub async fn retry(self, id: Id, version: Option<u32>, decision: Decision) -> Result<InvoiceResponse> {
        let (tenant, change) = (self.tenant.clone(), decision.into_change(Action::Retried)?);
        self.engine.change(move |_, tx| decide(tx, (&tenant, id, version), change, retried)).await
    }

    pub async fn resolve(
        self,
        id: Id,
        version: Option<u32>,
        outcome: ResponseOutcome,
        decision: Decision,
    ) -> Result<InvoiceResponse> {
        let (tenant, change) = (self.tenant.clone(), decision.into_change(Action::Resolved)?);
        self.engine
            .change(move |_, tx| {
                decide(tx, (&tenant, id, version), change, |tx, it| resolved(tx, it, outcome))
            })
            .await
    }
}

impl Engine {
    /// A rejected one is left alone, as a rejected invoice is.
    pub(crate) async fn retry_responses_in_care(
        &self,
        filter: CareFilter,
        change: Change,
        total: &mut CareRetried,
    ) -> Result<()> {
        for ResponseRecord { response, .. } in
            self.read(move |_, tx| Ok(tx.responses_in_care(&filter, 0, usize::MAX)?)).await?
        {
            let (seen, change) =
                ((&TenantScope::Operator, response.id, Some(response.version)), change.clone());
            if response.state == ResponseState::Rejected {
                total.skipped += 1;
                continue;
            }
            match self.change(move |_, tx| decide(tx, seen, change, retried)).await {
                Ok(_) => total.retried += 1,
                Err(Error::Conflict { .. }) => total.skipped += 1,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn decide(
    tx: &mut Tx<'_>,
    (tenant, id, version): (&TenantScope, Id, Option<u32>),
    change: Change,
    next_state: impl FnOnce(&mut Tx<'_>, &mut ResponseRecord) -> Result<ResponseState>,
) -> Result<InvoiceResponse> {
    let ResponseRecord { account, response, .. } = find(tx, tenant, id)?;
    account.map_or(Ok(()), |account| tx.lock_account_at(account))?;
    tx.lock_inbox(&response.client)?;
    let mut record = find(tx, tenant, id)?;
    let InvoiceResponse { state, version: present, .. } = record.response;
    if version.is_some_and(|seen| seen != present) {
        let message = format!(
            "It has changed since you saw it, so nothing was done. It is now {state}, at version {present}."
        );
        return Err(Error::conflict("changed-meanwhile", message));
    }
    let state = next_state(tx, &mut record)?;
    (record.response.decided_by, record.response.decision_note) = (change.actor, change.note);
    (record.response.problem, record.faults, record.due_at) = (None, 0, Some(tx.now()));
    tx.change_response(&mut record, state)?;
    account.map_or(Ok(()), |account| tx.wake_account(account, tx.now()))?;
    Ok(record.response)
}

fn retried(tx: &mut Tx<'_>, record: &mut ResponseRecord) -> Result<ResponseState> {
    use ResponseState::*;
    let refuse = |message: String| Err(Error::conflict("not-retryable", message));
    match record.response.state {
        Submitted => Ok(Submitted),
        Reconciling | Blocked if record.response.is_unsettled() => Ok(Reconciling),
        Queued | Blocked | Rejected if record.maybe_sent => refuse(
            "It may have been sent after this store's backup was made. Find out, and resolve it.".to_owned(),
        ),
        Queued | Blocked => Ok(Queued),
        Rejected => revived(tx, record).map(|()| Queued),
        state => refuse(format!("It is {state}, so it cannot be retried.")),
    }
}

fn resolved(tx: &mut Tx<'_>, record: &mut ResponseRecord, outcome: ResponseOutcome) -> Result<ResponseState> {
    use ResponseState::*;
    let (from, may_have_arrived) =
        (record.response.state, record.response.is_unsettled() || record.maybe_sent);
    let refuse = |why: &str| {
        Err(Error::conflict(
            "not-resolvable",
            format!("It is {from}{why}, so it cannot be resolved as `{outcome}`."),
        ))
    };
    let to = match (from, outcome) {
        (Recorded, ResponseOutcome::Cancelled) => Cancelled,
        (Recorded | Sending | Accepted | Cancelled | Resolved, _) => return refuse(""),
        (Submitted, ResponseOutcome::NotSent | ResponseOutcome::Cancelled) => {
            return refuse(" and the network has it");
        }
        (_, ResponseOutcome::Cancelled) if may_have_arrived => return refuse(" and may have arrived"),
        (_, ResponseOutcome::Cancelled) => Cancelled,
        (_, ResponseOutcome::Sent) => Accepted,
        (_, ResponseOutcome::NotSent) => Queued,
        (_, ResponseOutcome::Elsewhere) => Resolved,
    };
    if from == Rejected && to != Cancelled {
        revived(tx, record)?;
    }
    if let Some(attempt) = record.response.attempts.last_mut().filter(|it| !it.outcome.is_settled()) {
        attempt.outcome = AttemptOutcome::Resolved;
    }
    record.maybe_sent = false;
    Ok(to)
}

/// A rejected one counts again only if nothing has been written since on the strength of its absence.
fn revived(tx: &mut Tx<'_>, record: &mut ResponseRecord) -> Result<()> {
    let it = &mut record.response;
    let subject = it.subject().unwrap_or_default();
    let is_in_its_place = |later: &InvoiceResponse| {
        later.state.counts() && (it.status.is_some() || later.created_at >= it.updated_at)
    };
    if tx.responses_about(&subject)?.iter().skip_while(|other| other.id != it.id).skip(1).any(is_in_its_place)
    {
        let message = "Another has been given for this invoice since. Cancel this one and, if it is still due, give it anew.";
        return Err(Error::conflict("superseded", message));
    }
    it.attempts.last_mut().into_iter().for_each(|attempt| attempt.outcome = AttemptOutcome::Refused);
    Ok(())
}
