//! The core rules that are bound to UBL: what may not repeat, and where each code list applies.

use super::{Checks, codes::*};
use crate::{
    en16931::{
        invoice::{Invoice, is_charge, is_vat_id},
        terms::*,
        tree::Node,
    },
    report::Shown,
};

/// What occurs at most once, below which element, by its number among the UBL-SR rules.
fn singles(element: &str) -> &'static [(u8, &'static str)] {
    match element {
        "Invoice" | "CreditNote" => &[
            (1, "ContractDocumentReference/ID"),
            (2, "ReceiptDocumentReference/ID"),
            (3, "DespatchDocumentReference/ID"),
            (5, "PaymentTerms/Note"),
            (8, "InvoicePeriod"),
            (24, "Delivery"),
            (39, "ProjectReference/ID"),
            (45, "PaymentMeans/PaymentDueDate"),
            (46, "PaymentMeans/PaymentMeansCode/@name"),
            (49, "InvoicePeriod/DescriptionCode"),
            (54, "PaymentMeans/CardAccount"),
            (55, "PaymentMeans/PaymentMandate"),
            (56, "OriginatorDocumentReference/ID"),
        ],
        "AccountingSupplierParty" => &[
            (9, "Party/PartyLegalEntity/RegistrationName"),
            (10, "Party/PartyName/Name"),
            (11, "Party/PartyLegalEntity/CompanyID"),
            (14, "Party/PartyLegalEntity/CompanyLegalForm"),
        ],
        "AccountingCustomerParty" => &[
            (15, "Party/PartyLegalEntity/RegistrationName"),
            (16, "Party/PartyIdentification/ID"),
            (17, "Party/PartyLegalEntity/CompanyID"),
            (40, "Party/PartyName/Name"),
        ],
        "InvoiceLine" | "CreditNoteLine" => &[
            (34, "Note"),
            (35, "OrderLineReference/LineID"),
            (36, "InvoicePeriod"),
            (37, "Price/AllowanceCharge/Amount"),
            (48, "Item/ClassifiedTaxCategory"),
            (50, "Item/Description"),
            (52, "DocumentReference"),
        ],
        "PayeeParty" => &[(19, "PartyName/Name"), (21, "PartyLegalEntity/CompanyID")],
        "TaxRepresentativeParty" => &[(22, "PartyName/Name"), (23, "PartyTaxScheme/CompanyID")],
        "PostalAddress" | "Address" => &[(51, "AddressLine")],
        "AdditionalDocumentReference" => &[(33, "DocumentDescription")],
        "BillingReference" => &[(6, "InvoiceDocumentReference")],
        "Delivery" => &[(25, "DeliveryParty/PartyName/Name")],
        "PaymentMeans" => &[(26, "PaymentID"), (27, "PaymentMeansCode")],
        "TaxSubtotal" => &[(32, "TaxCategory/TaxExemptionReason")],
        _ => &[],
    }
}

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    for node in invoice.elements() {
        for &(number, path) in singles(node.name()) {
            checks.single(format_args!("UBL-SR-{number:02}"), node, path);
        }
        check_element(node, checks);
        check_codes(node, checks);
    }
    let root = invoice.root;
    if root.has("InvoicePeriod/DescriptionCode") {
        checks.absent("BR-CO-03", root, "TaxPointDate", "its code (BT-8) is given");
    }
    checks.all_equal("UBL-SR-44", &root.all("PaymentMeans/PaymentID"));
    checks.all_equal("UBL-SR-47", &root.all("PaymentMeans/PaymentMeansCode"));
    let objects = root.all_where(SUPPORTING, |it| it.text(REFERENCE_TYPE) == "130");
    checks.at_most("UBL-SR-04", &objects, 1, "an invoiced object (BT-18)");
    for object in objects {
        checks.absent("UBL-CR-666", object, "Attachment", "type 130 only identifies an object");
        checks.absent("UBL-CR-673", object, REFERENCE_TITLE, "type 130 only identifies an object");
    }
    parties(invoice, checks);
}

fn parties(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let root = invoice.root;
    if let Some(seller) = invoice.seller.0 {
        checks.at_most("UBL-SR-42", &seller.all("PartyTaxScheme"), 2, "`PartyTaxScheme`");
    }
    for (rule, party, vat) in [
        ("UBL-SR-12", invoice.seller, true),
        ("UBL-SR-13", invoice.seller, false),
        ("UBL-SR-18", invoice.buyer, true),
    ] {
        let ids: Vec<_> = party.tax_ids().filter(|id| is_vat_id(*id) == vat).collect();
        checks.at_most(rule, &ids, 1, if vat { "a VAT id" } else { "another tax id" });
    }
    let is_sepa = |id: Node<'_>| id.text(SCHEME).eq_ignore_ascii_case("SEPA");
    let parties = [invoice.seller.0, invoice.buyer.0, root.get(PAYEE)].into_iter().flatten();
    let creditors: Vec<_> = parties.flat_map(|party| party.all_where(PARTY_ID, is_sepa)).collect();
    checks.at_most("UBL-SR-29", &creditors, 1, "a SEPA creditor id (BT-90)");
    if let Some(payee) = root.get(PAYEE) {
        checks.at_most("UBL-SR-20", &payee.all_where(PARTY_ID, |id| !is_sepa(id)), 1, "an identifier");
        if let Some((name, sellers)) = payee.get(NAME).zip(invoice.seller.get(LEGAL_NAME)) {
            checks.expect(
                name.raw() != sellers.raw(),
                "UBL-SR-19",
                name,
                "a payee who is not the seller, or else no payee",
            );
        }
    }
}

