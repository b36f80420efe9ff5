//! The Peppol rules that XRechnung has adopted too.

use std::ops::Neg;

use rust_decimal::Decimal;

use crate::en16931::{
    invoice::{Invoice, total_of},
    rules::{Checks, REPEATED},
    terms::*,
    tree::Node,
    values::{cents, distance, percent_of, sum},
};

/// The points in which Peppol's and XRechnung's versions of these rules differ.
#[derive(Clone, Copy)]
pub(in crate::en16931::profiles) struct Options {
    /// How far a calculated amount may be off.
    pub tolerance: Decimal,
    /// Whether R120, on a line's net amount, is an error rather than a warning.
    pub wrong_line_net_is_error: bool,
    /// Whether R008, against empty elements, is left out for CII.
    pub cii_may_have_empty_elements: bool,
    /// Whether R053 lets CII do without a VAT total.
    pub cii_may_lack_vat_total: bool,
    /// Whether R043 is two rules for CII: R043-1 for allowances and charges, and R043-2 for prices.
    pub cii_splits_indicator_rule: bool,
    /// Whether R044 and R046, on a gross price and its discount, apply to CII too.
    pub cii_checks_price_discount: bool,
}

pub(in crate::en16931::profiles) fn check(invoice: &Invoice<'_>, options: Options, checks: &mut Checks<'_>) {
    let Invoice { root, settlement, .. } = *invoice;
    let is_empty = |node: &Node<'_>| node.value().is_empty() && node.children().next().is_none();
    for node in root.descendants().filter(is_empty) {
        let may_be = node.name() == "ApplicableHeaderTradeDelivery"
            || (options.cii_may_have_empty_elements && !root.is_ubl());
        checks.expect(may_be, "PEPPOL-EN16931-R008", node, "one, or else no element at all");
    }
    checks.present("PEPPOL-EN16931-R001", root, PROCESS);
    for (rule, party) in [("PEPPOL-EN16931-R010", invoice.buyer.0), ("PEPPOL-EN16931-R020", invoice.seller.0)]
    {
        party.and_then(|party| checks.present(rule, party, ENDPOINT));
    }
    vat_totals(invoice, options, checks);
    let has_mandate = settlement.has("SpecifiedTradePaymentTerms/DirectDebitMandateID");
    for payment in invoice.payments.iter().filter(|it| matches!(it.text(MEANS), "49" | "59")) {
        let holds = has_mandate || payment.has("PaymentMandate/ID");
        checks.expect(
            holds,
            "PEPPOL-EN16931-R061",
            *payment,
            "a mandate reference (BT-89) for a direct debit",
        );
    }
    for adjustment in invoice.adjustments.iter().copied().chain(invoice.line_adjustments()) {
        check_adjustment(adjustment, options, checks);
    }
    let [first, last] = [START, END].map(|term| settlement.get(PERIOD).and_then(|period| period.date(term)));
    for &line in &invoice.lines {
        for period in line.get(LINE_SETTLEMENT).into_iter().flat_map(|it| it.all(PERIOD)) {
            let holds = period.date(START).zip(first).is_none_or(|(start, first)| start >= first);
            checks.expect(
                holds,
                "PEPPOL-EN16931-R110",
                period,
                "a start within the invoice's period (BG-14)",
            );
            let holds = period.date(END).zip(last).is_none_or(|(end, last)| end <= last);
            checks.expect(holds, "PEPPOL-EN16931-R111", period, "an end within the invoice's period (BG-14)");
        }
        if let Some(object) = line.get(LINE_OBJECT) {
            checks.expect(
                object.text(REFERENCE_TYPE) == "130",
                "PEPPOL-EN16931-R101",
                object,
                "type 130, an invoiced object",
            );
        }
        check_net_amount(line, options, checks);
        check_price(line, options, checks);
    }
}

fn vat_totals(invoice: &Invoice<'_>, options: Options, checks: &mut Checks<'_>) {
    let settlement = invoice.settlement;
    let (all, own) =
        (settlement.all_where(VAT_TOTAL, |it| it.has(CURRENCY_ID)).len(), invoice.vat_totals(CURRENCY));
    let main = if settlement.is_ubl() {
        settlement.all_where("TaxTotal", |it| it.has("TaxSubtotal")).len()
    } else {
        own.len()
    };
    let holds = main == 1 || (main == 0 && !settlement.is_ubl() && options.cii_may_lack_vat_total);
    checks.expect(
        holds,
        "PEPPOL-EN16931-R053",
        settlement,
        "exactly one VAT total (BT-110) for the breakdown",
    );
    let currency = settlement.get(VAT_CURRENCY);
    let expected = "a second VAT total (BT-111) exactly when there is an accounting currency (BT-6)";
    checks.expect(all == main + usize::from(currency.is_some()), "PEPPOL-EN16931-R054", settlement, expected);
    let Some(currency) = currency else { return };
    let holds = currency.value() != settlement.text(CURRENCY);
    checks.expect(holds, "PEPPOL-EN16931-R005", currency, "another currency than the invoice's, or none");
    if let Some((own, other)) = own.first().zip(invoice.vat_totals(VAT_CURRENCY).first()) {
        let [one, two] = [own, other].map(|total| total.number(".").unwrap_or_default());
        let holds = (one < Decimal::ZERO) == (two < Decimal::ZERO)
            || (own.is_ubl() && (one.is_zero() || two.is_zero()));
        checks.expect(holds, "PEPPOL-EN16931-R055", *other, "the same sign as the VAT total (BT-110)");
    }
}

