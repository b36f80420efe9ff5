//! The rules of Peppol BIS Billing 3, and of BIS Self-Billing 3.

mod national;
pub(in crate::en16931::profiles) mod shared;

use rust_decimal::Decimal;

use super::{BILLING_ID, BILLING_PROCESS, SELF_BILLING_ID};
use crate::{
    en16931::{
        checksums,
        invoice::Invoice,
        profiles::germany,
        rules::{Checks, is_among},
        terms::*,
        tree::Node,
    },
    structure::is_digits,
};

/// What differs between billing and self-billing.
struct Specification {
    id: &'static str,
    process: &'static str,
    invoice_types: &'static str,
    credit_note_types: &'static str,
}

const BILLING: Specification = Specification {
    id: BILLING_ID,
    process: BILLING_PROCESS,
    invoice_types: "71 80 82 84 102 218 219 326 331 380 382 383 384 386 388 393 395 553 575 623 780 817 870 \
        875 876 877",
    credit_note_types: "81 83 381 396 532",
};
const SELF_BILLING: Specification = Specification {
    id: SELF_BILLING_ID,
    process: "urn:fdc:peppol.eu:2017:poacc:selfbilling:01:1.0",
    invoice_types: "389 527",
    credit_note_types: "261",
};
/// The processes that both may be part of, besides their own.
const SHARED_PROCESSES: &str = "urn:peppol:bis:billing_with_response urn:peppol:france:billing:regulated \
    urn:peppol:france:billing:non-regulated";
/// The address schemes of EN 16931 that Peppol does not deliver to.
const UNREACHABLE: &str =
    "0037 0147 0154 0158 0170 0177 0193 0194 0202 0203 0205 0212 0213 0215 0217 0219 0220 AN AQ AS AU EM";
/// The category that an exemption code goes with, from rule P0104 on.
const EXEMPTIONS: [(&str, &str); 8] =
    [("G", "G"), ("O", "O"), ("IC", "K"), ("AE", "AE"), ("D", "E"), ("F", "E"), ("I", "E"), ("J", "E")];

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let options = shared::Options {
        tolerance: Decimal::new(2, 2),
        wrong_line_net_is_error: true,
        cii_may_have_empty_elements: true,
        cii_may_lack_vat_total: false,
        cii_splits_indicator_rule: false,
        cii_checks_price_discount: false,
    };
    shared::check(invoice, options, checks);
    // Self-billing is published for UBL only, and has no national rules.
    let is_self_billing =
        invoice.root.is_ubl() && invoice.root.text(SPECIFICATION).starts_with(SELF_BILLING.id);
    header(invoice, if is_self_billing { &SELF_BILLING } else { &BILLING }, checks);
    let currency = invoice.settlement.text(CURRENCY);
    for node in invoice.elements() {
        if let Some(scheme) = node.get(SCHEME) {
            check_identifier(node, scheme, checks);
        }
        if node.is_ubl() { check_ubl(node, currency, checks) } else { check_cii(node, checks) }
    }
    germany::national_rules::check_leitweg(invoice, checks);
    if invoice.root.is_ubl() && !is_self_billing {
        national::check(invoice, checks);
    }
}

fn header(invoice: &Invoice<'_>, specification: &Specification, checks: &mut Checks<'_>) {
    let Invoice { root, agreement, .. } = *invoice;
    let is_german = invoice.seller.country() == "DE" && invoice.buyer.country() == "DE";
    let processes = format!("{} {SHARED_PROCESSES}", specification.process);
    if let Some(process) = root.get(PROCESS) {
        checks.one_of("PEPPOL-EN16931-R007", process, &processes);
    }
    if let Some(id) = root.get(SPECIFICATION) {
        let holds = id.value().starts_with(specification.id) && !id.value().contains("::");
        checks.expect(holds, "PEPPOL-EN16931-R004", id, specification.id);
    }
    if !(is_german && root.is_ubl()) {
        checks.single("PEPPOL-EN16931-R002", root, NOTE);
    }
    let holds = agreement.has(BUYER_REFERENCE) || agreement.has(ORDER);
    checks.expect(
        holds,
        "PEPPOL-EN16931-R003",
        agreement,
        "a buyer reference (BT-10) or an order reference (BT-13)",
    );
    checks.at_most(
        "PEPPOL-EN16931-R080",
        &agreement.all_where(SUPPORTING, |it| it.text(REFERENCE_TYPE) == "50"),
        1,
        "a document of type 50",
    );
    if !root.is_ubl() {
        checks.absent(
            "PEPPOL-EN16931-R002",
            root,
            "ExchangedDocument/IncludedNote/SubjectCode",
            "Peppol has no subjects",
        );
        checks.at_most(
            "PEPPOL-EN16931-R006",
            &agreement.all_where(SUPPORTING, |it| it.text(REFERENCE_TYPE) == "130"),
            1,
            "an invoiced object",
        );
    }
    for line in &invoice.lines {
        checks.single("PEPPOL-EN16931-R100", *line, LINE_OBJECT);
    }
    let Some(kind) = root.get(TYPE_CODE).filter(|_| is_among(root.text(PROCESS), &processes)) else { return };
    match kind.name() {
        "CreditNoteTypeCode" => checks.one_of("PEPPOL-EN16931-P0101", kind, specification.credit_note_types),
        "TypeCode" if is_among(kind.value(), specification.credit_note_types) => {}
        _ => checks.one_of("PEPPOL-EN16931-P0100", kind, specification.invoice_types),
    }
    let holds = is_german || !root.is_ubl() || !matches!(kind.value(), "326" | "384");
    checks.expect(
        holds,
        "PEPPOL-EN16931-P0112",
        kind,
        "another type, unless seller and buyer are both German",
    );
}

