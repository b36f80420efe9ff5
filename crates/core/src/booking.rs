//! What a register needs from a document besides its [`Amounts`].

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Amount, Amounts, RateAmounts, VatCategory};

/// It is read once, when the document arrives, so that a register parses no document.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Booking {
    /// The day of supply or, where there are several, the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sale_date: Option<Date>,
    /// The marks that the tax return asks for, such as `GTU_06`. They are sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub codes: Vec<String>,
    /// Only on an invoice in another currency than the one that its VAT is paid in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversion: Option<Conversion>,
}

/// An invoice's sums in the currency that its VAT is paid in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversion {
    pub currency: String,
    /// Where a single one that the invoice names applies to all of it.
    pub exchange_rate: Option<Decimal>,
    /// It can be known although its parts are not.
    pub vat: Option<Amount>,
    pub by_rate: Vec<BookedRate>,
}

/// The part of an invoice, or of a month, that has one VAT category and rate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct BookedRate {
    pub category: Option<VatCategory>,
    /// In percent.
    #[schema(value_type = String, example = "23")]
    pub rate: Decimal,
    /// Null, like `vat`, if it cannot be converted.
    pub net: Option<Amount>,
    pub vat: Option<Amount>,
}

/// An invoice's sums in the home currency. Corrections are signed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct BookedSums {
    /// Null, like `vat` and `gross`, if the invoice does not say enough to work it out. Nothing is guessed.
    pub net: Option<Amount>,
    pub vat: Option<Amount>,
    pub gross: Option<Amount>,
    pub by_rate: Vec<BookedRate>,
    /// Null in the home currency, and where the invoice names several rates or none.
    #[schema(value_type = Option<String>, example = "4.2512")]
    pub exchange_rate: Option<Decimal>,
}

impl BookedRate {
    /// `row` with its amounts as `convert` gives them. Zero is zero in every currency.
    pub fn converted(row: &RateAmounts, convert: impl Fn(Amount) -> Option<Amount>) -> Self {
        let [net, vat] = [row.net, row.vat].map(|it| if it.is_zero() { Some(it) } else { convert(it) });
        Self { category: row.category, rate: row.rate, net, vat }
    }
}

impl BookedSums {
    /// `currency` is the invoice's own.
    pub fn of(amounts: &Amounts, currency: &str, booking: &Booking, home_currency: &str) -> Self {
        let rates = |convert: fn(Amount) -> Option<Amount>| {
            amounts.by_rate.iter().map(|row| BookedRate::converted(row, convert)).collect()
        };
        if currency == home_currency {
            let (net, vat, gross) = (amounts.net, amounts.vat, Some(amounts.gross));
            return Self { net, vat, gross, by_rate: rates(Some), exchange_rate: None };
        }
        let conversion = booking.conversion.as_ref().filter(|it| it.currency == home_currency);
        let by_rate: Vec<_> = conversion.map_or_else(|| rates(|_| None), |it| it.by_rate.clone());
        let sum = |part: fn(&BookedRate) -> Option<Amount>| {
            amounts.net.and(by_rate.iter().map(part).sum::<Option<_>>())
        };
        let (net, vat) = (sum(|it| it.net), conversion.and_then(|it| it.vat).or(sum(|it| it.vat)));
        let gross = net.zip(vat).map(|(net, vat)| net + vat);
        Self { net, vat, gross, by_rate, exchange_rate: conversion.and_then(|it| it.exchange_rate) }
    }

    /// Adds or subtracts `other` at each rate. What is not known of either is not known of the result.
    #[must_use]
    pub fn combined(&self, other: &Self, by: fn(Amount, Amount) -> Amount) -> Self {
        let both = |own: Option<Amount>, other: Option<Amount>| Some(by(own?, other?));
        let key = |row: &BookedRate| (row.category, Reverse(row.rate));
        let mut rows: BTreeMap<_, _> = self.by_rate.iter().map(|row| (key(row), row.clone())).collect();
        for row in &other.by_rate {
            let zero = Some(Amount::default());
            let own = rows.entry(key(row)).or_insert(BookedRate { net: zero, vat: zero, ..row.clone() });
            (own.net, own.vat) = (both(own.net, row.net), both(own.vat, row.vat));
        }
        Self {
            net: both(self.net, other.net),
            vat: both(self.vat, other.vat),
            gross: both(self.gross, other.gross),
            by_rate: rows.into_values().collect(),
            exchange_rate: self.exchange_rate,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.net.is_some() && self.vat.is_some() && self.gross.is_some()
    }
}
