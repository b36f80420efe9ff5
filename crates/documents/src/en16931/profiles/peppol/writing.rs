//! How a JSON invoice is written for Peppol.

use crate::{
    en16931::{
        profiles::germany,
        write::{BusinessProcess, DiscountOffer, Writer, WritingChoices},
    },
    model::JsonReport,
};

pub(super) const CHOICES: WritingChoices = WritingChoices {
    specification_id: super::BILLING_ID,
    business_process: BusinessProcess::Fixed(super::BILLING_PROCESS),
    // Peppol takes one note only.
    joins_notes: true,
    discount_in_terms: Some(discount_for_buyer),
    // There is no default for the electronic address, since it decides who gets the invoice.
    missing_endpoint_advice: Some("give the Peppol address, such as 0088:5790000435968"),
    check_invoice: check_buyer_reference,
    ..WritingChoices::PLAIN
};

/// A German buyer's software reads `#SKONTO#` entries. Any other buyer gets a sentence in English.
fn discount_for_buyer(offer: &DiscountOffer<'_>) -> String {
    match offer.buyer_country {
        Some("DE") => germany::writing::skonto_entry(offer),
        _ => offer.in_english(),
    }
}

fn check_buyer_reference(writer: &Writer<'_>, report: &mut JsonReport) {
    if writer.invoice.buyer_reference.is_none() && writer.invoice.order.is_none() {
        report.missing("/buyer_reference", "Peppol needs it or an `order`");
    }
}