fn check_identifier(id: Node<'_>, scheme: Node<'_>, checks: &mut Checks<'_>) {
    match (id.parent().name(), id.name()) {
        (_, "EndpointID") | ("URIUniversalCommunication", _) => {
            let holds = !is_among(scheme.value(), UNREACHABLE);
            checks.expect(
                holds,
                "PEPPOL-EN16931-CL008",
                scheme,
                "a scheme that Peppol delivers to, such as 0088",
            );
        }
        ("PartyIdentification", _) | (_, "CompanyID") => {}
        _ if id.is_ubl() => return,
        _ => {}
    }
    let (text, danish) = (id.value(), id.raw().strip_prefix("DK"));
    let (number, holds, expected) = match scheme.value() {
        "0088" => (40, checksums::is_gln(text), "a GLN with a right check digit"),
        "0192" => {
            (41, checksums::is_norwegian(text), "a Norwegian organisation number with a right check digit")
        }
        "0184" => (42, is_digits(danish.unwrap_or(id.raw()), 8..=8), "a Danish CVR number of 8 digits"),
        "0208" => (43, checksums::is_belgian(text), "a Belgian enterprise number with right check digits"),
        "0007" => (49, checksums::is_swedish(text), "a Swedish organisation number with a right check digit"),
        "0151" => (50, checksums::is_australian(text), "an Australian ABN with right check digits"),
        "0096" => (52, is_digits(id.raw(), 10..=10), "a Danish P number of 10 digits"),
        "0198" => (53, danish.is_some_and(|it| is_digits(it, 8..=8)), "a Danish SE number: DK and 8 digits"),
        _ => return,
    };
    // The check digits may well be right in a number that is written in groups.
    let form = if text.contains(['.', ' ', '-']) { ", written with no dots, spaces or hyphens" } else { "" };
    checks.expect(holds, format_args!("PEPPOL-COMMON-R0{number}"), id, format_args!("{expected}{form}"));
}

fn check_ubl(node: Node<'_>, currency: &str, checks: &mut Checks<'_>) {
    match node.name() {
        "IssueDate" | "DueDate" | "TaxPointDate" | "StartDate" | "EndDate" | "ActualDeliveryDate" => {
            checks.expect(
                node.raw().len() == 10,
                "PEPPOL-EN16931-F001",
                node,
                "a date written YYYY-MM-DD, with no zone",
            );
        }
        "TaxCategory" => {
            let code = node.text(EXEMPTION_CODE).to_ascii_uppercase();
            for ((ending, category), number) in EXEMPTIONS.into_iter().zip(104..) {
                let holds = code.strip_prefix("VATEX-EU-") != Some(ending) || node.text(CATEGORY) == category;
                checks.expect(
                    holds,
                    format_args!("PEPPOL-EN16931-P0{number}"),
                    node,
                    format_args!("category {category} for {code}"),
                );
            }
        }
        // The VAT total without a breakdown is the one in the accounting currency.
        "TaxTotal" if node.has("TaxSubtotal") => check_currency(node.get("TaxAmount"), currency, checks),
        "TaxAmount" if node.parent().name() != "TaxSubtotal" => {}
        name if name.ends_with("Amount") => check_currency(Some(node), currency, checks),
        _ => {}
    }
}

fn check_currency(amount: Option<Node<'_>>, currency: &str, checks: &mut Checks<'_>) {
    if let Some(id) = amount.and_then(|amount| amount.get(CURRENCY_ID)) {
        checks.expect(id.raw() == currency, "PEPPOL-EN16931-R051", id, "the invoice's currency (BT-5)");
    }
}

fn check_cii(node: Node<'_>, checks: &mut Checks<'_>) {
    if node.name() == "DateTimeString" && node.parent().name() != "FormattedIssueDateTime" {
        let holds = node.text("@format") == "102" && node.raw().len() == 8 && node.raw().starts_with("20");
        checks.expect(holds, "PEPPOL-EN16931-F001", node, "a date written YYYYMMDD, with format=\"102\"");
    }
}
