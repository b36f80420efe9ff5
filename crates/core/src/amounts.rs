//! An invoice's signed sums.

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Amount, Booking};

words! {
    /// How a supply is taxed, as a JSON invoice's `vat_category` names it.
    pub enum VatCategory {
        Standard = "standard",
        Zero = "zero",
        Exempt = "exempt",
        IntraEuSupply = "intra_eu_supply",
        Export = "export",
        /// The buyer owes the VAT. Which kind of reverse charge it is follows from who the buyer is.
        ReverseCharge = "reverse_charge",
        DomesticReverseCharge = "domestic_reverse_charge",
        EuServices = "eu_services",
        OutOfScope = "out_of_scope",
        Margin = "margin",
        OneStopShop = "one_stop_shop",
    }
}

/// What a document adds up to. Every amount is signed, so a credit note is negative on every channel.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Amounts {
    /// Null, like `vat`, on a simplified invoice that names neither sums nor a rate.
    pub net: Option<Amount>,
    pub vat: Option<Amount>,
    /// As the document states it, even where net and VAT add up to something else.
    pub gross: Amount,
    /// What is left to pay.
    pub due: Amount,
    /// Units of `vat_currency` for one of the invoice's. Null also where the lines have several.
    #[schema(value_type = Option<String>, example = "4.2512")]
    pub exchange_rate: Option<Decimal>,
    /// The currency that the VAT is also shown in, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub vat_currency: Option<String>,
    /// The VAT in `vat_currency`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub converted_vat: Option<Amount>,
    pub by_rate: Vec<RateAmounts>,
}

/// The part of an invoice that has one VAT category and rate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RateAmounts {
    /// Null for a tax that the JSON invoice has no word for, such as the Canary Islands' own.
    pub category: Option<VatCategory>,
    /// In percent.
    #[schema(value_type = String, example = "23")]
    pub rate: Decimal,
    pub net: Amount,
    pub vat: Amount,
    /// The VAT in `vat_currency`. Only FA(3) shows it for each rate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub converted_vat: Option<Amount>,
}

/// What is to be paid for an invoice and by when, and what a register needs besides.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Figures {
    pub amounts: Option<Amounts>,
    pub due_date: Option<Date>,
    pub booking: Booking,
}

impl Amounts {
    /// Sets `by_rate`, with rows of one category and rate joined, and the net and VAT that it adds up to.
    #[must_use]
    pub fn with_rates(self, mut by_rate: Vec<RateAmounts>) -> Self {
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
