//! The value of each line, discount and charge.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use super::{Calculator, Sum, rounding};
use crate::model::{Allowance, Line, Vat, json::Text};

/// Each discount or charge may become a row for every rate.
const MAX_ALLOWANCES: usize = 100;

/// A line, or the part of a discount or charge that falls under one VAT rate.
pub(crate) struct Row<'a> {
    pub(crate) at: String,
    pub(crate) item: Item<'a>,
    pub(crate) vat: Vat,
    /// What was taken off quantity times price, with the same sign.
    pub(crate) discount: Decimal,
    /// Net or gross, as the prices are.
    pub(crate) amount: Decimal,
    /// With this row's VAT rounded on its own.
    pub(crate) sum: Sum,
}

#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    Line(&'a Line),
    Discount(Option<&'a Text>),
    Charge(Option<&'a Text>),
}

impl<'a> Row<'a> {
    pub(crate) fn line(&self) -> Option<&'a Line> {
        if let Item::Line(line) = self.item { Some(line) } else { None }
    }

    /// `None` on a line that gives only its amount.
    pub(crate) fn quantity(&self) -> Option<Decimal> {
        match self.item {
            Item::Line(line) => {
                line.quantity.map(|quantity| quantity.0).or(line.unit_price.map(|_| Decimal::ONE))
            }
            Item::Discount(_) | Item::Charge(_) => Some(Decimal::ONE),
        }
    }

    /// Net or gross, as the prices are, and before the discount.
    pub(crate) fn unit_price(&self) -> Option<Decimal> {
        match self.item {
            Item::Line(Line { unit_price: Some(price), .. }) => Some(price.0),
            _ => rounding::unit_price(self.amount, self.quantity()?).ok(),
        }
    }

    /// Net, and after the discount.
    pub(crate) fn net_unit_price(&self) -> Option<Decimal> {
        if self.discount.is_zero() && self.amount == self.sum.net {
            return self.unit_price();
        }
        rounding::unit_price(self.sum.net, self.quantity()?).ok()
    }
}

