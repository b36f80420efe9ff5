//! What a person can decide about an invoice.
//!
//! Each decision has a `may_…` function that only looks, and says why not. The decision and
//! [`Choices`] both ask it, so what is offered is what is allowed.

mod cancel;
pub(crate) mod filing;
mod offline;
mod reopen;
mod resolve;
mod retry;

use kwit_core::{Invoice, InvoiceId};
use kwit_store::{Action, Change, InvoiceRecord, Tx};

pub use self::resolve::Resolution;
pub(crate) use self::{offline::offline_warnings, reopen::block_reopened, resolve::MAY_BE_FILED};
use super::{Invoices, within};
use crate::{Engine, Error, Result};

const MAX_NOTE: usize = 2000;

/// Who decided, and why. Both go into the invoice's history.
#[derive(Debug, Clone)]
pub struct Decision {
    pub actor: String,
    pub note: Option<String>,
}

/// The invoice that a decision is about, as the person saw it.
#[derive(Debug, Clone, Copy)]
pub struct SeenInvoice {
    pub id: InvoiceId,
    /// Without it, the decision applies to the invoice as it is now.
    pub version: Option<u32>,
}

impl From<InvoiceId> for SeenInvoice {
    fn from(id: InvoiceId) -> Self {
        Self { id, version: None }
    }
}

/// The decisions that an invoice is open to now, and that would change something.
#[derive(Debug, Clone, Copy)]
pub struct Choices {
    pub cancel: bool,
    pub retry: bool,
    pub filed: bool,
    /// Only while an earlier attempt may have been filed.
    pub not_filed: bool,
    pub elsewhere: bool,
    pub reopen: bool,
    pub offline: bool,
    /// The network has an attempt, or may have one.
    pub may_be_filed: bool,
}

impl Invoices<'_> {
    pub async fn choices(self, id: InvoiceId) -> Result<Choices> {
        let tenant = self.tenant.clone();
        let choices = move |engine: &Engine, tx: &mut Tx<'_>| {
            let record = within(&tenant, tx.invoice(id)?)?;
            let may_be_filed = resolve::may_be_filed(&record);
            let mut may_resolve = |to| allowed(resolve::may_resolve(tx, &record, to));
            Ok(Choices {
                filed: may_resolve(resolve::FILED)?,
                not_filed: may_be_filed && may_resolve(resolve::NOT_FILED)?,
                elsewhere: may_resolve(resolve::ELSEWHERE)?,
                cancel: allowed(cancel::may_cancel(&record))?,
                retry: !retry::goes_by_itself(&record) && allowed(engine.may_retry(tx, &record))?,
                reopen: allowed(reopen::may_reopen(&record))?,
                offline: !offline::has_codes(&record) && allowed(engine.may_issue_offline(tx, &record))?,
                may_be_filed,
            })
        };
        self.engine.with_slow_work(|| self.engine.read(choices.clone())).await
    }

    async fn decide(
        self,
        seen: SeenInvoice,
        decision: Decision,
        action: Action,
        apply: impl FnOnce(&Engine, &mut Tx<'_>, &mut InvoiceRecord, Change) -> Result<()>
        + Clone
        + Send
        + Sync
        + 'static,
    ) -> Result<Invoice> {
        let (tenant, change, id) = (self.tenant.clone(), decision.into_change(action)?, seen.id);
        self.engine
            .change_with_slow_work(move |engine, tx| {
                let mut record = within(&tenant, tx.lock_invoice(id)?)?;
                tx.check_not_erased(&record.invoice.client)?;
                seen.check(&record.invoice)?;
                apply(engine, tx, &mut record, change)?;
                // A correction may be waiting for this invoice.
                tx.wake_account(record.account, tx.now())?;
                tracing::info!(invoice = %id, %action, state = %record.invoice.state, "decided by a person");
                Ok(record.invoice)
            })
            .await
    }
}

impl SeenInvoice {
    fn check(self, invoice: &Invoice) -> Result<()> {
        if self.version.is_none_or(|version| version == invoice.version) {
            return Ok(());
        }
        let Invoice { state, version, .. } = invoice;
        Err(Error::conflict(
            "changed-meanwhile",
            format!(
                "The invoice has changed since you saw it, so nothing was done. It is now {state}, at version \
                 {version}. Look at what has happened, and decide again."
            ),
        ))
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

/// Separates a refusal from a fault of Kwit's.
fn allowed<T>(verdict: Result<T>) -> Result<bool> {
    match verdict {
        Err(error) if error.is_ours() => Err(error),
        verdict => Ok(verdict.is_ok()),
    }
}
