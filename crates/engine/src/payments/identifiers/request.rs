//! Whether some purchases can be paid by one transfer, and what that transfer is.

use std::{collections::BTreeMap, ops::RangeInclusive};

use kwit_core::{Amount, ClientId, Finding, Id, Sha256, TaxId, connector::CoveredInvoice, plain_account};
use kwit_documents::received::Quoted;
use kwit_store::{IdentifiedInvoice, PayableDocument, Payment, PaymentIdentifier, PaymentState};

use crate::{
    Error, Result,
    payments::{
        netting::Purchase,
        transfer::{Sums, transfer},
    },
};

/// Purchases that can be paid together.
pub(super) struct Request {
    pub client: ClientId,
    /// In whose name the network is asked.
    pub buyer: TaxId,
    /// In the order of their network ids, like `payments`.
    pub covered: Vec<CoveredInvoice>,
    payments: Vec<Payment>,
    /// The place of the payment whose account is used, and that account.
    account: Option<(usize, String)>,
    sums: Sums,
    is_split: bool,
}

pub(super) fn check_count(count: usize, sizes: &RangeInclusive<usize>) -> Result<()> {
    let (fewest, most) = (sizes.start(), sizes.end());
    let (slug, advice) = match count {
        _ if sizes.contains(&count) => return Ok(()),
        _ if count < *fewest => {
            ("too-few-invoices", "An invoice with its corrections counts as one, and has a title of its own.")
        }
        _ => ("too-many-invoices", "Make several transfers."),
    };
    Err(Error::invalid(
        slug,
        format!("An identifier covers {fewest} to {most} invoices, and this is {count}. {advice}"),
    ))
}

fn name(payment: &Payment) -> String {
    payment.number.clone().unwrap_or_else(|| payment.id.to_string())
}

