//! Which fields go together, on any channel.

use kwit_core::Doubt;

use super::{
    Invoice, InvoiceType, PaymentMethod, Role,
    json::{Field, Text},
    report::JsonReport,
};
use crate::account;

pub(super) fn check(invoice: &Invoice, report: &mut JsonReport) {
    fields_of_the_type(invoice, report);
    state_before(invoice, report);
    parties(invoice, report);
    payment(invoice, report);
    if let Some(period) = invoice.period.as_ref().filter(|period| period.end < period.start) {
        report.conflict("/period/end", format_args!("is before the period's start, {}", period.start));
    }
}

/// What can be said of a correction with `cancel` before it is filled in from its original.
pub(super) fn check_cancellation(invoice: &Invoice, report: &mut JsonReport) {
    if let Some(kind) = invoice.r#type.filter(|kind| !kind.is_correction()) {
        report
            .conflict("/type", format_args!("is {kind}, but `cancel` makes a correction; leave `type` out"));
    }
    if invoice.corrects.is_empty() {
        report.missing("/corrects", "name the invoice to cancel, as in [{\"number\": \"FV/1/2026\"}]");
    }
    // Whoever gives figures may mean to take back only those.
    let before = &invoice.correction.before;
    let figures = [
        ("/lines", invoice.lines.is_given()),
        ("/discounts", invoice.discounts.is_given()),
        ("/charges", invoice.charges.is_given()),
        ("/exchange_rate", invoice.exchange_rate.is_given()),
        ("/advance_payments", invoice.advance_payments.is_given()),
        ("/correction/before/lines", before.lines.is_given()),
        ("/correction/before/discounts", before.discounts.is_given()),
        ("/correction/before/charges", before.charges.is_given()),
        ("/correction/before/exchange_rate", before.exchange_rate.is_given()),
        ("/correction/before/advance_payments", before.advance_payments.is_given()),
        ("/correction/before/advance_invoices", before.advance_invoices.is_given()),
    ];
    for (path, _) in figures.into_iter().filter(|(_, given)| *given) {
        let fault = "cannot go with `cancel`, which takes back the whole sale; leave it out, or leave `cancel` out \
            to correct only a part";
        report.conflict(path, fault);
    }
}

fn fields_of_the_type(invoice: &Invoice, report: &mut JsonReport) {
    let kind = invoice.kind();
    let corrections = "correction, advance_correction or settlement_correction";
    let before = &invoice.correction.before;
    let placed = [
        ("/corrects", !invoice.corrects.is_empty(), kind.is_correction(), corrections),
        ("/correction", !kind.is_correction() && invoice.correction.is_given(), false, corrections),
        (
            "/advance_payments",
            !invoice.advance_payments.is_empty(),
            kind.is_advance(),
            "advance or advance_correction",
        ),
        (
            "/advance_invoices",
            !invoice.advance_invoices.is_empty(),
            kind.is_advance() || kind.is_settlement(),
            "settlement, advance or a correction of those",
        ),
        (
            "/correction/order_total",
            invoice.correction.order_total.is_some(),
            kind.is_advance() && before.lines.is_empty(),
            "advance_correction, given as differences",
        ),
        (
            "/correction/before/advance_payments",
            !before.advance_payments.is_empty(),
            kind.is_advance(),
            "advance_correction",
        ),
        (
            "/correction/before/advance_invoices",
            !before.advance_invoices.is_empty(),
            kind.is_settlement(),
            "settlement_correction",
        ),
    ];
    for (path, _, _, types) in placed.into_iter().filter(|(_, given, belongs, _)| *given && !belongs) {
        report.conflict(path, format_args!("belongs only where `type` is {types}; here it is {kind}"));
    }

    if kind.is_correction() && invoice.corrects.is_empty() {
        report.missing("/corrects", "a correction names the invoice that it corrects");
    }
    if !kind.is_correction() && invoice.lines.is_empty() {
        report.missing("/lines", "an invoice has at least one line");
    }
    let shows_advance = kind == InvoiceType::Advance
        || (kind.is_advance() && !before.lines.is_empty() && !invoice.correction.cancel);
    if shows_advance && invoice.advance_payments.is_empty() {
        report.missing("/advance_payments", "give the amount received and its date");
    }
    if kind == InvoiceType::Settlement && invoice.advance_invoices.is_empty() {
        report.missing("/advance_invoices", "a settlement invoice names the advances that it deducts");
    }
    let differs_in_order =
        kind == InvoiceType::AdvanceCorrection && before.lines.is_empty() && !invoice.lines.is_empty();
    if differs_in_order && invoice.correction.order_total.is_none() {
        let why = "give the order's new value, or the whole order as it was in `correction.before.lines`";
        report.missing("/correction/order_total", why);
    }
}

