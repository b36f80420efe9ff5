//! How a JSON invoice is written as an XRechnung.

use crate::{
    en16931::{
        profiles::peppol,
        write::{
            BusinessProcess, DiscountOffer, Endpoint, SKONTO, TradeParty, Words, Writer, WritingChoices,
        },
    },
    model::JsonReport,
};

pub(super) const CHOICES: WritingChoices = WritingChoices {
    specification_id: super::SPECIFICATION_ID,
    business_process: BusinessProcess::Fixed(peppol::BILLING_PROCESS),
    // XRechnung has no code for an advance invoice.
    advance_type_code: "380",
    vat_currency: Some("EUR"),
    requires_converted_vat: false,
    words: Words {
        seller: "Verkäufer",
        buyer: "Käufer",
        tax_id_label: "Steuerkennung:",
        legal_id_label: "Registernummer:",
        advance_payment: "Anzahlung",
        price_adjustment: "Preisanpassung",
    },
    default_endpoint: Endpoint::email_of,
    requires_payment_means: true,
    // With the code for a card, XRechnung wants the card's number, which the JSON does not have. So the
    // code for an online payment service is written.
    card_payment_code: "68",
    discount_in_terms: Some(skonto_entry),
    missing_endpoint_advice: Some("give it or `email`"),
    check_party: check_seller_contact,
    check_invoice: check_buyer_reference,
    ..WritingChoices::PLAIN
};

/// A cash discount in the form that German software reads, such as `#SKONTO#TAGE=10#PROZENT=2.00#`.
pub(in crate::en16931::profiles) fn skonto_entry(offer: &DiscountOffer<'_>) -> String {
    let DiscountOffer { days, percent, base, .. } = *offer;
    let base = base.map(|base| format!("BASISBETRAG={base:.2}#")).unwrap_or_default();
    format!("{SKONTO}TAGE={days}#PROZENT={percent:.2}#{base}")
}

fn check_seller_contact(party: &TradeParty<'_>, report: &mut JsonReport) {
    for (field, _) in party.contact().iter().filter(|(_, value)| party.is_seller() && value.is_none()) {
        report
            .missing(&party.path(field), "XRechnung needs the seller's `contact_name`, `phone` and `email`");
    }
}

fn check_buyer_reference(writer: &Writer<'_>, report: &mut JsonReport) {
    if writer.invoice.buyer_reference.is_none() {
        report.missing("/buyer_reference", "XRechnung needs it; for a public body it is the Leitweg-ID");
    }
}
