//! Blocking invoices on an outside cause, and letting them go when it clears.

use kwit_core::{Problem, State};
use kwit_store::{AccountKey, AccountName, Action, BlockReason, Change, InvoiceKey, InvoiceRecord, Tx};

use tokio_util::sync::CancellationToken;

use crate::{Engine, Result};

/// One transaction changes at most this many invoices, so that other clients' writes get their turn.
pub(crate) const CHUNK: u32 = 250;

impl Engine {
    /// Blocks what the account still has under way without a credential that works, or goes on with what
    /// [`resume_account`] has left. Whoever changes a credential calls it. So does each turn, since that may have
    /// been cut short, and a call that was under way sets its invoices going again as it ends.
    pub(crate) async fn follow_credential(&self, name: &AccountName, stop: &CancellationToken) -> Result<()> {
        let mut after = Some(InvoiceKey::default());
        while let Some(from) = after.filter(|_| !stop.is_cancelled()) {
            let name = name.clone();
            let chunk = self.change(move |engine, tx| {
                let account = tx.lock_account(&name)?;
                match (engine.credential_problem(tx, &name)?, tx.resuming(account)?) {
                    (Some(problem), _) => block_chunk(tx, account, from, &problem),
                    (None, Some(cause)) => Ok(resume_account(tx, account, cause)?.then_some(from)),
                    (None, None) => Ok(None),
                }
            });
            after = chunk.await?;
        }
        Ok(())
    }
}

/// Cuts a list that is sorted by account into chunks of one account each. A transaction that locks
/// only one cannot deadlock.
pub(crate) fn by_account(invoices: &[(AccountKey, InvoiceKey)]) -> Vec<(AccountKey, Vec<InvoiceKey>)> {
    let chunks = invoices.chunk_by(|one, other| one.0 == other.0).flat_map(|all| all.chunks(CHUNK as usize));
    chunks.map(|chunk| (chunk[0].0, chunk.iter().map(|&(_, key)| key).collect())).collect()
}

pub(crate) fn block(
    tx: &mut Tx<'_>,
    record: &mut InvoiceRecord,
    block_reason: BlockReason,
    problem: Problem,
) -> Result<()> {
    record.delivery.block_reason = Some(block_reason);
    record.invoice.problem = Some(problem);
    Ok(tx.change_invoice(record, State::Blocked, Action::Held)?)
}

/// Blocks what the account has under way, for want of a credential. [`Engine::follow_credential`] sees to
/// the rest of a backlog.
pub(crate) fn block_account(tx: &mut Tx<'_>, account: AccountKey, problem: &Problem) -> Result<()> {
    block_chunk(tx, account, InvoiceKey::default(), problem).map(drop)
}

/// Gives the invoice to go on after, if any are left.
fn block_chunk(
    tx: &mut Tx<'_>,
    account: AccountKey,
    after: InvoiceKey,
    problem: &Problem,
) -> Result<Option<InvoiceKey>> {
    let under_way = tx.count_under_way(account)?;
    let mut records = tx.invoices_under_way(account, after, under_way.min(CHUNK))?;
    records.iter_mut().try_for_each(|record| block(tx, record, BlockReason::Credential, problem.clone()))?;
    let has_more = under_way as usize > records.len();
    if has_more {
        tx.wake_account(account, tx.now())?;
    }
    Ok(records.last().map(|record| record.key).filter(|_| has_more))
}

/// Sets an invoice going again. While an attempt is unsettled, that means asking about it, and
/// never sending.
pub(crate) fn resume(tx: &mut Tx<'_>, record: &mut InvoiceRecord, change: impl Into<Change>) -> Result<()> {
    record.invoice.problem = None;
    record.invoice.next_attempt_at = None;
    let state = match record.delivery.shipment {
        Some(shipment) => tx.hasten_shipment(shipment).map(|()| State::Reconciling)?,
        None => State::Queued,
    };
    tx.change_invoice(record, state, change)?;
    Ok(tx.wake_account(record.account, tx.now())?)
}

/// Resumes the invoices that are blocked on a credential and, if `cause` is a permission, on that too. It says
/// whether any are left for [`Engine::follow_credential`].
pub(crate) fn resume_account(tx: &mut Tx<'_>, account: AccountKey, cause: BlockReason) -> Result<bool> {
    let cause = tx.resuming(account)?.map_or(cause, |earlier| earlier.max(cause));
    let mut records = tx.blocked_invoices(account, BlockReason::Credential, CHUNK)?;
    if cause == BlockReason::Permission {
        records.extend(tx.blocked_invoices(account, cause, CHUNK - records.len() as u32)?);
    }
    records.iter_mut().try_for_each(|record| resume(tx, record, Action::Resumed))?;
    let has_more = records.len() == CHUNK as usize;
    tx.set_resuming(account, has_more.then_some(cause))?;
    Ok(has_more)
}

/// Has the corrections that were blocked for want of their original look at it again.
pub(crate) fn resume_corrections(tx: &mut Tx<'_>, original: &InvoiceRecord) -> Result<()> {
    let mut waiting = tx.corrections_awaiting(original)?;
    waiting.retain(|it| it.delivery.block_reason == Some(BlockReason::Original));
    waiting.iter_mut().try_for_each(|correction| resume(tx, correction, Action::Resumed))
}
