//! The core rules on VAT: those of the breakdown, and the ten that each category has.
//!
//! The official tests for UBL and CII differ in their tolerances, and each is followed.

use std::{collections::BTreeMap, ops::Neg};

use rust_decimal::Decimal;

use super::{Checks, document::has_vat_category};
use crate::en16931::{
    invoice::{Invoice, is_charge, is_vat},
    terms::*,
    tree::Node,
    values::{cents, distance, percent_of, sum},
};

/// Each category's code, and the name that its rules have.
const CATEGORIES: [(&str, &str); 9] = [
    ("S", "S"),
    ("Z", "Z"),
    ("E", "E"),
    ("AE", "AE"),
    ("K", "IC"),
    ("G", "G"),
    ("O", "O"),
    ("L", "AF"),
    ("M", "AG"),
];

/// The value is what a rule's number adds to that of the same rule for lines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Line = 0,
    Allowance = 1,
    Charge = 2,
}

/// A VAT category on a line, an allowance or a charge.
struct Use<'t> {
    tax: Node<'t>,
    code: &'t str,
    place: Place,
    /// What it adds to the taxable amount.
    amount: Option<Decimal>,
}

/// A row of the VAT breakdown.
#[derive(Clone, Copy)]
struct Row<'t> {
    row: Node<'t>,
    tax: Node<'t>,
    code: &'t str,
}

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    checks.present("BR-CO-18", invoice.settlement, BREAKDOWN);
    invoice.breakdown.iter().for_each(|row| check_row(*row, checks));
    let uses = uses(invoice);
    let rows = invoice
        .breakdown
        .iter()
        .filter_map(|&row| row.get(BREAKDOWN_TAX).map(|tax| Row { row, tax, code: tax.text(CATEGORY) }));
    let rows: Vec<_> = rows.collect();
    for (code, name) in CATEGORIES {
        let uses: Vec<_> = uses.iter().filter(|it| it.code == code).collect();
        let rows: Vec<_> = rows.iter().copied().filter(|it| it.code == code).collect();
        if !(uses.is_empty() && rows.is_empty()) {
            let category = Category { code, name, uses, rows };
            category.check_presence(checks);
            category.check_uses(invoice, checks);
            category.check_rows(checks);
        }
    }

    let all = || {
        uses.iter()
            .map(|it| (it.tax, it.code, 12 + it.place as u8))
            .chain(rows.iter().map(|it| (it.tax, it.code, 11)))
    };
    if rows.iter().any(|row| row.code == "O") {
        for (tax, _, number) in all().filter(|(_, code, _)| *code != "O") {
            checks.expect(
                false,
                format_args!("BR-O-{number}"),
                tax,
                "category O, which no other may stand beside",
            );
        }
    }
    if let Some((split, ..)) = all().find(|(_, code, _)| *code == "B") {
        let mut countries =
            invoice.elements().filter(|it| matches!(it.name(), "IdentificationCode" | "CountryID"));
        checks.expect(
            countries.all(|it| it.value() == "IT"),
            "BR-B-01",
            split,
            "category B only within Italy",
        );
        checks.expect(all().all(|(_, code, _)| code != "S"), "BR-B-02", split, "category B or S, not both");
    }
    if let Some(row) = rows.iter().find(|row| row.code == "K") {
        let delivery = invoice.root.get(DELIVERY);
        let is_dated = delivery.is_some_and(|it| it.has(DELIVERY_DATE)) || invoice.settlement.has(PERIOD);
        checks.expect(
            is_dated,
            "BR-IC-11",
            row.tax,
            "a delivery date (BT-72) or invoicing period (BG-14) for category K",
        );
        let country = delivery.and_then(|it| it.get(DELIVERY_ADDRESS)?.get(COUNTRY));
        checks.expect(country.is_some(), "BR-IC-12", row.tax, "a country of delivery (BT-80) for category K");
    }
}

