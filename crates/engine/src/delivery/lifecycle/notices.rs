//! Which invoice a notice is about, and what it does to it.

use std::time::Duration;

use kwit_core::{
    AttemptOutcome, Proof, State,
    connector::{Bearing, Case, Halt, Lifecycle, Notice, Ruling, STEP_TIME},
    waits::after,
};
use kwit_store::{AccountKey, Action, InvoiceRecord, Tx, WaitingNotice};

use crate::{Engine, Result, delivery::turn::Turn};

const NOTICES_A_TURN: u32 = 128;
const AFTER_FAULT: Duration = Duration::from_secs(60);

impl Turn<'_> {
    pub(super) async fn apply_notices(&self, lifecycle: Option<&dyn Lifecycle>) -> Result<(), Halt> {
        let account = self.lease().account;
        let ripe = self.engine.read(move |_, tx| Ok(tx.ripe_notices(account, NOTICES_A_TURN)?)).await?;
        let start_by = after(self.engine.now(), STEP_TIME);
        for waiting in ripe.into_iter().take_while(|_| self.has_time_until(start_by)) {
            let ruling = match lifecycle.filter(|_| waiting.notice.bearing == Bearing::Duplicate) {
                Some(lifecycle) => self.weigh(lifecycle, waiting.clone()).await?,
                None => plain_ruling(&waiting.notice),
            };
            self.commit(move |engine, tx| apply(engine, tx, account, &waiting, ruling)).await?;
        }
        Ok(())
    }

    async fn weigh(&self, lifecycle: &dyn Lifecycle, waiting: WaitingNotice) -> Result<Ruling, Halt> {
        let account = self.lease().account;
        let Some(case) = self.engine.read(move |_, tx| case(tx, account, waiting)).await? else {
            return Ok(Ruling::Stands(None));
        };
        Ok(match lifecycle.weigh(self.ports.account(), &case).await {
            Ok(ruling) => ruling,
            Err(halt) => Ruling::Later { at: self.wait_after(halt, AFTER_FAULT)?, progress: case.progress },
        })
    }
}

/// For a notice that needs no weighing.
pub(super) fn plain_ruling(notice: &Notice) -> Ruling {
    match &notice.bearing {
        Bearing::Rejects(problem) => Ruling::Rejected(problem.clone()),
        _ => Ruling::Stands(None),
    }
}

/// Among the account's own invoices only. A number can be used again after a rejection, so an
/// invoice that the network took later than the notice is not meant.
fn subject(tx: &mut Tx<'_>, account: AccountKey, notice: &Notice) -> Result<Option<InvoiceRecord>> {
    let meant = |InvoiceRecord { invoice, delivery, .. }: &InvoiceRecord| {
        let taken_at = invoice.accepted_at.filter(|_| invoice.proof != Some(Proof::Operator));
        matches!(invoice.state, State::Accepted | State::Rejected | State::Resolved)
            && (delivery.attempts > 0 || invoice.state == State::Accepted)
            // After a clash, the number's statuses are those of the invoice that holds it.
            && invoice.problem.as_ref().is_none_or(|problem| !problem.is_number_clash())
            && notice.issue_date.is_none_or(|date| date == invoice.issue_date)
            && notice.invoice.map_or(taken_at.is_none_or(|at| at <= notice.status.at), |id| id == invoice.id)
    };
    let namesakes = tx.invoices_numbered(account, &notice.number)?.into_iter().filter(meant);
    match namesakes.max_by_key(|record| (record.invoice.state == State::Accepted, record.key)) {
        Some(record)
            if record.invoice.state != State::Accepted
                && tx.number_passed_on(&record, notice.status.at)? =>
        {
            Ok(None)
        }
        found => Ok(found),
    }
}

/// `None` if there is no acceptance at stake.
fn case(tx: &mut Tx<'_>, account: AccountKey, waiting: WaitingNotice) -> Result<Option<Case>> {
    let WaitingNotice { notice, heard_at, progress, .. } = waiting;
    let accepted = subject(tx, account, &notice)?.filter(|record| record.invoice.state == State::Accepted);
    let Some(InvoiceRecord { key, invoice, .. }) = accepted else { return Ok(None) };
    let may_have_arrived = |outcome| {
        matches!(outcome, AttemptOutcome::Accepted | AttemptOutcome::Doubtful | AttemptOutcome::Resolved)
    };
    let sent_again = tx.attempts(key)?.iter().filter(|attempt| may_have_arrived(attempt.outcome)).count() > 1;
    let earlier_duplicates = tx.notices(key)?.iter().filter(|it| it.bearing == Bearing::Duplicate).count();
    Ok(invoice.sha256.map(|sha256| Case {
        invoice: invoice.id,
        sha256,
        number: invoice.number,
        issue_date: invoice.issue_date,
        network_id: invoice.network_id,
        sent_again,
        earlier_duplicates,
        status: notice.status,
        heard_at,
        progress,
    }))
}

pub(super) fn apply(
    engine: &Engine,
    tx: &mut Tx<'_>,
    account: AccountKey,
    waiting: &WaitingNotice,
    ruling: Ruling,
) -> Result<()> {
    let Some(mut record) = subject(tx, account, &waiting.notice)? else {
        return Ok(tx.shelve_notice(waiting.key)?);
    };
    let mut state = record.invoice.state;
    match ruling {
        Ruling::Later { at, progress } => {
            return Ok(tx.postpone_notice(waiting.key, at, progress.as_deref())?);
        }
        _ if state != State::Accepted => {}
        Ruling::Stands(None) => follow_dispute(tx, &mut record, &waiting.notice)?,
        Ruling::Stands(Some(first)) => {
            let invoice = &mut record.invoice;
            (invoice.network_id, invoice.accepted_at) = (Some(first.network_id), Some(first.at));
            invoice.proof = Some(first.proof);
            invoice.receipt_ready |= first.receipt.is_some();
            // The later copy's receipt proves nothing.
            first.receipt.map_or(Ok(()), |receipt| tx.replace_receipt(record.key, &receipt))?;
            // What was said before the later copy arrived is about this invoice after all.
            tx.unshelve_notices(&record)?;
        }
        Ruling::Rejected(problem) => (state, record.invoice.problem) = (State::Rejected, Some(problem)),
        Ruling::Doubtful(problem) => record.invoice.problem = Some(problem),
    }
    tx.change_invoice(&mut record, state, Action::StatusReported)?;
    tx.settle_notice(waiting, &record)?;
    tracing::info!(invoice = %record.invoice.id, %state, network_code = waiting.notice.status.code, "status reported");
    engine.expect_statuses(tx, record.invoice.channel, record.account)
}

/// Statuses can be heard out of order, so only the buyer's latest word counts. It hides no other problem.
fn follow_dispute(tx: &mut Tx<'_>, record: &mut InvoiceRecord, notice: &Notice) -> Result<()> {
    let word = |it: &Notice| match &it.bearing {
        Bearing::Disputes(problem) => Some(Some(problem.clone())),
        Bearing::Settles => Some(None),
        _ => None,
    };
    if let Some(problem) = word(notice)
        && record.invoice.problem.as_ref().is_none_or(|it| it.is_dispute())
        && !tx.notices(record.key)?.iter().any(|it| word(it).is_some() && it.status.at > notice.status.at)
    {
        record.invoice.problem = problem;
    }
    Ok(())
}
