//! The core rules on the totals: BR-12 to BR-15, BR-53, and BR-CO-10 to BR-CO-16.

use std::ops::Neg;

use rust_decimal::Decimal;

use super::Checks;
use crate::en16931::{
    invoice::{Invoice, total_of},
    terms::*,
    tree::Node,
    values::{cents, sum},
};

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let Some(totals) = checks.present("BR-12", invoice.settlement, TOTALS) else { return };
    for (rule, term) in [("BR-12", LINES_TOTAL), ("BR-13", NET_TOTAL), ("BR-14", GROSS_TOTAL), ("BR-15", DUE)]
    {
        checks.present(rule, totals, term);
    }
    let amounts = [LINES_TOTAL, ALLOWANCES_TOTAL, CHARGES_TOTAL, NET_TOTAL, GROSS_TOTAL, PAID, ROUNDING, DUE];
    for (number, term) in [9, 10, 11, 12, 14, 16, 17, 18].into_iter().zip(amounts) {
        checks.two_decimals(format_args!("BR-DEC-{number:02}"), totals.get(term));
    }
    let [lines, allowances, charges, _, gross, paid, rounding, _] = amounts.map(|term| totals.number(term));
    let tolerance = checks.waivers.sum_tolerance;

    let expected = cents(sum(invoice.lines.iter().map(|line| line.number(LINE_NET))));
    checks.amounts_to(
        "BR-CO-10",
        totals.get(LINES_TOTAL),
        expected,
        tolerance,
        "the sum of the lines' net amounts",
    );
    for (rule, term, charge) in [("BR-CO-11", ALLOWANCES_TOTAL, false), ("BR-CO-12", CHARGES_TOTAL, true)] {
        let expected = total_of(&invoice.adjustments, charge);
        let stated = if expected.is_some() { checks.present(rule, totals, term) } else { totals.get(term) };
        checks.amounts_to(
            rule,
            stated,
            expected.unwrap_or_default(),
            tolerance,
            "the sum of those on the whole invoice",
        );
    }
    if lines.is_some() {
        let expected = cents(sum([lines, allowances.map(Neg::neg), charges]));
        checks.amounts_to(
            "BR-CO-13",
            totals.get(NET_TOTAL),
            expected,
            tolerance,
            "the lines less allowances plus charges",
        );
    }
    if gross.is_some() {
        let (expected, how) = (
            sum([gross, paid.map(Neg::neg), rounding]),
            "the total with VAT, less what is paid, plus rounding",
        );
        checks.amounts_to("BR-CO-16", totals.get(DUE), cents(expected), Decimal::ZERO, how);
    }
    vat_totals(invoice, totals, checks);
}

fn vat_totals(invoice: &Invoice<'_>, totals: Node<'_>, checks: &mut Checks<'_>) {
    let (settlement, is_ubl) = (invoice.settlement, totals.is_ubl());
    let own = invoice.vat_totals(CURRENCY);
    let rows = |rows: &[Node<'_>]| cents(sum(rows.iter().map(|row| row.number(TAX))));
    let how = "the sum of the VAT breakdown";
    if is_ubl {
        for total in settlement.all("TaxTotal").into_iter().filter(|total| total.has("TaxSubtotal")) {
            checks.amounts_to(
                "BR-CO-14",
                total.get("TaxAmount"),
                rows(&total.all("TaxSubtotal")),
                Decimal::ZERO,
                how,
            );
        }
    } else {
        let expected = rows(&invoice.breakdown);
        own.iter()
            .for_each(|total| checks.amounts_to("BR-CO-14", Some(*total), expected, Decimal::ZERO, how));
    }

    // CII may leave out a VAT total of zero.
    let net = totals.number(NET_TOTAL);
    if let Some(currency) = settlement.get(CURRENCY).filter(|_| is_ubl || net != totals.number(GROSS_TOTAL)) {
        checks.expect(
            own.len() == 1,
            "BR-CO-15",
            currency,
            "exactly one VAT total (BT-110) in this currency",
        );
        if let ([vat], Some(_)) = (&own[..], net) {
            let (expected, tolerance) = (cents(sum([net, vat.number(".")])), checks.waivers.sum_tolerance);
            checks.amounts_to(
                "BR-CO-15",
                totals.get(GROSS_TOTAL),
                expected,
                tolerance,
                "the total without VAT plus the VAT",
            );
        }
    }
    if let Some(currency) = settlement.get(VAT_CURRENCY) {
        let accounted = invoice.vat_totals(VAT_CURRENCY);
        checks.expect(!accounted.is_empty(), "BR-53", currency, "a VAT total (BT-111) in this currency");
        if !is_ubl {
            checks.expect(
                currency.value() != settlement.text(CURRENCY),
                "BR-53",
                currency,
                "another currency than the invoice's",
            );
            for total in accounted {
                checks.expect(
                    total.number(".").is_none_or(|it| it == cents(it)),
                    "BR-DEC-15",
                    total,
                    "at most two decimals",
                );
            }
        }
    }
}
