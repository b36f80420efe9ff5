//! Reading invoices, their documents and their receipts.

use std::{collections::HashMap, time::Duration};

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{Invoice, InvoiceId, Problem, Proof, State, connector::Receipt};
use kwit_store::{Attempt, HistoryEntry, InvoiceFilter, InvoiceRecord, ListTotals, Page, Paging, Tx};
use serde::Serialize;
use tokio::time::{Instant, timeout};
use utoipa::ToSchema;

use super::{Invoices, VerdictWatch, Waiting};
use crate::{Engine, Error, Result, TenantScope};

/// After this, a list of changes stops short of the write that is still open.
const OPEN_WRITES_PATIENCE: Duration = Duration::from_secs(2);

/// An invoice with how it got to where it is.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct InvoiceDetail {
    #[serde(flatten)]
    pub invoice: Invoice,
    /// Null unless it is under way.
    pub waiting: Option<Waiting>,
    pub attempts: Vec<Attempt>,
    pub history: Vec<HistoryEntry>,
}

/// The invoice, if the caller may know of it.
pub(crate) fn within(tenant: &TenantScope, found: Option<InvoiceRecord>) -> Result<InvoiceRecord> {
    found.filter(|record| tenant.covers(&record.invoice.client)).ok_or(Error::NotFound("invoice"))
}

impl Engine {
    /// `filter` has been narrowed to the caller's client.
    pub(super) async fn page_of_invoices(
        &self,
        filter: InvoiceFilter,
        paging: Paging,
    ) -> Result<Page<InvoiceRecord>> {
        let (of, may_be_slow) =
            (TenantScope::Operator.acting_for(filter.client.as_ref()), filter.may_be_slow());
        let page = move |_: &Engine, tx: &mut Tx<'_>| Ok(tx.invoices(&filter, &paging)?);
        if may_be_slow { self.long_read(of, page).await } else { self.read(page).await }
    }
}

