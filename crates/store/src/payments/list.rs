//! The payment list: one row for each purchase that is not settled.

use jiff::civil::Date;
use kwit_core::{Amount, ClientId, Finding, Id, Party, TaxId, words};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::PayableDocument;
use crate::{
    Error, Page, Paging, Result, Tx,
    db::{Conditions, Json, List, ToValue, Value},
};

words! {
    /// What is to be done about a purchase. Only `to_pay` is safe to transfer unseen.
    #[derive(Default)]
    pub enum PaymentState {
        #[default]
        ToPay = "to_pay",
        /// Its warnings say what a person must decide first.
        OnHold = "on_hold",
        /// It is collected by direct debit, or paid by card or in cash.
        NotByTransfer = "not_by_transfer",
        /// The supplier owes the client.
        OwedBack = "owed_back",
    }
}

stored_as_text!(PaymentState);

/// A purchase that is not settled: an invoice, with its corrections netted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = PurchasePayment)]
pub struct Payment {
    /// The received invoice to mark as paid. It is a correction where only that is open.
    pub id: Id,
    pub client: ClientId,
    pub state: PaymentState,
    pub number: Option<String>,
    pub network_id: Option<String>,
    pub issue_date: Option<Date>,
    pub seller: Party,
    pub buyer: Party,
    /// Whose account it is: the seller's name, or its factor's.
    pub payee: Option<String>,
    pub account: Option<String>,
    /// All that it may be paid into, with `account` first.
    pub accounts: Vec<String>,
    /// Null if it names none. It then counts as due now.
    pub due_date: Option<Date>,
    #[serde(flatten)]
    pub transfer: Transfer,
    /// The collective identifier that it was last put in.
    pub identifier: Option<String>,
    /// The received invoices that this payment settles: the invoice, its corrections, and copies of them.
    pub settles: Vec<Id>,
    /// What to look at before paying, with the inbox's own warnings.
    pub warnings: Vec<Finding>,
}

/// What to give the bank.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Transfer {
    pub currency: Option<String>,
    /// What is still due after corrections. Negative if it is owed back, and null if it cannot be read.
    pub due: Option<Amount>,
    /// What to transfer under `title`. It is `due`, less the VAT where there is a `vat_transfer`.
    pub amount: Option<Amount>,
    /// The VAT in `due`, where that is known.
    pub vat: Option<Amount>,
    /// Poland's split payment is required.
    pub split_payment: bool,
    /// Ready to use. Where split payment is required, it is the split-payment message.
    pub title: Option<String>,
    /// The split-payment message, also where that is a choice.
    pub split_title: Option<String>,
    /// A second transfer, where split payment is required for an invoice in another currency.
    pub vat_transfer: Option<VatTransfer>,
}

/// The VAT of an invoice in another currency, which is paid apart in the tax's own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct VatTransfer {
    pub amount: Amount,
    pub currency: String,
    pub title: String,
}

/// Which payments a list shows.
#[derive(Debug, Clone, Default)]
pub struct PaymentFilter {
    pub client: Option<ClientId>,
    pub state: PaymentState,
    pub seller: Option<TaxId>,
    /// Those with no due date always match.
    pub due_to: Option<Date>,
}

/// How many purchases match the same filters in each state that needs no transfer now.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct PaymentCounts {
    pub on_hold: u64,
    pub not_by_transfer: u64,
    pub owed_back: u64,
}

impl PaymentFilter {
    pub(crate) fn conditions(&self, state: PaymentState) -> Conditions<'_> {
        let mut conditions = Conditions::default();
        let terms = [
            ("state = ?", Some(state.to_value().into_owned())),
            ("client = ?", self.client.as_ref().map(ToValue::to_value)),
            ("seller = ?", self.seller.as_ref().map(|id| Value::Text(id.essence().into()))),
            ("due_on <= ?", self.due_to.as_ref().map(ToValue::to_value)),
        ];
        for (term, value) in terms {
            value.into_iter().for_each(|value| conditions.add(term, [value]));
        }
        conditions
    }
}

fn due_on(payment: &Payment) -> String {
    payment.due_date.map(|day| day.to_string()).unwrap_or_default()
}

impl Tx<'_> {
    /// Replaces all that the list has of `documents`.
    pub fn relist(&mut self, documents: &[PayableDocument], payments: &[Payment]) -> Result<()> {
        let ids: Vec<_> = documents.iter().map(|it| it.invoice.id).collect();
        self.run("DELETE FROM payments WHERE invoice {in ?1}", params![List(&ids)])?;
        for it in payments {
            let seller = it.seller.tax_id.as_ref().map(TaxId::essence);
            self.append(
                "INSERT INTO payments VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                params![it.id, it.client, Json(it), it.state, due_on(it), seller],
            )?;
        }
        self.note_listed(documents)
    }

    /// The first to be due is first. Each comes with the amount that it has in its `identifier`.
    pub fn payments(
        &mut self,
        filter: &PaymentFilter,
        paging: &Paging,
    ) -> Result<Page<(Payment, Option<Amount>)>> {
        let mut conditions = filter.conditions(filter.state);
        if !paging.after_text().is_empty() {
            let (day, id) = paging.after_text().split_once('_').ok_or(Error::BadCursor)?;
            if id.parse::<Id>().is_err() || !(day.is_empty() || day.parse::<Date>().is_ok()) {
                return Err(Error::BadCursor);
            }
            conditions.add("(due_on, invoice) > (?, ?)", [day.to_value(), id.to_value()]);
        }
        conditions.params.push(Value::Int(paging.rows() as i64));
        let sql = format!(
            "SELECT payment, identifier, amount
             FROM (SELECT invoice, due_on, payment FROM payments WHERE {} ORDER BY due_on, invoice LIMIT ?{}) page
             LEFT JOIN payment_identifier_invoices covered ON covered.invoice = page.invoice
             ORDER BY due_on, page.invoice",
            conditions.sql(),
            conditions.params.len()
        );
        let found = self.rows(&sql, &conditions.params, |row| {
            let (payment, identifier): (Payment, _) = (row.json()?, row.take()?);
            let amount = row.take::<Option<String>>()?.and_then(|it| it.parse().ok());
            Ok((Payment { identifier, ..payment }, amount))
        })?;
        Ok(paging.page(found, |(it, _)| format!("{}_{}", due_on(it), it.id)))
    }

    pub fn payment_counts(&mut self, filter: &PaymentFilter) -> Result<PaymentCounts> {
        let mut count = |state| {
            let conditions = filter.conditions(state);
            self.sure_value(
                &format!("SELECT COUNT(*) FROM payments WHERE {}", conditions.sql()),
                &conditions.params,
            )
        };
        Ok(PaymentCounts {
            on_hold: count(PaymentState::OnHold)?,
            not_by_transfer: count(PaymentState::NotByTransfer)?,
            owed_back: count(PaymentState::OwedBack)?,
        })
    }
}