impl Request {
    pub fn of(
        ids: &[Id],
        documents: &[PayableDocument],
        purchases: &[Purchase<'_>],
        sizes: &RangeInclusive<usize>,
    ) -> Result<Self> {
        let settled_by: BTreeMap<_, _> =
            purchases.iter().flat_map(|it| it.settles().into_iter().map(move |id| (id, it))).collect();
        let mut chosen = BTreeMap::new();
        for &id in ids {
            let purchase = *settled_by.get(&id).ok_or_else(|| nothing_open(id, documents))?;
            chosen.insert((purchase.head.network_id(), purchase.head.invoice.id), purchase);
        }
        let payments: Vec<_> = chosen.values().map(|it| it.payment()).collect();
        check_count(payments.len(), sizes)?;
        let essence = |id: &Option<TaxId>| id.as_ref().map(TaxId::essence);
        check_same(&payments, "mixed-sellers", "sellers", |it| essence(&it.seller.tax_id))?;
        check_same(&payments, "mixed-currencies", "currencies", |it| it.transfer.currency.clone())?;
        let covered = chosen.keys().zip(&payments).map(|((network_id, _), it)| covered(*network_id, it));
        let covered = covered.collect::<Result<_>>()?;
        check_same(&payments, "mixed-buyers", "buyers", |it| essence(&it.buyer.tax_id))?;

        let sums = Sums::of(&chosen.values().flat_map(|it| it.open.iter().copied()).collect::<Vec<_>>());
        if sums.due <= Some(Amount::default()) {
            let message = format!(
                "The invoices add up to {}, so there is nothing to transfer.",
                sums.due.unwrap_or_default()
            );
            return Err(Error::invalid("nothing-due", message));
        }
        let head =
            chosen.values().next().ok_or(Error::Internal("an identifier has no invoices"))?.head.invoice;
        let buyer = head.particulars.buyer.tax_id.clone().or(head.taxpayer.clone());
        Ok(Self {
            client: head.client.clone(),
            buyer: buyer.ok_or_else(|| {
                Error::conflict("no-credential", "The invoices name no buyer to ask the network as.")
            })?,
            covered,
            account: common_account(&payments)?,
            sums,
            is_split: payments.iter().any(|it| it.transfer.split_payment),
            payments,
        })
    }

    /// The same for the same buyer, invoices and amounts, in any order.
    pub fn fingerprint(&self) -> Sha256 {
        let line = |it: &CoveredInvoice| {
            let payment = it.payment.iter().map(|(amount, currency)| format!(" {amount} {currency}"));
            format!("\n{}{}", it.network_id, payment.collect::<String>())
        };
        Sha256::of([self.buyer.essence(), self.covered.iter().map(line).collect()].concat().as_bytes())
    }

    pub fn answer(self, identifier: &str) -> PaymentIdentifier {
        let Self { client, covered, payments, account, sums, is_split, .. } = self;
        let first = &payments[account.as_ref().map_or(0, |(place, _)| *place)];
        let quoted = Quoted {
            seller: first.seller.tax_id.as_ref(),
            network_id: Some(identifier),
            ..Quoted::default()
        };
        let (transfer, about_split) = transfer(sums, first.transfer.currency.as_deref(), &quoted, is_split);
        let of_invoices = payments.iter().flat_map(|payment| {
            let kept = payment.warnings.iter().filter(|it| it.rule != "two-transfers");
            kept.map(|it| Finding { message: format!("{}: {}", name(payment), it.message), ..it.clone() })
        });
        let invoice = |(it, covered): (&Payment, CoveredInvoice)| IdentifiedInvoice {
            id: it.id,
            number: it.number.clone(),
            network_id: covered.network_id,
            amount: it.transfer.due.unwrap_or_default(),
        };
        PaymentIdentifier {
            identifier: identifier.to_owned(),
            client,
            seller: first.seller.clone(),
            payee: first.payee.clone(),
            account: account.map(|(_, account)| account),
            due_date: payments.iter().filter_map(|it| it.due_date).min(),
            transfer,
            invoices: payments.iter().zip(covered).map(invoice).collect(),
            settles: payments.iter().flat_map(|it| it.settles.iter().copied()).collect(),
            warnings: about_split.into_iter().chain(of_invoices).collect(),
        }
    }
}

fn nothing_open(id: Id, documents: &[PayableDocument]) -> Error {
    let invoice = documents.iter().map(|it| &it.invoice).find(|it| it.id == id);
    let name = invoice.and_then(|it| it.particulars.number.clone()).unwrap_or_else(|| id.to_string());
    let cause = match invoice {
        Some(it) if it.marks.paid => "is marked as paid",
        _ => "is not on the payment list: it is settled, refused or no purchase of this client",
    };
    Error::conflict("not-payable", format!("{name} {cause}."))
}

fn check_same<T: PartialEq>(
    all: &[Payment],
    slug: &'static str,
    what: &str,
    of: impl Fn(&Payment) -> T,
) -> Result<()> {
    let Some([one, other]) = all.windows(2).find(|pair| of(&pair[0]) != of(&pair[1])) else { return Ok(()) };
    let message =
        format!("{} and {} have different {what}, so one transfer cannot pay both.", name(one), name(other));
    Err(Error::invalid(slug, message))
}

/// What is owed back may be set off against the rest.
fn covered(network_id: Option<&str>, it: &Payment) -> Result<CoveredInvoice> {
    let Some(network_id) = network_id else {
        let message = format!(
            "{} has no number from the network that makes identifiers. Pay it under its own title.",
            name(it)
        );
        return Err(Error::invalid("no-network-number", message));
    };
    if !matches!(it.state, PaymentState::ToPay | PaymentState::OwedBack) {
        let cause = it.warnings.first().map(|it| format!(": {}", it.message)).unwrap_or_default();
        return Err(Error::conflict("not-payable", format!("{} is `{}`{cause}.", name(it), it.state)));
    }
    let payment = it.transfer.due.map(|due| Amount::rounded(due.value())).zip(it.transfer.currency.clone());
    Ok(CoveredInvoice { network_id: network_id.to_owned(), payment })
}

/// One that every invoice which names any has among its own.
fn common_account(payments: &[Payment]) -> Result<Option<(usize, String)>> {
    let mut naming = payments.iter().enumerate().filter(|(_, it)| !it.accounts.is_empty());
    let Some((place, first)) = naming.next() else { return Ok(None) };
    let mut common = first.accounts.clone();
    for (_, other) in naming {
        let named: Vec<_> = other.accounts.iter().map(|it| plain_account(it)).collect();
        common.retain(|it| named.contains(&plain_account(it)));
        if common.is_empty() {
            let message = format!(
                "{} asks for payment to another account than the rest, so one transfer cannot pay them all.",
                name(other)
            );
            return Err(Error::invalid("mixed-accounts", message));
        }
    }
    Ok(common.into_iter().next().map(|account| (place, account)))
}
