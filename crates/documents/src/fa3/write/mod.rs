//! Writes FA(3) from a JSON invoice.
//!
//! Lengths, patterns and code lists are described once, in the checks that every XML invoice gets.
//! What is written here goes through those, and their findings are traced back to the JSON.

mod annotations;
mod earlier;
mod lines;
mod notes;
mod parties;
mod payment;
mod rates;
mod rules;

use jiff::Timestamp;
use kwit_core::Doubt;

pub(super) use self::parties::ROLES;
use super::{CHANNEL, NAMESPACE, limits::MAX_BYTES};
use crate::{
    Document,
    model::{Invoice, InvoiceType, JsonReport, Originals, Sums, Xml},
};

/// The document is fit to send only if `report` holds no error afterwards.
pub(crate) fn document(
    invoice: &Invoice,
    sums: &Sums<'_>,
    originals: &Originals,
    now: Timestamp,
    report: &mut JsonReport,
) -> Option<Document> {
    rules::check(invoice, sums, report);
    let written = Xml::document(&format!(r#"Faktura xmlns="{NAMESPACE}""#), MAX_BYTES, |xml| {
        header(xml, now);
        parties::write(xml, invoice, sums);
        xml.group("Fa", |xml| body(xml, invoice, sums, originals));
        notes::footer(xml, invoice);
    });
    let document = written.checked(CHANNEL, now, report);
    // FA(3) does not show when its advances were invoiced, which dates the sale too.
    if let Some(day) = originals.advances.iter().filter_map(|advance| advance.issue_date).min()
        && sums.rates().all(|vat| crate::rates::expired("PL", vat.percent, day).is_none())
    {
        report.drop_doubt(Doubt::VatRateExpired);
    }
    document
}

fn header(xml: &mut Xml, now: Timestamp) {
    xml.group("Naglowek", |xml| {
        xml.markup(r#"<KodFormularza kodSystemowy="FA (3)" wersjaSchemy="1-0E">FA</KodFormularza>"#);
        xml.fixed("WariantFormularza", "3");
        xml.markup(format_args!("<DataWytworzeniaFa>{now:.0}</DataWytworzeniaFa>"));
        xml.fixed("SystemInfo", "Kwit");
    });
}

fn body(xml: &mut Xml, invoice: &Invoice, sums: &Sums<'_>, originals: &Originals) {
    let kind = invoice.kind();
    xml.copy("KodWaluty", "currency", invoice.currency.as_ref());
    xml.copy("P_1", "issue_date", Some(invoice.issue_date));
    xml.copy("P_1M", "poland/issue_place", invoice.poland.issue_place.as_ref());
    xml.copy("P_2", "number", Some(&invoice.number));
    for (index, number) in invoice.delivery_notes.iter().enumerate() {
        xml.copy("WZ", &format!("delivery_notes/{index}"), Some(number));
    }
    supply_date(xml, invoice);
    rates::summary(xml, invoice, sums);
    xml.amount("P_15", sums.total);
    xml.number("KursWalutyZ", rates::exchange_rate(invoice, &sums.after).filter(|_| kind.is_advance()));
    annotations::write(xml, invoice, sums);
    let word = match kind {
        InvoiceType::Invoice => "VAT",
        InvoiceType::Simplified => "UPR",
        InvoiceType::Advance => "ZAL",
        InvoiceType::Settlement => "ROZ",
        InvoiceType::Correction => "KOR",
        InvoiceType::AdvanceCorrection => "KOR_ZAL",
        InvoiceType::SettlementCorrection => "KOR_ROZ",
    };
    xml.fixed("RodzajFaktury", word);
    if kind.is_correction() {
        earlier::correction(xml, invoice, sums, originals);
    }
    earlier::advance_payments(xml, invoice);
    xml.mark("FP", invoice.poland.for_receipt);
    xml.mark("TP", invoice.poland.related_parties);
    notes::descriptions(xml, invoice, sums);
    earlier::advance_invoices(xml, originals);
    if !kind.is_advance() {
        lines::supplied(xml, invoice, sums);
    }
    payment::write(xml, &invoice.payment, sums);
    notes::terms(xml, invoice);
    if kind.is_advance() {
        lines::ordered(xml, invoice, sums);
    }
}

/// On an advance invoice, the day of payment stands where others have the day of supply.
fn supply_date(xml: &mut Xml, invoice: &Invoice) {
    if let [payment] = invoice.advance_payments.as_slice() {
        xml.copy("P_6", "advance_payments/0/date", Some(payment.date));
    } else if let Some(period) = &invoice.period {
        xml.group_at("OkresFa", "/period", |xml| {
            xml.copy("P_6_Od", "start", Some(period.start));
            xml.copy("P_6_Do", "end", Some(period.end));
        });
    } else {
        xml.copy("P_6", "delivery_date", invoice.delivery_date);
    }
}
