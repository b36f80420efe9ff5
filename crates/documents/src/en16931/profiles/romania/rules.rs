//! CIUS-RO. Its rules are published for UBL; those on a business term hold for CII too.

use kwit_core::TaxId;
use rust_decimal::Decimal;

use super::SPECIFICATION_ID;
use crate::{
    en16931::{
        Syntax,
        checksums::is_cui,
        invoice::{Invoice, is_charge},
        rules::{Checks, is_among},
        terms::*,
        tree::{Node, Path},
    },
    structure::is_digits,
    xml,
};

const COUNTIES: &str = "AB AG AR B BC BH BN BR BT BV BZ CJ CL CS CT CV DB DJ GJ GL GR HD HR IF IL IS MH MM MS NT \
    OT PH SB SJ SM SV TL TM TR VL VN VS";
const SECTORS: &str = "SECTOR1 SECTOR2 SECTOR3 SECTOR4 SECTOR5 SECTOR6";

/// The most characters of each part of an address.
const ADDRESS_PARTS: [(Term, usize); 5] =
    [(POST_CODE, 20), (CITY, 50), (STREET, 150), (STREET_2, 100), (STREET_3, 100)];

/// What follows `BR-RO-` in the rules on one address: street, city, sector and county, and then the
/// lengths of its parts.
type AddressRules = ([&'static str; 4], [&'static str; 5]);

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    header(invoice, checks);
    payment_due(invoice, checks);
    cuis(invoice, checks);
    let delivery = invoice.root.get(DELIVERY).and_then(|it| it.get(DELIVERY_ADDRESS));
    let addresses = [
        (
            invoice.seller.get(ADDRESS),
            (["081", "091", "100", "110"], ["L0201", "L0501", "L151", "L1002", "L1003"]),
        ),
        (
            invoice.buyer.get(ADDRESS),
            (["082", "092", "101", "111"], ["L0202", "L0502", "L152", "L1007", "L1008"]),
        ),
        (
            invoice.representative.get(ADDRESS),
            (["140", "150", "160", "170"], ["L0203", "L0503", "L153", "L1012", "L1013"]),
        ),
        (delivery, (["180", "201", "202", "212"], ["L0204", "L0504", "L154", "L1014", "L1015"])),
    ];
    for (address, rules) in addresses {
        address.inspect(|address| check_address(*address, rules, checks));
    }
    delivery.inspect(|address| checks.filled("BR-RO-211", *address, SUBDIVISION));
    lengths(invoice, checks);
    if invoice.root.is_ubl() {
        invoice.elements().for_each(|node| check_ubl(node, checks));
    }
}

fn header(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let Invoice { root, settlement, seller, buyer, representative, .. } = *invoice;
    if let Some(id) = root.get(SPECIFICATION) {
        checks.expect(id.raw() == SPECIFICATION_ID, "BR-RO-001", id, SPECIFICATION_ID);
    }
    if let Some(number) = root.get(NUMBER) {
        checks.expect(
            number.raw().contains(|c: char| c.is_ascii_digit()),
            "BR-RO-010",
            number,
            "a number with a digit in it",
        );
    }
    root.get(TYPE_CODE).inspect(|&kind| match root.syntax() {
        Syntax::UblInvoice => checks.one_of("BR-RO-020_1", kind, "380 384 389 751"),
        Syntax::UblCreditNote => checks.one_of("BR-RO-020_2", kind, "381"),
        _ => checks.one_of("BR-RO-020", kind, "380 381 384 389 751"),
    });
    let holds = settlement.text(CURRENCY) == "RON" || settlement.text(VAT_CURRENCY) == "RON";
    let currency = settlement.get(CURRENCY).unwrap_or(settlement);
    checks.expect(holds, "BR-RO-030", currency, "RON, or else RON as the VAT accounting currency (BT-6)");
    checks.at_most("BR-RO-A020", &root.all(NOTE), 20, "a note");

    // The official test does not look at the lines of a credit note.
    let is_taxable = if root.syntax() == Syntax::UblCreditNote {
        invoice.has_taxable_adjustment()
    } else {
        invoice.is_taxable()
    };
    if let Some((seller_node, buyer_node)) = seller.0.zip(buyer.0).filter(|_| is_taxable) {
        let holds = !seller.text(TAX_ID).is_empty() || representative.get(TAX_ID).is_some();
        checks.expect(
            holds,
            "BR-RO-065",
            seller_node,
            "a tax id of the seller (BT-31, BT-32) or their representative (BT-63)",
        );
        let holds = !buyer.text(TAX_ID).is_empty() || buyer.get(LEGAL_ID).is_some();
        checks.expect(holds, "BR-RO-120", buyer_node, "the buyer's legal id (BT-47) or VAT id (BT-48)");
    }
}

