//! Money that a seller has received for one of its invoices.

use std::{collections::BTreeSet, time::Duration};

use jiff::{ToSpan, civil::Date, tz::TimeZone};
use kwit_core::{
    Amount, Amounts, Id, Invoice, InvoiceId, InvoiceResponse, ResponseState, State,
    connector::{ResponseDraft, Says},
    waits::after,
};
use kwit_store::{InvoiceRecord, Tx};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{LONGEST_WORDS, Responses, TRIES, blank, checked_text, counting, invalid, kept_changing};
use crate::{Added, Error, Result, invoices::within};

/// No time zone is further ahead of UTC.
const FURTHEST_AHEAD: Duration = Duration::from_secs(14 * 3600);
/// In days before the invoice. It is short of a year, so that a slip in the year is caught.
const EARLIEST_ADVANCE: i64 = 300;

/// A payment, or a part of one.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPayment {
    /// Your own id for it, such as that of the bank's transaction. The same again is the same payment.
    pub reference: String,
    /// With VAT, in the invoice's currency. Money that is paid back is negative.
    pub amount: Amount,
    /// The day on which the money came.
    pub date: Date,
    /// A negative amount needs one, which says why.
    pub note: Option<String>,
}

impl Responses<'_> {
    /// Oldest first.
    pub async fn payments(self, invoice: InvoiceId) -> Result<Vec<InvoiceResponse>> {
        let tenant = self.tenant.clone();
        self.engine
            .read(move |_, tx| {
                within(&tenant, tx.invoice(invoice)?)?;
                Ok(tx.responses_about(&invoice.to_string())?)
            })
            .await
    }

    pub async fn add_payment(
        self,
        id: InvoiceId,
        new: NewPayment,
        actor: &str,
    ) -> Result<Added<InvoiceResponse>> {
        let NewPayment { reference, amount, date, note } = new;
        let (invoice, document) = self.engine.invoices(self.tenant).document(id).await?;
        let reference = checked_text("reference", Some(reference), 200)?
            .ok_or_else(|| invalid("`reference` is empty."))?;
        let note = checked_text("note", note, LONGEST_WORDS)?;
        let tenant = self.tenant.clone();
        let name =
            self.engine.read(move |_, tx| Ok(within(&tenant, tx.invoice(id)?)?.account_name()?)).await?;
        for _ in 0..TRIES {
            let earlier = self.payments(id).await?;
            let namesakes: Vec<_> =
                earlier.iter().filter(|it| it.reference.as_ref() == Some(&reference)).collect();
            if let Some(same) = namesakes.iter().find(|it| it.state != ResponseState::Cancelled) {
                return repeated(same, amount, date);
            }
            // The network knows it by this id, so it is found again even by a store that has lost it.
            let own_id = Id::named(&format!("payment {id} {} {reference}", namesakes.len()));
            let paid_before = sum_paid(&earlier);
            let now = self.engine.now();
            check_date(
                date,
                invoice.issue_date,
                TimeZone::UTC.to_datetime(after(now, FURTHEST_AHEAD)).date(),
            )?;
            check_amount(&invoice, paid_before, amount, note.is_some())?;
            let amount = Amount::rounded(amount.value());
            let response = InvoiceResponse {
                channel: Some(invoice.channel),
                invoice: Some(id),
                number: Some(invoice.number.clone()),
                reference: Some(reference.clone()),
                amount: Some(amount),
                currency: Some(invoice.currency.clone()),
                date: Some(date),
                reason: note.clone(),
                ..blank(own_id, invoice.client.clone(), actor, now)
            };
            let name = name.clone();
            let says = Says::Payment { amount, date, paid_before };
            let draft = ResponseDraft {
                id: own_id,
                at: now,
                taxpayer: name.seller.clone(),
                invoice: document.clone(),
                addresses: None,
                says,
                words: note.clone(),
            };
            // The network does not have an invoice that was dealt with elsewhere.
            let written = if invoice.state == State::Resolved {
                None
            } else {
                self.engine.write_response(&name, draft).await?
            };
            if written.is_some() && amount > Amount::default() {
                let advances = self.engine.read(move |_, tx| reported_with_advances(tx, id)).await?;
                check_not_reported_before(&invoice, paid_before + amount, advances)?;
            }
            let seen = (counting(&earlier), earlier.len());
            let stored = self.engine.change(move |engine, tx| {
                tx.lock_account(&name)?;
                let present = tx.responses_about(&id.to_string())?;
                if (counting(&present), present.len()) != seen {
                    return Ok(None);
                }
                engine.add_response(tx, response, written.map(|it| (name, it))).map(Some)
            });
            if let Some(item) = stored.await? {
                return Ok(Added { item, is_new: true });
            }
        }
        Err(kept_changing())
    }
}

