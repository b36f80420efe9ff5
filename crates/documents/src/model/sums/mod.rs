//! An invoice's arithmetic, which is the same for every format.
//!
//! Rows add up to the order. An advance invoice is for part of that order, and a settlement for
//! the rest. A correction is the state after it minus the state before.

mod advances;
mod breakdown;
mod rounding;
mod rows;

use std::collections::{BTreeMap, BTreeSet};

use kwit_core::VatCategory;
use rust_decimal::Decimal;

use self::rounding::TooLarge;
pub(crate) use self::{
    breakdown::{Breakdown, Sum},
    rows::{Item, Row},
};
use super::{
    Invoice, InvoiceType, Vat, VatRate,
    json::{ExchangeRate, LIMIT, Money},
    report::JsonReport,
};
use crate::sale::Cancellation;

const BEFORE: &str = "/correction/before";

/// Discounts and advances are spread over every rate, so the work grows with the number of rates.
/// This many leaves room for one-stop-shop sales at several countries' rates.
const MAX_RATES: usize = 32;

pub(crate) struct Sums<'a> {
    pub(crate) after: State<'a>,
    /// Present on a correction that gives the former lines.
    pub(crate) before: Option<State<'a>>,
    /// What this invoice is for.
    pub(crate) invoiced: Breakdown,
    /// With VAT. A cancellation takes back the total that was filed, even one that was added up wrongly.
    pub(crate) total: Decimal,
    /// Its VAT at the exchange rate, if one is given.
    pub(crate) converted_vat: BTreeMap<Vat, Decimal>,
    /// Its total at the exchange rate, if one is given.
    pub(crate) converted_total: Option<Decimal>,
    /// Its total with the adjustments, before any payment.
    pub(crate) payable: Decimal,
    /// What is left to pay.
    pub(crate) due: Decimal,
    /// Each rate that the user gave, with the path of the object that gave it.
    pub(crate) stated_rates: Vec<(String, Vat)>,
}

pub(crate) struct State<'a> {
    pub(crate) rows: Vec<Row<'a>>,
    pub(crate) order: Breakdown,
    pub(crate) invoiced: Breakdown,
    pub(crate) exchange_rate: Option<ExchangeRate>,
}

/// Whether it is an advance invoice for money that has come, and nothing on it says that any is still owed.
fn is_received_advance(invoice: &Invoice) -> bool {
    let payment = &invoice.payment;
    let has_passed = |day| day <= invoice.issue_date;
    invoice.kind() == InvoiceType::Advance
        && invoice.advance_payments.iter().all(|it| has_passed(it.date))
        && payment.due_date.is_none_or(has_passed)
        && payment.partial_payments.is_empty()
        && payment.adjustments.is_empty()
        && invoice.totals.due.is_none_or(|due| due.0.is_zero())
}

impl<'a> Sums<'a> {
    /// If this reports an error, the sums lack whatever could not be worked out.
    pub(crate) fn of(
        invoice: &'a Invoice,
        cancelled: Option<&Cancellation>,
        report: &mut JsonReport,
    ) -> Self {
        let mut calculator =
            Calculator { invoice, errors_at_start: report.error_count(), report, stated_rates: Vec::new() };
        let former = &invoice.correction.before;
        let rows = calculator.rows("", &invoice.lines, &invoice.discounts, &invoice.charges);
        let mut after = calculator.state(rows, invoice.exchange_rate);
        let has_before = cancelled.is_some() || (invoice.kind().is_correction() && !former.lines.is_empty());
        let mut before = has_before.then(|| {
            let rows = calculator.rows(BEFORE, &former.lines, &former.discounts, &former.charges);
            calculator.state(rows, former.exchange_rate.or(invoice.exchange_rate))
        });
        if calculator.is_sound() && cancelled.is_none() {
            calculator.apply_advances(&mut after, before.as_mut());
        }

        let mut invoiced = after.invoiced.clone();
        let mut converted_vat = calculator.converted_vat(&after);
        if let Some(before) = &before {
            invoiced = invoiced - &before.invoiced;
            for (vat, amount) in calculator.converted_vat(before) {
                *converted_vat.entry(vat).or_default() -= amount;
            }
        }
        let (mut total, payment) = (invoiced.total().gross(), &invoice.payment);
        if let Some(cancelled) = cancelled {
            // A rate whose lines come to nothing keeps its row, which EN 16931 requires.
            invoiced = invoiced.clone() - &invoiced - &cancelled.by_rate;
            converted_vat = cancelled.converted_vat.iter().map(|(vat, amount)| (*vat, -amount)).collect();
            total = -cancelled.gross;
            let rates = cancelled.by_rate.iter().map(|(vat, _)| ("/correction/cancel".to_owned(), vat));
            calculator.stated_rates.extend(rates);
        }
        let converted_total = invoice.exchange_rate.and_then(|rate| rounding::product(total, rate.0).ok());
        let payable = total + payment.adjustments.iter().map(|each| each.amount.0).sum::<Decimal>();
        let paid: Decimal = payment.partial_payments.iter().map(|each| each.amount.0).sum();
        let due = if payment.paid_date.is_some() || is_received_advance(invoice) {
            Decimal::ZERO
        } else {
            payable - paid
        };
        let stated_rates = std::mem::take(&mut calculator.stated_rates);
        let sums = Self {
            after,
            before,
            invoiced,
            total,
            converted_vat,
            converted_total,
            payable,
            due,
            stated_rates,
        };
        if calculator.is_sound() {
            calculator.check_totals(&sums);
        }
        sums
    }