/// CEN has since dropped this rule, but the edition that ANAF runs has it.
fn payment_due(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let Invoice { root, settlement, .. } = *invoice;
    let is_credit = root.syntax() == Syntax::UblCreditNote || root.text(TYPE_CODE) == "381";
    let due = settlement.get(TOTALS).and_then(|totals| totals.get(DUE));
    if let Some(due) = due.filter(|due| !is_credit && due.number(".") > Some(Decimal::ZERO))
        && !(settlement.has(DUE_DATE) || settlement.has(PAYMENT_TERMS))
    {
        let message =
            "found an amount due, but not when; expected a due date (BT-9) or payment terms (BT-20)";
        checks.fail("BR-CO-25", due, message);
    }
}

/// ANAF looks each Romanian party up by its CUI, which no published rule checks. These are warnings,
/// since ANAF's own examples have numbers that it would reject.
fn cuis(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    for (party, is_buyer) in [(invoice.seller, false), (invoice.buyer, true)] {
        let Some(node) = party.0 else { continue };
        let is_at_home = party.country() == "RO";
        let mut numbers = Vec::new();
        for id in party.tax_ids().take(2).chain(party.get(LEGAL_ID)) {
            let plain = TaxId::new(id.value());
            let number = plain.as_str().strip_prefix("RO").or(is_at_home.then_some(plain.as_str()));
            // A person's number has 13 digits, and stands in for the CUI.
            let number = number.filter(|it| is_digits(it, 2..=13)).map(str::to_owned);
            if let Some(number) = number.filter(|it| !numbers.contains(it)) {
                let expected = "a CUI with a right check digit, or ANAF will reject the invoice";
                checks.advise(number.len() == 13 || is_cui(&number), "ro-cui-check-digit", id, expected);
                numbers.push(number);
            }
        }
        let expected = if is_buyer {
            "the buyer's CUI or personal number: ANAF needs it, and a trade register number will not do"
        } else {
            "the seller's CUI: ANAF needs it, and a trade register number will not do"
        };
        let holds = !is_at_home || !numbers.is_empty();
        checks.advise(holds, "ro-cui-missing", party.get(LEGAL_ID).unwrap_or(node), expected);
    }
}

fn check_address(
    address: Node<'_>,
    ([street, city, sector, county], lengths): AddressRules,
    checks: &mut Checks<'_>,
) {
    checks.filled(format_args!("BR-RO-{street}"), address, STREET);
    checks.filled(format_args!("BR-RO-{city}"), address, CITY);
    for (rule, (part, most)) in lengths.into_iter().zip(ADDRESS_PARTS) {
        longest(rule, address, part, most, checks);
    }
    if address.text(COUNTRY) == "RO" {
        let code = address.text(SUBDIVISION).strip_prefix("RO-");
        let (holds, node) = (code.is_some_and(|code| is_among(code, COUNTIES)), address.get(SUBDIVISION));
        checks.expect(
            holds,
            format_args!("BR-RO-{county}"),
            node.unwrap_or(address),
            "a county code such as RO-CJ, or RO-B for Bucharest",
        );
        if code == Some("B") {
            checks.one_of(format_args!("BR-RO-{sector}"), address.get(CITY).unwrap_or(address), SECTORS);
        }
    }
}

fn longest(rule: &str, node: Node<'_>, path: impl Path, most: usize, checks: &mut Checks<'_>) {
    for text in node.all_where(path, |text| text.raw().len() > most) {
        let length = xml::collapse(text.raw()).chars().count();
        let expected = format_args!("at most {most} characters, not {length}");
        checks.expect(length <= most, format_args!("BR-RO-{rule}"), text, expected);
    }
}

