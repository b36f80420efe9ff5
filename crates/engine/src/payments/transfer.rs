//! From a sum that is due to what the bank is given.

use kwit_core::{Amount, Amounts, Finding};
use kwit_documents::received::{Quoted, VAT_CURRENCY};
use kwit_store::{Transfer, VatTransfer};

use super::netting::{Link, Share};

/// What some shares add up to. Each sum is `None` if a part of it is not known.
#[derive(Clone, Copy)]
pub(super) struct Sums {
    pub due: Option<Amount>,
    vat: Option<Amount>,
    /// In [`VAT_CURRENCY`], where the invoices are in another.
    converted_vat: Option<Amount>,
}

impl Sums {
    pub fn of(shares: &[Share<'_>]) -> Self {
        Self {
            due: shares.iter().map(|it| it.amount).sum(),
            vat: vat_in(shares, |amounts| amounts.vat),
            converted_vat: vat_in(shares, |amounts| match amounts.vat_currency.as_deref() {
                Some(VAT_CURRENCY) => amounts.converted_vat,
                _ => amounts.vat.filter(|vat| vat.is_zero()),
            }),
        }
    }
}

/// The transfer that pays these sums, and what must be said about it.
pub(super) fn transfer(
    Sums { due, vat, converted_vat }: Sums,
    currency: Option<&str>,
    quoted: &Quoted<'_>,
    is_split: bool,
) -> (Transfer, Option<Finding>) {
    let mut it =
        Transfer { currency: currency.map(str::to_owned), due, amount: due, vat, ..Transfer::default() };
    let Some(due) = due.filter(|&due| due > Amount::default()) else { return (it, None) };
    it.vat = vat.map(|vat| vat.clamp(Amount::default(), due));
    it.title = quoted.title();
    // Banks take no split payment without VAT.
    it.split_payment = is_split && it.vat != Some(Amount::default());
    if currency == Some(VAT_CURRENCY) {
        it.split_title = it.vat.and_then(|vat| quoted.split_title(vat));
    }
    if !it.split_payment {
        return (it, None);
    }
    if it.split_title.is_some() {
        it.title.clone_from(&it.split_title);
        return (it, None);
    }

    let Some((vat, (amount, title))) =
        it.vat.zip(converted_vat.and_then(|it| Some((it, quoted.split_title(it)?))))
    else {
        let message = format!(
            "it requires split payment, but does not give the VAT in {VAT_CURRENCY} and the tax id that the \
             message needs; ask the supplier"
        );
        return (Transfer { title: None, ..it }, Some(Finding::warning("no-split-message", message)));
    };
    let message = format!(
        "split payment is made in {VAT_CURRENCY} only, so it takes two transfers: the amount without VAT, and \
         {amount} {VAT_CURRENCY} of VAT to the supplier's {VAT_CURRENCY} account"
    );
    it.amount = Some(due - vat);
    it.vat_transfer = Some(VatTransfer { amount, currency: VAT_CURRENCY.to_owned(), title });
    (it, Some(Finding::warning("two-transfers", message)))
}

/// Of a bill that is partly paid, the same part of its VAT is left.
fn vat_in(shares: &[Share<'_>], whole: impl Fn(&Amounts) -> Option<Amount>) -> Option<Amount> {
    let part = |share: &Share<'_>| {
        let amounts =
            share.bill.particulars().amounts.as_ref().filter(|_| share.link != Link::Replacement)?;
        let (left, gross) = (share.amount?.value(), amounts.gross.value());
        if left.is_zero() && !gross.is_zero() {
            return Some(Amount::default());
        }
        let vat = whole(amounts)?;
        match left.abs() < gross.abs() {
            true => Some(Amount::rounded(vat.value().checked_mul(left)?.checked_div(gross)?)),
            false => Some(vat),
        }
    };
    shares.iter().map(part).sum()
}