fn check_element(node: Node<'_>, checks: &mut Checks<'_>) {
    match node.name() {
        "AdditionalDocumentReference" => {
            let kind = node.get(REFERENCE_TYPE);
            let holds = match kind.map(Node::raw) {
                Some(kind) => kind == "130" || (kind == "50" && node.parent().name() == "CreditNote"),
                None => !node.has("ID/@schemeID") || checks.edition.supporting_document_may_have_scheme,
            };
            let expected = "type 130 (or 50 in a credit note), or else neither a type nor a scheme";
            checks.expect(holds, "UBL-SR-43", kind.unwrap_or(node), expected);
        }
        "AllowanceCharge" => {
            checks.single(
                if is_charge(node) == Some(true) { "UBL-SR-31" } else { "UBL-SR-30" },
                node,
                REASON,
            );
        }
        "BillingReference" => drop(checks.present("UBL-SR-07", node, "InvoiceDocumentReference/ID")),
        "EmbeddedDocumentBinaryObject" => drop(checks.present("UBL-DT-07", node, "@filename")),
        "PartyTaxScheme" => {
            checks.present("UBL-SR-53", node, "CompanyID");
            checks.present("UBL-SR-53", node, TAX_SCHEME);
        }
        name if name.ends_with("Amount") => {
            // Prices and their discounts may have any number of decimals.
            if !name.ends_with("PriceAmount") && !node.is_within("Price") {
                checks.two_decimals("UBL-DT-01", Some(node));
            }
            checks.code("BR-CL-03", node.get(CURRENCY_ID), &CURRENCIES);
        }
        _ => {}
    }
}

fn check_codes(node: Node<'_>, checks: &mut Checks<'_>) {
    let (parent, own) = (node.parent(), Some(node));
    match (parent.name(), node.name()) {
        (_, "InvoiceTypeCode") => checks.code("BR-CL-01", own, &INVOICE_TYPES),
        (_, "CreditNoteTypeCode") => checks.code("BR-CL-01", own, &CREDIT_NOTE_TYPES),
        (_, "DocumentCurrencyCode") => checks.code("BR-CL-04", own, &CURRENCIES),
        (_, "TaxCurrencyCode") => checks.code("BR-CL-05", own, &CURRENCIES),
        ("InvoicePeriod", "DescriptionCode") => checks.one_of("BR-CL-06", node, "3 35 432"),
        (_, "AdditionalDocumentReference" | "DocumentReference") if node.text(REFERENCE_TYPE) == "130" => {
            checks.code("BR-CL-07", node.get("ID/@schemeID"), &OBJECT_SCHEMES);
        }
        ("Invoice" | "CreditNote", "Note") => {
            if let [_, subject, _] = node.raw().splitn(3, '#').collect::<Vec<_>>()[..] {
                let holds =
                    subject.chars().count() != 3 || subject.contains(' ') || NOTE_SUBJECTS.has(subject);
                if !holds {
                    let found = format_args!("found `#{}#` in a note", Shown(subject));
                    let expected = format_args!("between the first two `#` {NOTE_SUBJECTS}");
                    checks.fail("BR-CL-08", node, format_args!("{found}; expected {expected}"));
                }
            }
        }
        ("PartyIdentification", "ID") => {
            let is_creditor = || node.is_within("AccountingSupplierParty") || node.is_within("PayeeParty");
            checks.code(
                "BR-CL-10",
                node.get(SCHEME).filter(|it| it.value() != "SEPA" || !is_creditor()),
                &ID_SCHEMES,
            );
        }
        ("PartyLegalEntity", "CompanyID") => checks.code("BR-CL-11", node.get(SCHEME), &ID_SCHEMES),
        (_, "ItemClassificationCode") => checks.code("BR-CL-13", node.get(LIST), &ITEM_SCHEMES),
        ("Country", "IdentificationCode") => checks.code("BR-CL-14", own, &COUNTRIES),
        ("OriginCountry", "IdentificationCode") => checks.code("BR-CL-15", own, &COUNTRIES),
        ("PaymentMeans", "PaymentMeansCode") => checks.code("BR-CL-16", own, &PAYMENT_MEANS),
        ("TaxCategory", "ID") => checks.one_of("BR-CL-17", node, VAT_CATEGORIES),
        ("ClassifiedTaxCategory", "ID") => checks.one_of("BR-CL-18", node, VAT_CATEGORIES),
        (_, "AllowanceCharge") => check_reason(node, checks),
        ("StandardItemIdentification", "ID") => checks.code("BR-CL-21", node.get(SCHEME), &ID_SCHEMES),
        (_, "TaxExemptionReasonCode") => check_exemption(node, checks),
        (_, "InvoicedQuantity" | "CreditedQuantity" | "BaseQuantity") => {
            checks.code("BR-CL-23", node.get(UNIT), &UNITS)
        }
        (_, "EmbeddedDocumentBinaryObject") => check_media_type(node, checks),
        (_, "EndpointID") => checks.code("BR-CL-25", node.get(SCHEME), &ADDRESS_SCHEMES),
        ("DeliveryLocation", "ID") => checks.code("BR-CL-26", node.get(SCHEME), &ID_SCHEMES),
        _ => {}
    }
}