fn check_adjustment(adjustment: Node<'_>, options: Options, checks: &mut Checks<'_>) {
    match (adjustment.has(PERCENTAGE), adjustment.has(BASE)) {
        (true, false) => drop(checks.present("PEPPOL-EN16931-R041", adjustment, BASE)),
        (false, true) => drop(checks.present("PEPPOL-EN16931-R042", adjustment, PERCENTAGE)),
        _ => {}
    }
    if let Some((base, percentage)) = adjustment.number(BASE).zip(adjustment.number(PERCENTAGE)) {
        let (expected, how) = (percent_of(base, percentage).normalize(), "its percentage of its base amount");
        checks.amounts_to("PEPPOL-EN16931-R040", adjustment.get(AMOUNT), expected, options.tolerance, how);
    }
    check_indicator(adjustment, "-1", options, checks);
}

/// `part` is added to the rule's id where the rule is split in two.
fn check_indicator(adjustment: Node<'_>, part: &str, options: Options, checks: &mut Checks<'_>) {
    let part = if adjustment.is_ubl() || !options.cii_splits_indicator_rule { "" } else { part };
    let indicator = adjustment.get(IS_CHARGE).unwrap_or(adjustment);
    checks.one_of(format_args!("PEPPOL-EN16931-R043{part}"), indicator, "true false");
}

fn check_net_amount(line: Node<'_>, options: Options, checks: &mut Checks<'_>) {
    let Some((node, found)) = line.get(LINE_NET).zip(line.number(LINE_NET)) else { return };
    let Some((quantity, price)) = line.number(QUANTITY).zip(line.number(PRICE)) else { return };
    let base = line.all(PRICE_BASE).iter().rev().find_map(|it| it.number(".").filter(|base| !base.is_zero()));
    let adjustments = line.get(LINE_SETTLEMENT).map(|it| it.all(ADJUSTMENT)).unwrap_or_default();
    let priced = quantity.saturating_mul(price).checked_div(base.unwrap_or(Decimal::ONE));
    let expected = sum([priced, total_of(&adjustments, true), total_of(&adjustments, false).map(Neg::neg)]);
    let holds = distance(found, expected) <= options.tolerance;
    let expected =
        format_args!("{}, the quantity times the price, plus charges, less allowances", cents(expected));
    if options.wrong_line_net_is_error {
        checks.expect(holds, "PEPPOL-EN16931-R120", node, expected);
    } else {
        checks.advise(holds, "PEPPOL-EN16931-R120", node, expected);
    }
}

fn check_price(line: Node<'_>, options: Options, checks: &mut Checks<'_>) {
    let unit = line.get(QUANTITY).map(|quantity| quantity.text(UNIT));
    for base in line.all(PRICE_BASE) {
        checks.expect(
            base.number(".") > Some(Decimal::ZERO),
            "PEPPOL-EN16931-R121",
            base,
            "a base quantity above 0",
        );
        if let Some((own, unit)) = base.get(UNIT).zip(unit) {
            checks.expect(
                own.value() == unit,
                "PEPPOL-EN16931-R130",
                own,
                "the unit of the line's quantity (BT-130)",
            );
        }
    }
    let discounts = line.all(PRICE_DISCOUNT);
    if !line.is_ubl() {
        discounts.iter().for_each(|discount| check_indicator(*discount, "-2", options, checks));
        if !options.cii_checks_price_discount {
            return;
        }
        checks.single(REPEATED, line, GROSS_PRICE);
        checks.single(REPEATED, line, PRICE_DISCOUNT);
    }
    for discount in discounts.iter().filter(|it| it.has(AMOUNT)) {
        let holds = discount.text(IS_CHARGE) == "false";
        checks.expect(holds, "PEPPOL-EN16931-R044", *discount, "a discount, since a price takes no charges");
    }
    if let Some(gross) = line.number(GROSS_PRICE) {
        let expected = sum([Some(gross), discounts.first().and_then(|it| it.number(AMOUNT)).map(Neg::neg)]);
        checks.amounts_to(
            "PEPPOL-EN16931-R046",
            line.get(PRICE),
            expected,
            Decimal::ZERO,
            "the gross price less its discount",
        );
    }
}