fn uses<'t>(invoice: &Invoice<'t>) -> Vec<Use<'t>> {
    let mut uses = Vec::with_capacity(invoice.lines.len());
    let mut add = |taxes: Vec<Node<'t>>, place, mut amount: Option<Decimal>| {
        // One in another tax scheme has been reported, and leaving it out would upset the sums too.
        for tax in taxes {
            if amount.is_none() && !is_vat(tax) {
                continue;
            }
            uses.push(Use { tax, code: tax.text(CATEGORY), place, amount: amount.take() });
        }
    };
    invoice.lines.iter().for_each(|line| add(line.all(LINE_TAX), Place::Line, line.number(LINE_NET)));
    // Those on lines are part of their line's amount already.
    let own = invoice.adjustments.iter().map(|it| (*it, it.number(AMOUNT)));
    for (adjustment, amount) in own.chain(invoice.line_adjustments().map(|it| (it, None))) {
        match is_charge(adjustment) {
            Some(true) => add(adjustment.all(ADJUSTMENT_TAX), Place::Charge, amount),
            _ => add(adjustment.all(ADJUSTMENT_TAX), Place::Allowance, amount.map(Neg::neg)),
        }
    }
    uses
}

fn check_row(row: Node<'_>, checks: &mut Checks<'_>) {
    if !row.is_ubl() && matches!(row.text(CATEGORY), "L" | "M" | "O") && is_vat(row) {
        return;
    }
    for (rule, decimals, term) in [("BR-45", "BR-DEC-19", TAXABLE), ("BR-46", "BR-DEC-20", TAX)] {
        let amount = checks.present(rule, row, term);
        checks.two_decimals(decimals, amount);
    }
    has_vat_category("BR-47", row, BREAKDOWN_TAX, checks);
    let Some(tax) = row.get(BREAKDOWN_TAX) else { return };
    if tax.text(CATEGORY) != "O" {
        checks.present("BR-48", tax, RATE);
    }
    let half = Decimal::new(5, 1);
    match tax.number(RATE).filter(|rate| !(-half..half).contains(rate)) {
        Some(rate) => check_tax("BR-CO-17", row, rate, !row.is_ubl(), checks),
        None => {
            let holds = row.number(TAX).is_none_or(|tax| (-half..half).contains(&tax));
            checks.expect(
                holds,
                "BR-CO-17",
                row.get(TAX).unwrap_or(row),
                "no VAT, since there is no rate above zero",
            );
        }
    }
}

/// The VAT amount may be off by less than one unit of the currency, and its sign is not compared.
fn check_tax(
    rule: impl std::fmt::Display,
    row: Node<'_>,
    rate: Decimal,
    or_by_one: bool,
    checks: &mut Checks<'_>,
) {
    let (Some(node), Some(tax), Some(taxable)) = (row.get(TAX), row.number(TAX), row.number(TAXABLE)) else {
        return;
    };
    let off = distance(tax.abs(), cents(percent_of(taxable.abs(), rate)));
    let expected = format_args!("{}, which is {rate}% of {taxable}", cents(percent_of(taxable, rate)));
    checks.expect(off < Decimal::ONE || (or_by_one && off == Decimal::ONE), rule, node, expected);
}

struct Category<'u, 't> {
    code: &'static str,
    name: &'static str,
    uses: Vec<&'u Use<'t>>,
    rows: Vec<Row<'t>>,
}

impl Category<'_, '_> {
    /// Whether it has a row for each of its rates, rather than a single one.
    fn is_rated(&self) -> bool {
        matches!(self.code, "S" | "L" | "M")
    }

    fn check_presence(&self, checks: &mut Checks<'_>) {
        let Self { code, name, .. } = *self;
        let (rows, uses) = (self.rows.len(), self.uses.len());
        let Some(tax) = self.rows.last().map(|it| it.tax).or(self.uses.first().map(|it| it.tax)) else {
            return;
        };
        let on_lines = self.uses.iter().filter(|it| it.place == Place::Line).count();
        let holds = match (self.is_rated(), tax.is_ubl()) {
            (true, true) => rows > 0 && uses > 0,
            (true, false) => [on_lines, uses - on_lines].iter().all(|uses| *uses == 0 || uses + rows >= 2),
            (false, true) => rows == 1,
            (false, false) => (rows == 1 && uses > 0) || (code == "O" && rows == 0),
        };
        if !holds {
            let expected = if self.is_rated() { "at least one" } else { "exactly one" };
            let found =
                format_args!("{rows} rows of the VAT breakdown and {uses} lines, allowances or charges");
            checks.fail(format_args!("BR-{name}-01"), tax, format_args!("found category {code} in {found}; expected {expected} row if it is used, and otherwise none"));
        }
    }

