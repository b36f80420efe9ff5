//! What a correction takes from its original when it does not say.

use super::{
    Invoice, JsonReport, Prices, Sums, VatRounding,
    json::{Currency, ExchangeRate},
};
use crate::sale::Sale;

impl Invoice {
    /// Fills in the currency, `prices`, the rounding and the exchange rate from the corrected sales.
    pub(crate) fn inherit(&mut self, sales: &[&Sale], report: &mut JsonReport) {
        let terms = || sales.iter().map(|sale| &sale.original().terms);
        let has_figures = [&self.lines, &self.correction.before.lines].iter().any(|it| !it.is_empty())
            || [&self.discounts, &self.charges].iter().any(|it| !it.is_empty());
        if self.prices.is_none() {
            self.prices = common(terms().map(|terms| terms.prices));
            if self.prices.is_none() && has_figures && !sales.is_empty() {
                report.missing("/prices", "some of the corrected invoices have net prices and some gross");
            }
        }
        self.vat_rounding = self.vat_rounding.or_else(|| common(terms().map(|terms| terms.rounding)));

        let originals = || sales.iter().map(|sale| sale.original());
        if !originals().all(|original| original.currency == self.currency()) {
            return;
        }
        let only_rate = |rates: &[crate::rates::ExchangeRate]| match rates {
            [rate] if rate.value.is_sign_positive() && !rate.value.is_zero() => {
                Some(ExchangeRate(rate.value))
            }
            _ => None,
        };
        let rate = common(terms().map(|terms| only_rate(&terms.exchange_rates))).flatten();
        self.exchange_rate = self.exchange_rate.or(rate);
        if self.exchange_rate.is_some() && self.vat_currency.is_none() {
            let of_originals = originals().map(|it| it.amounts.vat_currency.clone().filter(|_| !it.is_fa));
            self.vat_currency = common(of_originals).flatten().map(Currency);
        }
    }

    /// Where the originals cannot be looked up: takes the terms that the correction's own figures suggest.
    pub(super) fn assume_terms(&mut self) {
        let lines = || self.lines.iter().chain(&self.correction.before.lines);
        if lines().any(|line| line.vat_amount.is_some()) {
            self.vat_rounding.get_or_insert(VatRounding::Line);
        }
        let adds_up = |invoice: &Self| {
            let mut report = JsonReport::default();
            Sums::of(invoice, None, &mut report);
            report.error_count() == 0
        };
        if adds_up(self) {
            return;
        }
        let others = [
            (Prices::Gross, VatRounding::Total),
            (Prices::Net, VatRounding::Line),
            (Prices::Gross, VatRounding::Line),
        ];
        let with = |(prices, rounding)| Self {
            prices: self.prices.or(Some(prices)),
            vat_rounding: self.vat_rounding.or(Some(rounding)),
            ..self.clone()
        };
        if let Some(fitting) = others.into_iter().map(with).find(adds_up) {
            *self = fitting;
        }
    }
}

/// The value, if there is one and all agree on it.
fn common<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|other| other == first).then_some(first)
}