fn repeated(first: &InvoiceResponse, amount: Amount, date: Date) -> Result<Added<InvoiceResponse>> {
    match first.amount.zip(first.date) {
        Some((was, on)) if (was, on) != (amount, date) => Err(Error::conflict(
            "duplicate-reference",
            format!(
                "This invoice has a payment of {was} on {on} under that reference. Give another payment its own."
            ),
        )),
        _ => Ok(Added { item: first.clone(), is_new: false }),
    }
}

fn check_date(date: Date, issued: Date, latest: Date) -> Result<()> {
    match date {
        _ if date > latest => {
            Err(invalid("`date` is in the future. Report a payment once the money has come."))
        }
        _ if date.saturating_add(EARLIEST_ADVANCE.days()) < issued => {
            Err(invalid(format!("`date` is long before the invoice of {issued}. Check the year.")))
        }
        _ => Ok(()),
    }
}

/// The total, or the amount due where rounding has made that more.
fn payable(invoice: &Invoice) -> Amount {
    let larger = |it: &Amounts| if it.due.value().abs() > it.gross.value().abs() { it.due } else { it.gross };
    invoice.amounts.as_ref().map_or(invoice.total, larger)
}

pub(crate) fn sum_paid(payments: &[InvoiceResponse]) -> Amount {
    payments.iter().filter(|it| it.state.counts()).filter_map(|it| it.amount).sum()
}

/// A report cannot be taken back, so the payments must stay between nothing and the invoice's total.
pub(crate) fn can_have_paid(invoice: &Invoice, paid: Amount) -> bool {
    let (zero, total) = (Amount::default(), payable(invoice));
    (total.min(zero)..=total.max(zero)).contains(&paid)
}

/// How much of the invoice's prepaid amount has been reported for the earlier invoices that it names.
fn reported_with_advances(tx: &mut Tx<'_>, id: InvoiceId) -> Result<Amount> {
    let mut reported = Amount::default();
    let Some(InvoiceRecord { account, invoice, .. }) = tx.invoice(id)? else { return Ok(reported) };
    let prepaid = invoice.amounts.as_ref().map_or(reported, |it| it.gross - it.due);
    if prepaid <= reported {
        return Ok(reported);
    }
    for number in BTreeSet::from_iter(invoice.corrects.iter().map(|it| &it.number)) {
        for earlier in tx.invoices_numbered(account, number)?.iter().filter(|it| it.invoice.id != id) {
            reported = reported + sum_paid(&tx.responses_about(&earlier.invoice.id.to_string())?);
        }
    }
    Ok(reported.min(prepaid))
}

/// The network would count the advance twice.
fn check_not_reported_before(invoice: &Invoice, paid: Amount, advances: Amount) -> Result<()> {
    let (rest, currency) = (payable(invoice) - advances, &invoice.currency);
    if advances > Amount::default() && paid > rest {
        let message = format!(
            "Of this invoice's total, {advances} {currency} has been reported with its advances. Its own payments may come to at most {rest}."
        );
        return Err(Error::invalid("payment-exceeds-total", message));
    }
    Ok(())
}

fn check_amount(invoice: &Invoice, paid_before: Amount, amount: Amount, has_note: bool) -> Result<()> {
    let (zero, paid) = (Amount::default(), paid_before + amount);
    let total = payable(invoice);
    if matches!(invoice.state, State::Rejected | State::Cancelled) {
        return Err(Error::conflict(
            "not-payable",
            format!("The invoice is {}, so no payment can be reported for it.", invoice.state),
        ));
    }
    if amount.is_zero() || amount != Amount::rounded(amount.value()) {
        return Err(invalid("`amount` must not be zero, and has at most two decimals."));
    }
    if !can_have_paid(invoice, paid) {
        let message = format!(
            "The invoice's total is {total} {}, of which {paid_before} is paid, so this would make it {paid}. Report only \
             what belongs to this invoice. Money that is paid back is negative.",
            invoice.currency
        );
        return Err(Error::invalid("payment-exceeds-total", message));
    }
    if amount < zero && !has_note {
        Err(invalid("A negative amount needs a `note` that says why."))
    } else {
        Ok(())
    }
}
