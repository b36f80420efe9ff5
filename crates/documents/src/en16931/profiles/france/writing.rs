//! How a JSON invoice is written for the French platforms. It declares plain EN 16931.

use jiff::civil::Date;

use super::{ids, notes};
use crate::{
    en16931::write::{BusinessProcess, SellerWithoutTaxId, Words, WritingChoices},
    model::{Invoice, JsonReport},
};

pub(super) const CHOICES: WritingChoices = WritingChoices {
    business_process: BusinessProcess::FromInvoice { field: "france/billing_mode", value: billing_mode },
    vat_currency: Some("EUR"),
    national_section: Some("/france"),
    words: Words {
        seller: "Vendeur",
        buyer: "Acheteur",
        tax_id_label: "identifiant fiscal :",
        legal_id_label: "numéro d'immatriculation :",
        advance_payment: "Acompte",
        price_adjustment: "Ajustement de prix",
    },
    prescribed_notes: notes::prescribed,
    default_endpoint: ids::default_endpoint,
    place_legal_id: ids::place_legal_id,
    party_id_needs_scheme: true,
    due_date,
    // Discounts have a prescribed note of their own.
    discount_in_terms: None,
    exemption_code,
    seller_without_tax_id: SellerWithoutTaxId {
        vat_categories: &["E", "O"],
        advice: "the SIREN alone will do only if every line is exempt or out of scope",
    },
    missing_endpoint_advice: Some("give it or `email`"),
    warn_of_header_assumptions: warn_of_billing_mode,
    ..WritingChoices::PLAIN
};

fn billing_mode(invoice: &Invoice) -> &str {
    invoice.france.billing_mode.as_ref().map_or("M1", |mode| &mode.0)
}

fn warn_of_billing_mode(invoice: &Invoice, report: &mut JsonReport) {
    if invoice.france.billing_mode.is_none() {
        let message = "`france.billing_mode` is left out, so the invoice says M1, goods and services; \
            give B1 for goods or S1 for services";
        report.warning("billing-mode-assumed", "/france/billing_mode", message);
    }
}

/// A billing mode that ends in 2 says that the invoice is already paid. Such an invoice shows the day
/// of payment as its due date.
fn due_date(invoice: &Invoice) -> Option<Date> {
    let is_marked_paid = billing_mode(invoice).ends_with('2');
    invoice.payment.paid_date.filter(|_| is_marked_paid).or(invoice.payment.due_date)
}

/// France has a code for the small businesses of article 293 B of its tax code.
fn exemption_code(reason: &str) -> Option<&'static str> {
    reason.to_uppercase().replace(' ', "").contains("293B").then_some("VATEX-FR-FRANCHISE")
}