    fn check_uses(&self, invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
        let Self { code, name, .. } = *self;
        let (is_identified, ids) = identifiers(invoice, code);
        let mut reported = [false; 3];
        for Use { tax, place, .. } in &self.uses {
            let place = *place as usize;
            if !std::mem::replace(&mut reported[place], true) {
                let rule = format_args!("BR-{name}-0{}", 2 + place);
                checks.expect(is_identified, rule, *tax, format_args!("{ids} for category {code}"));
            }
            let (node, rate) = (tax.get(RATE), tax.number(RATE));
            let (holds, expected) = match (code, tax.is_ubl()) {
                ("O", _) => (node.is_none(), "no VAT rate"),
                ("S", _) | ("L", false) => (rate > Some(Decimal::ZERO), "a VAT rate above 0"),
                ("L" | "M", _) => (rate >= Some(Decimal::ZERO), "a VAT rate of 0 or more"),
                _ => (rate == Some(Decimal::ZERO), "a VAT rate of 0"),
            };
            let rule = format_args!("BR-{name}-0{}", 5 + place);
            checks.expect(holds, rule, node.unwrap_or(*tax), format_args!("{expected} for category {code}"));
        }
    }

    fn check_rows(&self, checks: &mut Checks<'_>) {
        let Self { code, name, .. } = *self;
        let rate_of = |tax: Node<'_>| if self.is_rated() { tax.number(RATE) } else { None };
        let mut sums = BTreeMap::new();
        for it in &self.uses {
            let total = sums.entry(rate_of(it.tax)).or_default();
            *total = sum([Some(*total), it.amount]);
        }
        for &Row { row, tax, .. } in &self.rows {
            let has_reason = tax.has(EXEMPTION) || tax.has(EXEMPTION_CODE);
            let needs_reason = !self.is_rated() && code != "Z";
            let expected = format_args!(
                "{} exemption reason (BT-120, BT-121) for category {code}",
                if needs_reason { "an" } else { "no" }
            );
            checks.expect(has_reason == needs_reason, format_args!("BR-{name}-10"), tax, expected);
            if !row.is_ubl() && matches!(code, "L" | "M") {
                continue;
            }

            let (rule, rate) = (format_args!("BR-{name}-08"), rate_of(tax));
            let is_exact = if row.is_ubl() { !self.is_rated() } else { matches!(code, "S" | "O") };
            let tolerance = if is_exact { Decimal::ZERO } else { Decimal::new(999_999, 6) };
            let (tolerance, total) = (tolerance.max(checks.waivers.sum_tolerance), sums.get(&rate).copied());
            let (taxable, how) = (
                checks.present(rule, row, TAXABLE),
                "the lines and charges less the allowances of this category and rate",
            );
            if row.is_ubl() && code == "S" && rate.is_some() && total.is_none() {
                checks.expect(false, rule, tax, "a line, allowance or charge at this rate");
            } else if rate.is_some() || !self.is_rated() {
                checks.amounts_to(rule, taxable, cents(total.unwrap_or_default()), tolerance, how);
            }

            let rule = format_args!("BR-{name}-09");
            if let Some(rate) = rate {
                check_tax(rule, row, rate, false, checks);
            } else if !self.is_rated() {
                let amount = checks.present(rule, row, TAX);
                checks.amounts_to(
                    rule,
                    amount,
                    Decimal::ZERO,
                    Decimal::ZERO,
                    "since this category bears no VAT",
                );
            }
        }
    }
}

/// Whether the parties have the identifiers that a category calls for, and which those are.
fn identifiers(invoice: &Invoice<'_>, code: &str) -> (bool, &'static str) {
    let seller_vat = invoice.seller.vat_id().or(invoice.representative.vat_id()).is_some();
    let seller_tax = seller_vat || invoice.seller.tax_id().is_some();
    let buyer_vat = invoice.buyer.vat_id().is_some();
    match code {
        "O" => (!seller_vat && !buyer_vat, "no VAT id of seller, buyer or tax representative"),
        "G" => (seller_vat, "the VAT id of the seller (BT-31) or their tax representative (BT-63)"),
        "K" => (seller_vat && buyer_vat, "the VAT ids of the seller (BT-31 or BT-63) and the buyer (BT-48)"),
        "AE" => (
            seller_tax && (buyer_vat || invoice.buyer.get(LEGAL_ID).is_some()),
            "a tax id of the seller (BT-31, BT-32 or BT-63) and the buyer's VAT id (BT-48) or legal id (BT-47)",
        ),
        _ => (seller_tax, "a tax id of the seller (BT-31, BT-32) or their tax representative (BT-63)"),
    }
}
