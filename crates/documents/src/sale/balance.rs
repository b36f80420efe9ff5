//! Signed sums by VAT rate, added up over several documents.

use std::collections::BTreeMap;

use kwit_core::{Amount, VatCategory};
use rust_decimal::Decimal;

use crate::content::{Content, Line};

/// A category and its rate in percent.
pub(super) type Rate = (Option<VatCategory>, Decimal);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Sums {
    pub net: Amount,
    pub vat: Amount,
    pub converted_vat: Amount,
}

#[derive(Debug, Clone, Default)]
pub struct Balance {
    pub(super) by_rate: BTreeMap<Rate, Sums>,
    pub(super) gross: Amount,
    /// `None` if no document shows its VAT in a second currency.
    pub(super) converted_vat: Option<Amount>,
    /// Whether some document gives a total and no rate, so that `by_rate` is not the whole.
    pub(super) lacks_rates: bool,
    /// The documents and lines that went into it, each of which may have been rounded.
    roundings: usize,
}

impl Balance {
    pub(super) fn of(content: &Content) -> Self {
        let amounts = &content.amounts;
        let by_rate = amounts.by_rate.iter().map(|row| {
            let sums =
                Sums { net: row.net, vat: row.vat, converted_vat: row.converted_vat.unwrap_or_default() };
            ((row.category, row.rate), sums)
        });
        Self {
            by_rate: by_rate.collect(),
            gross: amounts.gross,
            converted_vat: amounts.converted_vat,
            lacks_rates: amounts.net.is_none(),
            roundings: 1 + content.lines.len(),
        }
    }

    pub(super) fn of_lines<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Self {
        let mut balance = Self::default();
        for line in lines {
            let (net, gross) = (line.net.unwrap_or_default(), line.gross.unwrap_or_default());
            let sums = balance.by_rate.entry((line.category, line.rate)).or_default();
            *sums = sums.with(Sums { net, vat: gross - net, ..Sums::default() }, |a, b| a + b);
            (balance.gross, balance.roundings) = (balance.gross + gross, balance.roundings + 1);
        }
        balance
    }

    pub fn add(&mut self, other: &Self) {
        for (rate, more) in &other.by_rate {
            let sums = self.by_rate.entry(*rate).or_default();
            *sums = sums.with(*more, |a, b| a + b);
        }
        self.gross = self.gross + other.gross;
        self.converted_vat = self.converted_vat.into_iter().chain(other.converted_vat).reduce(|a, b| a + b);
        self.lacks_rates |= other.lacks_rates;
        self.roundings += other.roundings;
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        let mut rest = other.map(|amount| -amount);
        rest.add(self);
        rest
    }

    /// The sums that are above zero.
    pub(super) fn surplus(&self) -> Self {
        Self { roundings: 0, ..self.map(|amount| amount.max(Amount::default())) }
    }

    /// The sums that are below zero, with their signs turned.
    pub(super) fn shortfall(&self) -> Self {
        self.map(|amount| -amount).surplus()
    }

    fn map(&self, change: impl Fn(Amount) -> Amount) -> Self {
        let by_rate = self.by_rate.iter().map(|(rate, sums)| (*rate, sums.with(*sums, |it, _| change(it))));
        Self {
            by_rate: by_rate.collect(),
            gross: change(self.gross),
            converted_vat: self.converted_vat.map(&change),
            ..*self
        }
    }

    pub fn is_zero(&self) -> bool {
        self.gross.is_zero()
            && self.converted_vat.is_none_or(Amount::is_zero)
            && self.as_filed().values().all(|sums| *sums == Sums::default())
    }

    /// How far rounding can have moved a sum: a cent each time, and one unit at most.
    pub(super) fn tolerance(&self) -> Amount {
        Amount::new(Decimal::new(self.roundings.min(100) as i64, 2))
    }

    /// With the one-stop shop's rates as one, since a document need not say how its sum divides among them.
    pub(super) fn as_filed(&self) -> BTreeMap<Rate, Sums> {
        let mut rows = BTreeMap::<Rate, Sums>::new();
        for (&(category, percent), more) in &self.by_rate {
            let percent = if category == Some(VatCategory::OneStopShop) { Decimal::ZERO } else { percent };
            let sums = rows.entry((category, percent)).or_default();
            *sums = sums.with(*more, |a, b| a + b);
        }
        rows
    }

    /// Whether the VAT at each rate fits its net sum, and the total fits them all.
    pub(super) fn is_consistent(&self) -> bool {
        let is_small = |difference: Amount| difference.value().abs() <= self.tolerance().value();
        let fits = |(&(_, percent), sums): (&Rate, &Sums)| {
            is_small(
                sums.vat - Amount::rounded(sums.net.value().saturating_mul(percent) / Decimal::ONE_HUNDRED),
            )
        };
        self.by_rate.iter().all(fits)
            && is_small(self.gross - self.by_rate.values().map(|sums| sums.net + sums.vat).sum())
    }
}

impl Sums {
    fn with(self, other: Self, join: impl Fn(Amount, Amount) -> Amount) -> Self {
        Self {
            net: join(self.net, other.net),
            vat: join(self.vat, other.vat),
            converted_vat: join(self.converted_vat, other.converted_vat),
        }
    }
}