impl Invoices<'_> {
    pub async fn get(self, id: InvoiceId) -> Result<InvoiceDetail> {
        let engine = self.engine.clone();
        self.with_invoice(id, move |tx, record| {
            Ok(InvoiceDetail {
                waiting: engine.waiting(tx, &record)?,
                attempts: tx.attempts(record.key)?,
                history: tx.history(record.key)?,
                invoice: record.invoice,
            })
        })
        .await
    }

    /// Waits up to `wait` for the invoice to have a verdict or to need a person.
    pub async fn await_verdict(self, id: InvoiceId, wait: Duration) -> Result<InvoiceDetail> {
        let (mut changes, until) = (self.engine.changed.subscribe(), Instant::now() + wait);
        loop {
            let state = self.with_invoice(id, |_, record| Ok(record.invoice.state)).await?;
            let left = until.saturating_duration_since(Instant::now());
            if !state.is_under_way() || left.is_zero() {
                return self.get(id).await;
            }
            tokio::time::sleep(VerdictWatch::SOONEST.min(left)).await;
            let _ = timeout(left.min(self.engine.config.idle_poll), changes.changed()).await;
        }
    }

    pub async fn list(self, mut filter: InvoiceFilter, paging: Paging) -> Result<Page<Invoice>> {
        filter.client = self.tenant.narrow(filter.client)?;
        if filter.updated_since.is_some() {
            filter.updated_before = self.await_earlier_changes().await?;
        }
        Ok(self.engine.page_of_invoices(filter, paging).await?.map(|record| record.invoice))
    }

    /// `None` for a list that is too long to add up.
    pub async fn totals(self, mut filter: InvoiceFilter) -> Result<Option<ListTotals>> {
        filter.client = self.tenant.narrow(filter.client)?;
        let of = self.tenant.acting_for(filter.client.as_ref());
        self.engine.long_read(of, move |_, tx| Ok(tx.invoice_totals(&filter)?)).await
    }

    /// On PostgreSQL a change can commit after one with a later `updated_at`, and a caller who had seen that one
    /// would never ask for it. So this waits for the writes that are open now, and gives the time up to which
    /// the list is complete.
    async fn await_earlier_changes(self) -> Result<Option<Timestamp>> {
        let (mut asked_at, until) = (None, Instant::now() + OPEN_WRITES_PATIENCE);
        loop {
            let (now, complete) =
                self.engine.read(|_, tx| Ok((tx.now(), tx.changes_complete_before()?))).await?;
            let asked_at = *asked_at.get_or_insert(now);
            if complete.is_none_or(|before| before >= asked_at) || Instant::now() >= until {
                return Ok(complete);
            }
            tokio::time::sleep(VerdictWatch::SOONEST).await;
        }
    }

    /// Several invoices from one snapshot, in the order asked for.
    pub async fn by_ids(self, ids: Vec<InvoiceId>) -> Result<Vec<Invoice>> {
        let tenant = self.tenant.clone();
        self.engine
            .read(move |_, tx| {
                let found = tx.invoices_with_ids(&ids)?.into_iter();
                let mut found: HashMap<_, _> = found.map(|it| (it.invoice.id, it)).collect();
                // An id that is asked for twice is read again.
                let mut take =
                    |id| found.remove(&id).map_or_else(|| tx.invoice(id), |record| Ok(Some(record)));
                ids.iter().map(|&id| Ok(within(&tenant, take(id)?)?.invoice)).collect()
            })
            .await
    }

    /// The invoice and the bytes that are sent.
    pub async fn document(self, id: InvoiceId) -> Result<(Invoice, Bytes)> {
        self.with_invoice(id, move |tx, record| {
            if let Some(document) = tx.document(id)? {
                return Ok((record.invoice, document));
            }
            let message = match record.delivery.awaits.map(|key| tx.invoice_at(key)).transpose()? {
                Some(earlier) => {
                    format!("The XML is made once invoice {} has its verdict.", earlier.invoice.number)
                }
                None => {
                    "The invoice has no XML, since it stopped while it waited for its original.".to_owned()
                }
            };
            Err(Error::conflict("document-pending", message))
        })
        .await
    }

    /// The invoice's own proof. Asking for one that is not archived yet puts it first in line.
    pub async fn receipt(self, id: InvoiceId) -> Result<Receipt> {
        let (receipt, record) =
            self.with_invoice(id, |tx, record| Ok((tx.receipt(record.key)?, record))).await?;
        if let Some(receipt) = receipt {
            return Ok(receipt);
        }
        let error = missing_receipt(&record.invoice);
        if record.invoice.state == State::Accepted {
            self.engine
                .write_unsynced(move |tx| {
                    tx.lock_account_at(record.account)?;
                    if tx.hasten_receipt(record.key)? {
                        tx.wake_account(record.account, tx.now())?;
                    }
                    Ok(())
                })
                .await?;
            self.engine.wake.notify_one();
        }
        Err(error)
    }

    /// The network's proof for the whole session that holds the invoice.
    pub async fn session_receipt(self, id: InvoiceId) -> Result<Receipt> {
        self.with_invoice(id, |tx, record| {
            let receipt = tx.session_receipt(&record)?.filter(|_| record.invoice.state == State::Accepted);
            receipt.ok_or_else(|| missing_receipt(&record.invoice))
        })
        .await
    }

    async fn with_invoice<T: Send + 'static>(
        self,
        id: InvoiceId,
        work: impl FnOnce(&mut Tx<'_>, InvoiceRecord) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let tenant = self.tenant.clone();
        self.engine
            .read(move |_, tx| within(&tenant, tx.invoice(id)?).and_then(|record| work(tx, record)))
            .await
    }
}

fn missing_receipt(invoice: &Invoice) -> Error {
    match invoice.state {
        State::Accepted if invoice.proof == Some(Proof::Operator) => {
            Error::NotFound("receipt: a person resolved this invoice")
        }
        State::Accepted if invoice.warnings.iter().any(|it| it.rule == Problem::RECEIPT_LOST) => {
            Error::NotFound("receipt: the network no longer keeps it")
        }
        state if state.is_given_up() => Error::NotFound("receipt: the invoice was not accepted"),
        _ => Error::conflict("receipt-pending", "The receipt has not been fetched from the network yet."),
    }
}