fn lengths(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let Invoice { root, agreement, settlement, seller, buyer, representative, .. } = *invoice;
    let mut limit = |nodes: &[Node<'_>], limits: &[(&str, Term, usize)]| {
        for (node, &(rule, term, most)) in
            nodes.iter().flat_map(|node| limits.iter().map(move |limit| (node, limit)))
        {
            longest(rule, *node, term, most, checks);
        }
    };
    limit(&[root], &[("L155", NUMBER, 200)]);
    limit(&[agreement], &[("L0302", CONTRACT, 200), ("L0303", ORDER, 200)]);
    limit(&[settlement], &[("L301", PAYMENT_TERMS, 300)]);
    limit(seller.0.as_slice(), &[("L201", LEGAL_NAME, 200), ("L202", TRADING_NAME, 200)]);
    limit(buyer.0.as_slice(), &[("L203", LEGAL_NAME, 200), ("L204", TRADING_NAME, 200)]);
    limit(&settlement.all(PAYEE), &[("L205", NAME, 200)]);
    limit(representative.0.as_slice(), &[("L206", NAME, 200)]);
    limit(
        seller.get(CONTACT).as_slice(),
        &[("L1004", CONTACT_NAME, 100), ("L1005", PHONE, 100), ("L1006", EMAIL, 100)],
    );
    limit(
        buyer.get(CONTACT).as_slice(),
        &[("L1009", CONTACT_NAME, 100), ("L1010", PHONE, 100), ("L1011", EMAIL, 100)],
    );
    limit(&settlement.all(PRECEDING), &[("L156", REFERENCE, 200)]);
    limit(
        &agreement.all(SUPPORTING),
        &[("L0308", REFERENCE, 200), ("L1020", REFERENCE_TITLE, 100), ("L210", LINK, 200)],
    );
    limit(
        &invoice.lines,
        &[("L1024", ITEM_NAME, 100), ("L212", ITEM_DESCRIPTION, 200), ("L303", LINE_NOTE, 300)],
    );
    for line in &invoice.lines {
        limit(&line.all(PROPERTY), &[("L0505", PROPERTY_NAME, 50), ("L1025", PROPERTY_VALUE, 100)]);
    }
    for adjustment in invoice.line_adjustments() {
        limit(
            &[adjustment],
            &[(if is_charge(adjustment) == Some(true) { "L1023" } else { "L1022" }, REASON, 100)],
        );
    }
}

fn check_ubl(node: Node<'_>, checks: &mut Checks<'_>) {
    let dates = [
        ("IssueDate", "DT001"),
        ("TaxPointDate", "DT002"),
        ("DueDate", "DT003"),
        ("PaymentDueDate", "DT003_CN"),
        ("ActualDeliveryDate", "DT004"),
        ("StartDate", "DT005"),
        ("EndDate", "DT006"),
    ];
    if let Some((_, rule)) = dates.iter().find(|(name, _)| *name == node.name()) {
        checks.expect(
            node.raw().len() == 10,
            format_args!("BR-RO-{rule}"),
            node,
            "a date written YYYY-MM-DD, with no zone",
        );
    }
    let (rule, path, most) = match (node.parent().name(), node.name()) {
        (_, "Note") => ("L302", ".", 300),
        (_, "SalesOrderID") => ("L0304", ".", 200),
        (_, "ReceiptDocumentReference") => ("L0305", "ID", 200),
        (_, "DespatchDocumentReference") => ("L0306", "ID", 200),
        (_, "OriginatorDocumentReference") => ("L0307", "ID", 200),
        ("Invoice" | "CreditNote", "AccountingCost") => ("L1001", ".", 100),
        ("InvoiceLine" | "CreditNoteLine", "AccountingCost") => ("L1021", ".", 100),
        (_, "AccountingSupplierParty") => ("L1000", "Party/PartyLegalEntity/CompanyLegalForm", 1000),
        (_, "DeliveryParty") => ("L207", "PartyName/Name", 200),
        (_, "PayeeFinancialAccount") => ("L208", "Name", 200),
        (_, "CardAccount") => ("L209", "HolderName", 200),
        (_, "PaymentMeansCode") => ("L1016", "@name", 100),
        (_, "PaymentID") => ("L140", ".", 140),
        (_, "EmbeddedDocumentBinaryObject") => ("L211", "@filename", 200),
        _ => return,
    };
    longest(rule, node, path, most, checks);
}
