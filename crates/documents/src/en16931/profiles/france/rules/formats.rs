//! The French rules on how numbers, dates, amounts and rates are written.

use super::by_syntax;
use crate::{
    en16931::{
        invoice::Invoice,
        rules::{Checks, is_among},
        terms::*,
        tree::Node,
        values,
    },
    structure::is_digits,
};

const RATES: &str = "0 0.9 1.05 1.75 2.1 5.5 7 8.5 9.2 9.6 10 13 19.6 20 20.6";

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let Invoice { root, settlement, .. } = *invoice;
    check_number(root.get(NUMBER), "BT-1", checks);
    for earlier in settlement.all(PRECEDING) {
        check_number(earlier.get(REFERENCE), "BT-25", checks);
        check_dates(earlier, &[(REFERENCE_DATE, "BT-26")], checks);
    }
    check_dates(root, &[(ISSUE_DATE, "BT-2")], checks);
    check_dates(settlement, &[(VAT_DATE, "BT-7"), (DUE_DATE, "BT-9")], checks);
    root.get(DELIVERY).inspect(|it| check_dates(*it, &[(DELIVERY_DATE, "BT-72")], checks));
    settlement.get(PERIOD).inspect(|it| check_dates(*it, &[(START, "BT-73"), (END, "BT-74")], checks));

    check_amounts(settlement, &[(VAT_TOTAL, "BT-110")], checks);
    let totals = [
        (LINES_TOTAL, "BT-106"),
        (ALLOWANCES_TOTAL, "BT-107"),
        (CHARGES_TOTAL, "BT-108"),
        (NET_TOTAL, "BT-109"),
        (GROSS_TOTAL, "BT-112"),
        (PAID, "BT-113"),
        (ROUNDING, "BT-114"),
        (DUE, "BT-115"),
    ];
    settlement.get(TOTALS).inspect(|it| check_amounts(*it, &totals, checks));
    for &row in &invoice.breakdown {
        check_amounts(row, &[(TAXABLE, "BT-116"), (TAX, "BT-117")], checks);
        check_tax(
            row.get(BREAKDOWN_TAX),
            [by_syntax(row, "BT-118-1", "BT-95_BT-118"), "BT-119", "BT-119"],
            checks,
        );
    }
    for &adjustment in &invoice.adjustments {
        check_amounts(adjustment, &[(AMOUNT, "BT-92_BT-99"), (BASE, "BT-93_BT-100")], checks);
        let [category, rate] = by_syntax(root, ["BT-95_BT-102-1", "BT-96"], ["BT-95_BT-102", "BT-96_BT-103"]);
        check_tax(adjustment.get(ADJUSTMENT_TAX), [category, rate, "BT-96_BT-103"], checks);
    }
    for adjustment in invoice.line_adjustments() {
        check_amounts(adjustment, &[(AMOUNT, "BT-136_BT-141"), (BASE, "BT-137_BT-142")], checks);
    }
    let is_two_way = is_among(root.text(PROCESS), "B9 S9 M9");
    invoice.lines.iter().for_each(|line| check_line(*line, is_two_way, checks));
}

fn check_line(line: Node<'_>, may_be_negative: bool, checks: &mut Checks<'_>) {
    check_amounts(line, &[(LINE_NET, "BT-131")], checks);
    check_tax(line.get(LINE_TAX), [by_syntax(line, "BT-151-1", "BT-95_BT-151"), "BT-152", "BT-152"], checks);
    check_decimal(("02", "BT-129"), line.get(QUANTITY), 4, true, checks);
    check_decimal(("02", "BT-149"), line.all(PRICE_BASE).pop(), 4, true, checks);
    let discount = line.get(PRICE_DISCOUNT).and_then(|it| it.get(AMOUNT));
    for (term, price) in
        [("BT-146", line.get(PRICE)), ("BT-147", discount), ("BT-148", line.get(GROSS_PRICE))]
    {
        check_decimal(("03", term), price, 6, may_be_negative, checks);
    }
    let Some(settlement) = line.get(LINE_SETTLEMENT) else { return };
    let [start, end] = by_syntax(line, ["BT-134", "BT-135"], ["EXT-FR-FE-134", "EXT-FR-FE-135"]);
    settlement.get(PERIOD).inspect(|it| check_dates(*it, &[(START, start), (END, end)], checks));
    for earlier in settlement.all(PRECEDING) {
        check_number(earlier.get(REFERENCE), "EXT-FR-FE-136", checks);
        check_dates(earlier, &[(REFERENCE_DATE, "EXT-FR-FE-138")], checks);
    }
}

fn check_number(number: Option<Node<'_>>, term: &str, checks: &mut Checks<'_>) {
    let Some(number) = number else { return };
    let (text, part) = (number.raw(), by_syntax(number, "-1", ""));
    checks.expect(
        text.chars().count() <= 35,
        format_args!("BR-FR-01_{term}{part}"),
        number,
        "at most 35 characters",
    );
    let holds = !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"+-_/".contains(&b));
    checks.expect(holds, format_args!("BR-FR-02_{term}"), number, "only letters, digits and + - _ /");
}

fn check_dates(node: Node<'_>, dates: &[(Term, &str)], checks: &mut Checks<'_>) {
    for &(path, term) in dates {
        for date in node.all(path) {
            let text = date.raw();
            let day = if node.is_ubl() {
                values::date(text).filter(|_| text.len() == 10)
            } else {
                text.get(..8).and_then(values::compact_date)
            };
            let holds = day.is_some_and(|day| (2000..=2099).contains(&day.year()));
            checks.expect(
                holds,
                format_args!("BR-FR-03_{term}"),
                date,
                "a date from 2000 to 2099, with no zone",
            );
        }
    }
}

fn check_amounts(node: Node<'_>, amounts: &[(Term, &str)], checks: &mut Checks<'_>) {
    for &(path, term) in amounts {
        node.all(path)
            .into_iter()
            .for_each(|amount| check_decimal(("01", term), Some(amount), 2, true, checks));
    }
}

fn check_decimal(
    (rule, term): (&str, &str),
    node: Option<Node<'_>>,
    decimals: usize,
    signed: bool,
    checks: &mut Checks<'_>,
) {
    let Some(node) = node else { return };
    let (text, most) = (node.value(), if rule == "04" { 4 } else { 19 });
    let unsigned = text.strip_prefix('-').filter(|_| signed).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let holds = is_digits(whole, 1..=most)
        && is_digits(fraction, 1..=decimals)
        && text.len() <= most + usize::from(text.contains('.'));
    let sign = if signed { "" } else { ", and no sign" };
    let expected = format_args!("at most {most} digits, of which {decimals} after the point{sign}");
    checks.expect(holds, format_args!("BR-FR-DEC-{rule}_{term}"), node, expected);
}

/// The three terms end the ids of the rules on the category, the rate and the rate's spelling.
fn check_tax(tax: Option<Node<'_>>, [category, listed, spelled]: [&str; 3], checks: &mut Checks<'_>) {
    let Some(tax) = tax else { return };
    tax.get(CATEGORY)
        .inspect(|code| checks.one_of(format_args!("BR-FR-15_{category}"), *code, "S Z E AE K G O"));
    if let Some(rate) = tax.get(RATE) {
        let holds = rate.number(".").is_some_and(|rate| is_among(&rate.normalize().to_string(), RATES));
        checks.expect(
            holds,
            format_args!("BR-FR-16_{listed}"),
            rate,
            format_args!("a French VAT rate: {RATES}"),
        );
        check_decimal(("04", spelled), Some(rate), 2, false, checks);
    }
}
