//! References to earlier invoices and payments.

use super::{Xml, parties, rates};
use crate::model::{Effective, Invoice, InvoiceType, Originals, Sums};

pub(super) fn correction(xml: &mut Xml, invoice: &Invoice, sums: &Sums<'_>, originals: &Originals) {
    let correction = &invoice.correction;
    xml.copy("PrzyczynaKorekty", "correction/reason", correction.reason.as_ref());
    let effect = correction.effective.map(|effective| match effective {
        Effective::WithOriginal => "1",
        Effective::OnIssue => "2",
        Effective::Otherwise => "3",
    });
    xml.copy("TypKorekty", "correction/effective", effect);
    for original in &originals.corrected {
        xml.group_at("DaneFaKorygowanej", &original.at, |xml| {
            xml.copy("DataWystFaKorygowanej", "issue_date", original.issue_date);
            xml.copy("NrFaKorygowanej", "number", original.number.as_ref());
            xml.mark(if original.network_id.is_some() { "NrKSeF" } else { "NrKSeFN" }, true);
            xml.copy("NrKSeFFaKorygowanej", "network_id", original.network_id.as_ref());
        });
    }
    xml.copy("OkresFaKorygowanej", "correction/period", correction.period.as_ref());
    xml.copy("NrFaKorygowany", "correction/right_number", correction.right_number.as_ref());
    parties::former(xml, invoice);
    if let Some(before) = sums.before.as_ref().filter(|_| invoice.kind() != InvoiceType::Correction) {
        let former_total = if correction.cancel { -sums.total } else { before.invoiced.total().gross() };
        xml.amount("P_15ZK", former_total);
        xml.number("KursWalutyZK", rates::exchange_rate(invoice, before));
    }
}

/// Lists the payments when there are several. One alone is the invoice's own date and total.
pub(super) fn advance_payments(xml: &mut Xml, invoice: &Invoice) {
    // The form wants each payment's difference, which two whole states do not give.
    if invoice.advance_payments.len() > 1 && invoice.correction.before.lines.is_empty() {
        xml.each("ZaliczkaCzesciowa", "advance_payments", &invoice.advance_payments, |xml, payment| {
            xml.copy("P_6Z", "date", Some(payment.date));
            xml.amount("P_15Z", payment.amount.0);
        });
    }
}

pub(super) fn advance_invoices(xml: &mut Xml, originals: &Originals) {
    for advance in &originals.advances {
        xml.group_at("FakturaZaliczkowa", &advance.at, |xml| {
            if advance.network_id.is_some() {
                xml.copy("NrKSeFFaZaliczkowej", "network_id", advance.network_id.as_ref());
            } else {
                xml.mark("NrKSeFZN", true);
                xml.copy("NrFaZaliczkowej", "number", advance.number.as_ref());
            }
        });
    }
}
