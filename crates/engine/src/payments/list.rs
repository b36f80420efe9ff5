//! The payment list. Before it is read, it takes in what has changed in the inbox, and nothing else.

use kwit_core::{Amount, ClientId, Finding};
use kwit_store::{ListTotals, Page, Paging, Payment, PaymentCounts, PaymentFilter};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Payments, copies, netting};
use crate::{Engine, Error, Result};

/// Few enough that other clients' writes do not wait long.
const CHANGES_A_TRANSACTION: usize = 200;

/// One page of the payment list.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct PaymentList {
    pub items: Vec<Payment>,
    /// The `cursor` for the next page, or null on the last.
    pub next: Option<String>,
    pub apart: PaymentCounts,
}

impl Payments<'_> {
    /// As the last `list` left them. `None` for a list that is too long to add up.
    pub async fn totals(self, mut filter: PaymentFilter) -> Result<Option<ListTotals>> {
        filter.client = self.tenant.narrow(filter.client)?;
        let of = self.tenant.acting_for(filter.client.as_ref());
        self.engine.long_read(of, move |_, tx| Ok(tx.payment_totals(&filter)?)).await
    }

    /// The first to be due is first.
    pub async fn list(self, mut filter: PaymentFilter, paging: Paging) -> Result<PaymentList> {
        filter.client = self.tenant.narrow(filter.client)?;
        self.engine.catch_up_payments(filter.client.clone()).await?;
        let of = self.tenant.acting_for(filter.client.as_ref());
        let read = self.engine.long_read(of, move |_, tx| {
            // A typo would otherwise look like nothing to pay.
            if let Some(client) = &filter.client {
                tx.client(client)?.ok_or_else(|| Error::UnknownClient(client.clone()))?;
            }
            let Page { items, next } = tx.payments(&filter, &paging)?.map(with_identifier);
            Ok(PaymentList { items, next, apart: tx.payment_counts(&filter)? })
        });
        read.await
    }
}

fn with_identifier((mut payment, covered): (Payment, Option<Amount>)) -> Payment {
    if let Some((identifier, amount)) = payment.identifier.as_ref().zip(covered) {
        let warning = match payment.transfer.due == Some(amount) {
            true => (
                "in-identifier",
                format!("it is in {identifier}; if that transfer is made, do not pay it alone"),
            ),
            false => (
                "identifier-outdated",
                format!(
                    "it is in {identifier} with {amount}, and has changed since; if that transfer is not made yet, ask for a new identifier"
                ),
            ),
        };
        payment.warnings.insert(0, Finding::warning(warning.0, warning.1));
    }
    payment
}

impl Engine {
    /// What a power cut undoes here is worked out again.
    async fn catch_up_payments(&self, only: Option<ClientId>) -> Result<()> {
        loop {
            let only = only.clone();
            let behind = self.read(move |_, tx| Ok(tx.client_with_unlisted(only.as_ref())?)).await?;
            let Some(client) = behind else { return Ok(()) };
            let relisted = self.write_unsynced(move |tx| {
                tx.lock_inbox(&client)?;
                let documents = tx.unlisted_documents(&client, CHANGES_A_TRANSACTION)?;
                let bills = copies::bills(&documents);
                let payments: Vec<_> = netting::purchases(&bills).iter().map(|it| it.payment()).collect();
                Ok(tx.relist(&documents, &payments)?)
            });
            relisted.await?;
        }
    }
}