impl<'a> Calculator<'a, '_> {
    /// The rows of the object at `at`. One that cannot be worked out is reported and left out.
    pub(super) fn rows(
        &mut self,
        at: &str,
        lines: &'a [Line],
        discounts: &'a [Allowance],
        charges: &'a [Allowance],
    ) -> Vec<Row<'a>> {
        let numbered = lines.iter().enumerate();
        let mut rows: Vec<_> =
            numbered.filter_map(|(i, line)| self.line(line, format!("{at}/lines/{i}"))).collect();
        if rows.len() < lines.len() || !self.has_few_rates(&rows, at) {
            return rows;
        }
        for (name, list) in [("discounts", discounts), ("charges", charges)] {
            if list.len() > MAX_ALLOWANCES {
                let fault = format_args!("has {} entries; the limit is {MAX_ALLOWANCES}", list.len());
                self.report.field_error("json-value", &format!("{at}/{name}"), fault);
                return rows;
            }
        }
        let mut bases = BTreeMap::new();
        for row in &rows {
            *bases.entry(row.vat).or_default() += row.amount;
        }
        for (i, discount) in discounts.iter().enumerate() {
            let item = Item::Discount(discount.reason.as_ref());
            rows.extend(
                self.allowance(discount, item, &bases, &format!("{at}/discounts/{i}")).unwrap_or_default(),
            );
        }
        for (i, charge) in charges.iter().enumerate() {
            let item = Item::Charge(charge.reason.as_ref());
            rows.extend(
                self.allowance(charge, item, &bases, &format!("{at}/charges/{i}")).unwrap_or_default(),
            );
        }
        rows
    }

    fn line(&mut self, line: &'a Line, at: String) -> Option<Row<'a>> {
        let vat = self.rate(line.vat_rate, line.vat_category, &at);
        let (amount, discount) = self.line_value(line, &at)?;
        let vat = vat?;
        let mut sum = self.checked(Sum::of(amount, vat, self.invoice.has_gross_prices()), &at)?;
        if let Some(given) = line.vat_amount {
            let path = format!("{at}/vat_amount");
            let leeway = if vat.percent.is_zero() { Decimal::ZERO } else { Decimal::new(1, 2) };
            if !self.invoice.rounds_each_line() {
                self.report.conflict(&path, "belongs only where `vat_rounding` is line");
            } else if (given.0 - sum.vat).abs() > leeway {
                self.mismatch(&path, given.0, sum.vat, "the line's VAT comes to");
            } else {
                let net = if self.invoice.has_gross_prices() { amount - given.0 } else { amount };
                sum = Sum { net, vat: given.0 };
            }
        }
        Some(Row { at, item: Item::Line(line), vat, discount, amount, sum })
    }

    /// A line's amount, and the discount that has been taken off it.
    fn line_value(&mut self, line: &Line, at: &str) -> Option<(Decimal, Decimal)> {
        let Some(price) = line.unit_price else {
            if line.amount.is_none() || line.discount_amount.is_some() || line.discount_percent.is_some() {
                self.report.missing(
                    &format!("{at}/unit_price"),
                    "give it, or else the line's `amount` and no discount",
                );
                return None;
            }
            return line.amount.map(|amount| (amount.0, Decimal::ZERO));
        };
        let quantity = line.quantity.map_or(Decimal::ONE, |quantity| quantity.0);
        let value = self.checked(rounding::product(quantity, price.0), at)?;
        let discount = match (line.discount_amount, line.discount_percent) {
            (None, None) => Decimal::ZERO,
            (None, Some(percent)) => self.checked(rounding::percent_of(value, percent.0), at)?,
            (Some(amount), percent) => {
                let path = format!("{at}/discount_amount");
                if amount.0 < Decimal::ZERO || amount.0 > value.abs() {
                    let fault = format_args!("must be from 0 to the line's value, {:.2}", value.abs());
                    self.report.field_error("json-value", &path, fault);
                    return None;
                }
                if let Some(percent) = percent {
                    let computed = self.checked(rounding::percent_of(value.abs(), percent.0), at)?;
                    self.compare(&path, Some(amount), computed, "`discount_percent` comes to");
                }
                // A returned item takes its discount back with it.
                if value < Decimal::ZERO { -amount.0 } else { amount.0 }
            }
        };
        let amount = value - discount;
        self.compare(&format!("{at}/amount"), line.amount, amount, "quantity, price and discount come to");
        Some((amount, discount))
    }

    fn allowance(
        &mut self,
        allowance: &Allowance,
        item: Item<'a>,
        bases: &BTreeMap<Vat, Decimal>,
        at: &str,
    ) -> Option<Vec<Row<'a>>> {
        let own_base;
        let bases = if allowance.vat_rate.is_some() || allowance.vat_category.is_some() {
            let vat = self.rate(allowance.vat_rate, allowance.vat_category, at)?;
            own_base = BTreeMap::from([(vat, bases.get(&vat).copied().unwrap_or_default())]);
            &own_base
        } else {
            bases
        };
        let base: Decimal = bases.values().sum();
        let path = format!("{at}/amount");
        let amount = match (allowance.amount, allowance.percent) {
            (Some(amount), None) if amount.0 < Decimal::ZERO => {
                self.report.field_error("json-value", &path, "is negative; write it without the sign");
                return None;
            }
            (Some(amount), None) => amount.0,
            (given, Some(percent)) => {
                let computed = self.checked(rounding::percent_of(base, percent.0), at)?;
                self.compare(&path, given, computed, "`percent` comes to");
                computed
            }
            (None, None) => {
                self.report.missing(&path, "give it or `percent`");
                return None;
            }
        };
        let is_discount = matches!(item, Item::Discount(_));
        if is_discount && amount > base && !self.invoice.kind().is_correction() {
            let fault = format_args!("is more than the {base:.2} of the lines that it applies to");
            self.report.field_error("json-value", at, fault);
            return None;
        }
        let shares = self.spread(if is_discount { -amount } else { amount }, bases, at, "vat_rate")?;
        let row = |(vat, amount)| {
            let sum = self.checked(Sum::of(amount, vat, self.invoice.has_gross_prices()), at)?;
            Some(Row { at: at.to_owned(), item, vat, discount: Decimal::ZERO, amount, sum })
        };
        shares.into_iter().map(row).collect()
    }
}
