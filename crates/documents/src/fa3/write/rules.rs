//! What Polish law and the form ask of a JSON invoice. An accepted invoice cannot be withdrawn, so
//! what is surely wrong is an error here even where KSeF would take it.

use kwit_core::{Doubt, VatCategory};
use rust_decimal::Decimal;

use super::rates::{Band, buyer_prefix};
use crate::{
    fa3::{doubts::SPLIT_PAYMENT_ABOVE, ksef_number},
    model::{Invoice, InvoiceType, JsonReport, Line, Registration, Sums, VatRate},
};

pub(super) fn check(invoice: &Invoice, sums: &Sums<'_>, report: &mut JsonReport) {
    tax_ids(invoice, report);
    list_lengths(invoice, report);
    ksef_numbers(invoice, report);
    rates(invoice, sums, report);
    grounds(invoice, sums, report);
    currency(invoice, sums, report);
    split_payment(invoice, sums, report);
    if invoice.kind() == InvoiceType::Simplified {
        simplified(invoice, sums, report);
    } else if invoice.buyer.name.is_some() && invoice.buyer.address.is_none() {
        let message = "the buyer has no `address`; KSeF takes that, but the VAT Act asks for one";
        report.warning("pl-buyer-address", "/buyer/address", message);
    }
}

fn tax_ids(invoice: &Invoice, report: &mut JsonReport) {
    let (seller, buyer) = (&invoice.seller, &invoice.buyer);
    if seller.tax_id.is_none() && seller.legal_id.is_some() {
        report.missing("/seller/tax_id", "KSeF knows a seller only by its NIP");
    }
    if let Some(id) = &seller.tax_id
        && !matches!(id.registration(seller.address.as_ref()), Ok(Registration::Eu { prefix: "PL", .. }))
    {
        report.field_error("pl-tax-id", "/seller/tax_id", "must be a Polish NIP: PL and ten digits");
    }
    let others = invoice.third_parties.iter().enumerate();
    let others = others.map(|(i, party)| (format!("/third_parties/{i}"), &party.tax_id, &party.address));
    for (at, id, address) in [("/buyer".to_owned(), &buyer.tax_id, &buyer.address)].into_iter().chain(others)
    {
        if let Some(Err(fault)) = id.as_ref().map(|id| id.registration(address.as_ref())) {
            report.field_error("pl-tax-id", &format!("{at}/tax_id"), fault);
        }
    }
}

fn list_lengths(invoice: &Invoice, report: &mut JsonReport) {
    let payment = &invoice.payment;
    let lists = [
        ("/third_parties", invoice.third_parties.len(), 100),
        ("/delivery_notes", invoice.delivery_notes.len(), 1000),
        ("/advance_payments", invoice.advance_payments.len(), 31),
        ("/advance_invoices", invoice.advance_invoices.len(), 100),
        ("/payment/accounts", payment.accounts.len(), 20),
        ("/payment/adjustments", payment.adjustments.len(), 100),
        ("/payment/partial_payments", payment.partial_payments.len(), 100),
    ];
    for (path, length, limit) in lists.into_iter().filter(|(_, length, limit)| length > limit) {
        report.field_error(
            "json-value",
            path,
            format_args!("has {length} entries; the limit for FA(3) is {limit}"),
        );
    }
}

/// A mistyped number fits the form as well as the right one, and would tie the invoice to nothing.
fn ksef_numbers(invoice: &Invoice, report: &mut JsonReport) {
    let corrected = invoice.corrects.iter().enumerate().map(|(i, each)| ("corrects", i, &each.network_id));
    let advances = invoice
        .advance_invoices
        .iter()
        .enumerate()
        .map(|(i, each)| ("advance_invoices", i, &each.network_id));
    for (list, index, number) in corrected.chain(advances) {
        if number.as_ref().is_some_and(|number| ksef_number::is_mistyped(&number.0.to_ascii_uppercase())) {
            let path = format!("/{list}/{index}/network_id");
            report.doubt(Doubt::KsefNumberChecksum, &path, ksef_number::MISTYPED);
        }
    }
}