    /// Every rate in use, some more than once.
    pub(crate) fn rates(&self) -> impl Iterator<Item = Vat> {
        self.stated_rates.iter().map(|(_, vat)| *vat)
    }

    /// The rows before a correction, then the invoice's own.
    pub(crate) fn rows(&self) -> impl Iterator<Item = &Row<'a>> {
        self.before.iter().flat_map(|before| &before.rows).chain(&self.after.rows)
    }
}

struct Calculator<'a, 'r> {
    invoice: &'a Invoice,
    report: &'r mut JsonReport,
    errors_at_start: usize,
    stated_rates: Vec<(String, Vat)>,
}

impl<'a> Calculator<'a, '_> {
    /// Whether every figure so far is right. One wrong line should not also fault each total.
    fn is_sound(&self) -> bool {
        self.report.error_count() == self.errors_at_start
    }

    fn rate(&mut self, rate: Option<VatRate>, category: Option<VatCategory>, at: &str) -> Option<Vat> {
        let vat = Vat::of(rate, category, at, self.report)?;
        self.stated_rates.push((at.to_owned(), vat));
        Some(vat)
    }

    fn state(&mut self, rows: Vec<Row<'a>>, exchange_rate: Option<ExchangeRate>) -> State<'a> {
        let mut order = Breakdown::default();
        let mut amounts = BTreeMap::<Vat, Decimal>::new();
        for row in &rows {
            if self.invoice.rounds_each_line() {
                order.add(row.vat, row.sum);
            } else {
                *amounts.entry(row.vat).or_default() += row.amount;
            }
        }
        for (vat, amount) in amounts {
            let sum = Sum::of(amount, vat, self.invoice.has_gross_prices());
            order.add(vat, self.checked(sum, "/lines").unwrap_or_default());
        }
        State { rows, invoiced: order.clone(), order, exchange_rate }
    }

    /// Whether the lines use few enough rates to spread anything over them.
    fn has_few_rates(&mut self, rows: &[Row<'_>], at: &str) -> bool {
        let rates = rows.iter().map(|row| row.vat).collect::<BTreeSet<_>>().len();
        if rates > MAX_RATES {
            let fault = format_args!("use {rates} different VAT rates; the limit is {MAX_RATES}");
            self.report.field_error("json-value", &format!("{at}/lines"), fault);
        }
        rates <= MAX_RATES
    }

    fn apply_advances(&mut self, after: &mut State<'_>, before: Option<&mut State<'_>>) {
        let (invoice, former) = (self.invoice, &self.invoice.correction.before);
        let (payments, advances) = ("/advance_payments", "/advance_invoices");
        match (invoice.kind(), before) {
            (InvoiceType::Advance | InvoiceType::AdvanceCorrection, before) => {
                after.invoiced = self.received(&invoice.advance_payments, &after.order, payments);
                if let Some(before) = before {
                    before.invoiced = match former.advance_payments.as_slice() {
                        [] => self.received(&invoice.advance_payments, &before.order, payments),
                        former => self.received(former, &before.order, &format!("{BEFORE}{payments}")),
                    };
                }
            }
            (InvoiceType::Settlement, _) => {
                after.invoiced =
                    after.order.clone() - &self.deducted(&invoice.advance_invoices, &after.order, advances);
            }
            (InvoiceType::SettlementCorrection, Some(before)) => {
                // The advances were invoiced against the order as it stood, whatever it is now.
                let deducted = self.deducted(&invoice.advance_invoices, &before.order, advances);
                after.invoiced = after.order.clone() - &deducted;
                let deducted = match former.advance_invoices.as_slice() {
                    [] => deducted,
                    former => self.deducted(former, &before.order, &format!("{BEFORE}{advances}")),
                };
                before.invoiced = before.order.clone() - &deducted;
            }
            _ => {}
        }
    }

    fn converted_vat(&mut self, state: &State<'_>) -> BTreeMap<Vat, Decimal> {
        let Some(rate) = state.exchange_rate else { return BTreeMap::new() };
        let convert = |(vat, sum): (Vat, Sum)| {
            Some((vat, self.checked(rounding::product(sum.vat, rate.0), "/exchange_rate")?))
        };
        state.invoiced.iter().filter_map(convert).collect()
    }

    fn check_totals(&mut self, sums: &Sums<'_>) {
        let (total, order) = (sums.invoiced.total(), sums.after.order.total().gross());
        let gross = sums.total;
        let invoice = self.invoice;
        match invoice.kind() {
            kind if !kind.is_correction() && order < Decimal::ZERO => {
                let fault =
                    format_args!("come to {order:.2}; only a correction can be for less than nothing");
                self.report.conflict("/lines", fault);
            }
            InvoiceType::Advance
                if !invoice.advance_payments.is_empty() && (gross <= Decimal::ZERO || gross > order) =>
            {
                let fault = format_args!(
                    "come to {gross:.2}, but must be above zero and within the order's {order:.2}"
                );
                self.report.conflict("/advance_payments", fault);
            }
            InvoiceType::Settlement if gross < Decimal::ZERO => {
                let fault = format_args!(
                    "come to more than the order's {order:.2}; correct an advance invoice first"
                );
                self.report.conflict("/advance_invoices", fault);
            }
            _ => {}
        }
        let given = &invoice.totals;
        let totals = [
            ("net", given.net, total.net),
            ("vat", given.vat, total.vat),
            ("gross", given.gross, gross),
            ("due", given.due, sums.due),
        ];
        for (name, given, computed) in totals {
            self.compare(&format!("/totals/{name}"), given, computed, "the invoice's figures come to");
        }
    }

    /// Divides an amount among rates. `field` is how the user could say it when the weights cannot.
    fn spread(
        &mut self,
        amount: Decimal,
        weights: &BTreeMap<Vat, Decimal>,
        at: &str,
        field: &str,
    ) -> Option<Vec<(Vat, Decimal)>> {
        let values: Vec<Decimal> = weights.values().copied().collect();
        let shares = if values.len() == 1 || amount.is_zero() {
            vec![amount]
        } else if values.iter().sum::<Decimal>().is_zero() {
            self.report.missing(
                &format!("{at}/{field}"),
                "the lines come to zero, so they cannot say which VAT applies",
            );
            return None;
        } else {
            self.checked(rounding::spread(amount, &values), at)?
        };
        Some(weights.keys().copied().zip(shares).filter(|(_, share)| !share.is_zero()).collect())
    }

    fn checked<T>(&mut self, result: Result<T, TooLarge>, at: &str) -> Option<T> {
        let fault = format_args!("gives an amount of more than {} digits", LIMIT.ilog10());
        result.map_err(|TooLarge| self.report.field_error("json-value", at, fault)).ok()
    }

    fn compare(&mut self, path: &str, given: Option<Money>, computed: Decimal, source: &str) {
        if let Some(Money(given)) = given.filter(|given| given.0 != computed) {
            self.mismatch(path, given, computed, source);
        }
    }

    fn mismatch(&mut self, path: &str, given: Decimal, computed: Decimal, source: &str) {
        self.report.field_error(
            "json-total",
            path,
            format_args!("is {given:.2}, but {source} {computed:.2}"),
        );
    }
}
