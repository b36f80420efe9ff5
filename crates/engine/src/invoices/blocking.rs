//! Blocking invoices on an outside cause, and letting them go when it clears.

use kwit_core::{Problem, State};
use kwit_store::{
    AccountKey, AccountName, Action, BlockReason, Change, InvoiceKey, InvoiceRecord, Lease, Tx,
};

use crate::{Engine, Result};

/// Invoices are changed this many at a time, to bound memory.
const CHUNK: u32 = 500;

impl Engine {
    /// Blocks invoices that slipped past the removal or refusal of their credential. A call that was
    /// under way at that moment sets its invoices going again when it ends. Without a credential no turn
    /// would follow them, so they would wait with nobody told.
    pub(crate) fn block_stragglers(&self, tx: &mut Tx<'_>, lease: Lease, name: &AccountName) -> Result<()> {
        tx.check_lease(lease)?;
        let tallies = tx.tallies(Some(&name.client))?;
        let has_any = tallies.iter().any(|tally| tally.account == *name && tally.state.is_under_way());
        let problem = self.credential_problem(tx, name)?.filter(|_| has_any);
        problem.map_or(Ok(()), |problem| block_account(tx, lease.account, &problem))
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

/// Blocks all that the account has under way, for want of a credential.
pub(crate) fn block_account(tx: &mut Tx<'_>, account: AccountKey, problem: &Problem) -> Result<()> {
    loop {
        let records = tx.invoices_under_way(account, CHUNK)?;
        if records.is_empty() {
            return Ok(());
        }
        records
            .into_iter()
            .try_for_each(|mut record| block(tx, &mut record, BlockReason::Credential, problem.clone()))?;
    }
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

pub(crate) fn resume_all(tx: &mut Tx<'_>, account: AccountKey, block_reason: BlockReason) -> Result<()> {
    loop {
        let records = tx.blocked_invoices(account, block_reason, CHUNK)?;
        if records.is_empty() {
            return Ok(());
        }
        records.into_iter().try_for_each(|mut record| resume(tx, &mut record, Action::Resumed))?;
    }
}

/// Has the corrections that were blocked for want of their original look at it again.
pub(crate) fn resume_corrections(tx: &mut Tx<'_>, original: &InvoiceRecord) -> Result<()> {
    let mut waiting = tx.corrections_awaiting(original)?;
    waiting.retain(|it| it.delivery.block_reason == Some(BlockReason::Original));
    waiting.iter_mut().try_for_each(|correction| resume(tx, correction, Action::Resumed))
}
