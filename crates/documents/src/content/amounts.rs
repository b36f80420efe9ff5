//! An invoice's signed sums.

use kwit_core::Amount;
use rust_decimal::Decimal;

use crate::model::VatCategory;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Amounts {
    /// `None`, like `vat`, on a simplified invoice that names neither sums nor a rate.
    pub net: Option<Amount>,
    pub vat: Option<Amount>,
    /// As the document states it, even where net and VAT add up to something else.
    pub gross: Amount,
    /// What is left to pay.
    pub due: Amount,
    /// Units of `vat_currency` for one of the invoice's. `None` also where the lines have several.
    pub exchange_rate: Option<Decimal>,
    /// The currency that the VAT is also shown in, and how much it is there.
    pub vat_currency: Option<String>,
    pub converted_vat: Option<Amount>,
    pub by_rate: Vec<RateAmounts>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RateAmounts {
    /// `None` for a tax that the JSON invoice has no word for, such as the Canary Islands' own.
    pub category: Option<VatCategory>,
    /// In percent.
    pub rate: Decimal,
    pub net: Amount,
    pub vat: Amount,
    /// Only FA shows it for each rate.
    pub converted_vat: Option<Amount>,
}

impl Amounts {
    /// Sets `by_rate`, with rows of one category and rate joined, and the net and VAT that it adds up to.
    pub(crate) fn with_rates(self, mut by_rate: Vec<RateAmounts>) -> Self {
        by_rate.sort_by_key(|row| (row.category, -row.rate));
        by_rate.dedup_by(|next, row| {
            let is_same = (next.category, next.rate) == (row.category, row.rate);
            if is_same {
                (row.net, row.vat) = (row.net + next.net, row.vat + next.vat);
                row.converted_vat =
                    row.converted_vat.into_iter().chain(next.converted_vat).reduce(|a, b| a + b);
            }
            is_same
        });
        let is_known = !by_rate.is_empty() || self.gross.is_zero();
        let net = is_known.then(|| by_rate.iter().map(|row| row.net).sum());
        let vat = is_known.then(|| by_rate.iter().map(|row| row.vat).sum());
        Self { net, vat, by_rate, ..self }
    }
}