fn rates(invoice: &Invoice, sums: &Sums<'_>, report: &mut JsonReport) {
    let prefix = buyer_prefix(invoice);
    let is_abroad = invoice.buyer.address.as_ref().is_some_and(|address| address.country.0 != "PL");
    for (at, vat) in &sums.stated_rates {
        if Band::of(*vat, invoice).is_none() {
            let fault = format_args!(
                "is {}, but Poland's rates are 23, 8, 5 and 0 (and 22, 7, 4 and 3); \
                 another country's rate goes with the `vat_category` one_stop_shop",
                vat.percent
            );
            report.field_error("pl-vat-rate", &format!("{at}/vat_rate"), fault);
        }
    }
    // A correction must be able to undo a rate that never fitted its buyer.
    if invoice.kind().is_correction() {
        return;
    }
    for (vat, _) in sums.after.order.iter() {
        match vat.category {
            VatCategory::IntraEuSupply | VatCategory::EuServices if matches!(prefix, None | Some("PL")) => {
                let fault =
                    format_args!("must be a VAT id from another EU country, for lines in {}", vat.category);
                report.field_error("pl-vat-rate", "/buyer/tax_id", fault);
            }
            VatCategory::DomesticReverseCharge if invoice.buyer.tax_id.is_none() => {
                report.missing("/buyer/tax_id", "a reverse charge needs a buyer who is a taxpayer");
            }
            VatCategory::ReverseCharge if invoice.buyer.tax_id.is_none() => {
                report.missing(
                    "/buyer/tax_id",
                    "a reverse charge needs a buyer who is a taxpayer; see also out_of_scope",
                );
            }
            _ => {}
        }
    }
    let is_bare_zero = |line: &Line| {
        line.vat_category.is_none()
            && matches!(line.vat_rate, Some(VatRate::Percent(rate)) if rate.0.is_zero())
    };
    if let Some(index) = invoice.lines.iter().position(is_bare_zero).filter(|_| is_abroad) {
        let message = "a rate of 0 with no `vat_category` is Poland's domestic 0%; for a buyer abroad, \
            say intra_eu_supply, export, reverse_charge, out_of_scope or zero";
        report.warning("pl-zero-rate", &format!("/lines/{index}/vat_rate"), message);
    }
}

fn grounds(invoice: &Invoice, sums: &Sums<'_>, report: &mut JsonReport) {
    if Band::Exempt.is_used(invoice, sums) && invoice.vat_exemption.is_none() {
        report
            .missing("/vat_exemption", "exempt lines need the provision that exempts them, as its `reason`");
    }
    match (Band::Margin.is_used(invoice, sums), invoice.margin_scheme) {
        (true, None) => report.missing("/margin_scheme", "say which scheme the margin lines are sold under"),
        (false, Some(_)) if sums.rates().next().is_some() => {
            report.conflict("/margin_scheme", "needs a line whose `vat_category` is margin");
        }
        _ => {}
    }
}

fn currency(invoice: &Invoice, sums: &Sums<'_>, report: &mut JsonReport) {
    let currency = invoice.currency();
    let has_polish_vat = sums.rates().any(|vat| vat.category == VatCategory::Standard);
    match invoice.exchange_rate {
        Some(rate) if currency == "PLN" && rate.0 != Decimal::ONE => {
            report.conflict("/exchange_rate", "belongs only on an invoice in a currency other than PLN");
        }
        // A cancellation takes back the VAT in PLN as it was filed.
        None if !matches!(currency, "PLN" | "") && has_polish_vat && !invoice.correction.cancel => {
            report.missing(
                "/exchange_rate",
                &format!("Polish VAT is also shown in PLN, so give the PLN for 1 {currency}"),
            );
        }
        _ => {}
    }
}

fn total_in_pln(invoice: &Invoice, sums: &Sums<'_>) -> Option<Decimal> {
    if invoice.currency() == "PLN" { Some(sums.invoiced.total().gross()) } else { sums.converted_total }
}

/// VAT Act, art. 106e(1)(18a).
fn split_payment(invoice: &Invoice, sums: &Sums<'_>, report: &mut JsonReport) {
    let is_listed = invoice.lines.iter().any(|line| line.poland.annex_15);
    let is_large =
        total_in_pln(invoice, sums).is_some_and(|total| total > Decimal::from(SPLIT_PAYMENT_ABOVE));
    if is_listed && is_large && buyer_prefix(invoice) == Some("PL") && !invoice.poland.split_payment {
        let message = "an invoice above 15,000 PLN with an annex 15 item must be marked for split payment; \
            set `poland.split_payment`";
        report.doubt(Doubt::SplitPayment, "/poland/split_payment", message);
    }
}

/// VAT Act, art. 106e(5)(3).
fn simplified(invoice: &Invoice, sums: &Sums<'_>, report: &mut JsonReport) {
    let is_too_large = match invoice.currency() {
        "EUR" => sums.invoiced.total().gross() > Decimal::ONE_HUNDRED,
        _ => total_in_pln(invoice, sums).is_some_and(|total| total > Decimal::from(450)),
    };
    if is_too_large {
        report.field_error(
            "pl-simplified",
            "/type",
            "is simplified, which is only for totals up to 450 PLN or 100 EUR",
        );
    }
    if invoice.buyer.tax_id.is_none() {
        report.missing("/buyer/tax_id", "a simplified invoice names its buyer by this alone");
    }
}