/// Without the former lines, the invoice's figures would be taken for differences.
fn state_before(invoice: &Invoice, report: &mut JsonReport) {
    let before = &invoice.correction.before;
    let has_figures = before.exchange_rate.is_some()
        || !(before.discounts.is_empty() && before.charges.is_empty())
        || !(before.advance_payments.is_empty() && before.advance_invoices.is_empty());
    if has_figures && before.lines.is_empty() {
        report
            .missing("/correction/before/lines", "the former figures need their lines, even unchanged ones");
    }
}

fn parties(invoice: &Invoice, report: &mut JsonReport) {
    let seller = &invoice.seller;
    let usual = "give it here or in the client's seller defaults";
    let of_id = "give it here, or in seller defaults that have this seller's name";
    let needed = [
        ("/seller/name", seller.name.is_some(), usual),
        // Whether a legal id will do in its place is for the channel to say.
        ("/seller/tax_id", seller.tax_id.is_some() || seller.legal_id.is_some(), of_id),
        ("/seller/address", seller.address.is_some(), usual),
    ];
    for (path, _, why) in needed.into_iter().filter(|(_, given, _)| !given) {
        report.missing(path, why);
    }
    if invoice.kind() != InvoiceType::Simplified && invoice.buyer.name.is_none() {
        // What corrects a simplified invoice knows no more of the buyer than that did.
        if !(invoice.kind().is_correction() && invoice.buyer.tax_id.is_some()) {
            report.missing("/buyer/name", "only a simplified invoice may do without it");
        }
    }
    for (index, party) in invoice.third_parties.iter().enumerate() {
        let at = format!("/third_parties/{index}");
        described(party.role == Role::Other, party.role_description.as_ref(), &at, "role", report);
        if party.share_percent.is_some() && party.role != Role::AdditionalBuyer {
            report.conflict(&format!("{at}/share_percent"), "belongs only where `role` is additional_buyer");
        }
        if party.tax_id.is_some() && party.poland.internal_id.is_some() {
            report.conflict(
                &format!("{at}/poland/internal_id"),
                "stands in place of `tax_id`; give one of them",
            );
        }
    }
}

fn payment(invoice: &Invoice, report: &mut JsonReport) {
    let payment = &invoice.payment;
    let is_other = |method| method == Some(PaymentMethod::Other);
    described(is_other(payment.method), payment.method_description.as_ref(), "/payment", "method", report);
    for (index, part) in payment.partial_payments.iter().enumerate() {
        let at = format!("/payment/partial_payments/{index}");
        described(is_other(part.method), part.method_description.as_ref(), &at, "method", report);
    }
    if payment.paid_date.is_some() && !payment.partial_payments.is_empty() {
        report.conflict("/payment/paid_date", "stands in place of `partial_payments`; give one of them");
    }
    for (index, discount) in payment.cash_discounts.iter().enumerate() {
        let percent = discount.percent.0.normalize();
        if percent.scale() > 2 {
            let path = format!("/payment/cash_discounts/{index}/percent");
            report.field_error(
                "json-value",
                &path,
                format_args!("is {percent}, but may have only two decimals"),
            );
        }
    }
    for (index, account) in payment.accounts.iter().enumerate() {
        if account::is_mistyped(&account.number.0) {
            let path = format!("/payment/accounts/{index}/number");
            report.doubt(Doubt::AccountCheckDigits, &path, account::MISTYPED);
        }
    }
}

/// The word `other` comes with a description, and no other word does.
fn described(is_other: bool, description: Option<&Text>, at: &str, field: &str, report: &mut JsonReport) {
    let path = || format!("{at}/{field}_description");
    match (is_other, description) {
        (true, None) => report.missing(&path(), &format!("say what the other {field} is")),
        (false, Some(_)) => report.conflict(&path(), format_args!("belongs only where `{field}` is other")),
        _ => {}
    }
}
