//! The core rules on what an invoice must state: BR-01 to BR-65, and the BR-CO rules beside them.

use std::collections::HashSet;

use super::{Checks, codes::COUNTRIES};
use crate::en16931::{
    invoice::{Invoice, is_charge, is_vat, is_vat_id},
    terms::*,
    tree::Node,
};

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let Invoice { root, agreement, settlement, .. } = *invoice;
    for (rule, term) in
        [("BR-01", SPECIFICATION), ("BR-02", NUMBER), ("BR-03", ISSUE_DATE), ("BR-04", TYPE_CODE)]
    {
        checks.filled(rule, root, term);
    }
    if let Some(date) = root.get(ISSUE_DATE).filter(|_| !root.is_ubl()) {
        checks.expect(date.text("@format") == "102", "BR-03", date, "a date with format=\"102\"");
    }
    checks.filled("BR-05", settlement, CURRENCY);
    checks.present("BR-16", root, LINE);
    for document in agreement.all(SUPPORTING) {
        checks.filled("BR-52", document, REFERENCE);
    }
    for reference in
        settlement.all(if root.is_ubl() { "BillingReference" } else { "InvoiceReferencedDocument" })
    {
        if root.is_ubl() {
            checks.present("BR-55", reference, "InvoiceDocumentReference/ID");
        } else {
            checks.filled("BR-55", reference, REFERENCE);
        }
    }
    for period in settlement.all(PERIOD) {
        check_period(period, ["BR-29", "BR-CO-19"], period.has("DescriptionCode"), checks);
    }
    parties(invoice, checks);
    payee(invoice, checks);
    invoice.payments.iter().for_each(|payment| check_payment(*payment, checks));
    invoice.adjustments.iter().for_each(|adjustment| check_adjustment(*adjustment, false, checks));
    invoice.lines.iter().for_each(|line| check_line(*line, checks));
}

fn parties(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let sides =
        [(SELLER, ["BR-06", "BR-08", "BR-09", "BR-62"]), (BUYER, ["BR-07", "BR-10", "BR-11", "BR-63"])];
    for (side, [name, address, country, endpoint]) in sides {
        let Some(party) = checks.present(name, invoice.agreement, side) else { continue };
        checks.filled(name, party, LEGAL_NAME);
        if let Some(address) = checks.present(address, party, ADDRESS) {
            checks.filled(country, address, COUNTRY);
        }
        if let Some(id) = party.get(ENDPOINT) {
            checks.present(endpoint, id, SCHEME);
        } else if party.has("URIUniversalCommunication") {
            checks.present(endpoint, party, ENDPOINT);
        }
    }
    if let Some(seller) = invoice.seller.0 {
        let counts_creditor_id = checks.edition.creditor_id_identifies_seller;
        let has_id = seller.find(PARTY_ID, |id| counts_creditor_id || id.text(SCHEME) != "SEPA").is_some();
        let holds = has_id || seller.has(LEGAL_ID) || invoice.seller.vat_id().is_some();
        checks.expect(
            holds,
            "BR-CO-26",
            seller,
            "a seller identifier (BT-29), legal id (BT-30) or VAT id (BT-31)",
        );
    }
    if let Some(party) = invoice.representative.0 {
        checks.filled("BR-18", party, NAME);
        if let Some(address) = checks.present("BR-19", party, ADDRESS) {
            checks.filled("BR-20", address, COUNTRY);
        }
        checks.expect(invoice.representative.vat_id().is_some(), "BR-56", party, "its VAT id (BT-63)");
    }
    for address in invoice.root.all(DELIVERY).iter().filter_map(|delivery| delivery.get(DELIVERY_ADDRESS)) {
        checks.present("BR-57", address, COUNTRY);
    }
    let registrations =
        invoice.elements().filter(|it| matches!(it.name(), "PartyTaxScheme" | "SpecifiedTaxRegistration"));
    for id in registrations.filter_map(|it| it.get("CompanyID|ID")).filter(|id| is_vat_id(*id)) {
        let prefix: String = id.raw().chars().take(2).collect();
        // The official test for UBL lets an id through that has no two characters to look at.
        let holds =
            prefix == "EL" || COUNTRIES.has(&prefix) || (id.is_ubl() && prefix.trim_matches(' ').len() < 2);
        checks.expect(holds, "BR-CO-09", id, "a VAT id that starts with its country code");
    }
}

fn payee(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let (Some(payee), Some(seller)) = (invoice.settlement.get(PAYEE), invoice.seller.0) else { return };
    checks.present("BR-17", payee, NAME);
    let compared: &[&'static str] = if payee.is_ubl() {
        &["PartyName/Name", "PartyIdentification/ID"]
    } else {
        &["Name", "ID", "SpecifiedLegalOrganization/ID"]
    };
    for &path in compared {
        let sellers: HashSet<_> = seller.all(path).into_iter().map(Node::raw).collect();
        if let Some(same) = payee.find(path, |it| sellers.contains(it.raw())) {
            checks.expect(false, "BR-17", same, "a payee who is not the seller, or else no payee");
        }
    }
}

fn check_payment(payment: Node<'_>, checks: &mut Checks<'_>) {
    checks.present("BR-49", payment, MEANS);
    if matches!(payment.text(MEANS), "30" | "58")
        && let Some(account) =
            checks.present(if payment.is_ubl() { "BR-61" } else { "CII-SR-470" }, payment, ACCOUNT)
    {
        checks.present("BR-61", account, ACCOUNT_ID);
        checks.filled("BR-50", account, ACCOUNT_ID);
    }
    if let Some(card) = payment.get(CARD) {
        // The number is not repeated in the message.
        let holds = card.text("PrimaryAccountNumberID|ID").chars().count() <= 10;
        let expected = "at most 10 digits of the card's number (BT-87)";
        if card.is_ubl() {
            checks.advise(holds, "BR-51", card, expected)
        } else {
            checks.expect(holds, "BR-51", card, expected)
        }
    }
}

fn check_period(period: Node<'_>, [order, presence]: [&str; 2], may_be_open: bool, checks: &mut Checks<'_>) {
    checks.expect(
        may_be_open || period.has(START) || period.has(END),
        presence,
        period,
        "a start or an end date",
    );
    let (Some(start), Some(end)) = (period.get(START), period.get(END)) else { return };
    let holds = if period.is_ubl() {
        start.date(".").zip(end.date(".")).is_none_or(|(start, end)| start <= end)
    } else {
        start.value() <= end.value() && [start, end].iter().all(|date| date.text("@format") == "102")
    };
    checks.expect(holds, order, end, "an end date that is not before the start date");
}

fn check_adjustment(adjustment: Node<'_>, is_on_line: bool, checks: &mut Checks<'_>) {
    let (amount, category, reason, decimals) = match (is_charge(adjustment), is_on_line) {
        (None, _) => return,
        (Some(false), false) => ("BR-31", Some("BR-32"), ["BR-33", "BR-CO-21"], ["BR-DEC-01", "BR-DEC-02"]),
        (Some(true), false) => ("BR-36", Some("BR-37"), ["BR-38", "BR-CO-22"], ["BR-DEC-05", "BR-DEC-06"]),
        (Some(false), true) => ("BR-41", None, ["BR-42", "BR-CO-23"], ["BR-DEC-24", "BR-DEC-25"]),
        (Some(true), true) => ("BR-43", None, ["BR-44", "BR-CO-24"], ["BR-DEC-27", "BR-DEC-28"]),
    };
    let amount = checks.present(amount, adjustment, AMOUNT);
    checks.two_decimals(decimals[0], amount);
    checks.two_decimals(decimals[1], adjustment.get(BASE));
    if let Some(rule) = category {
        has_vat_category(rule, adjustment, ADJUSTMENT_TAX, checks);
    }
    for rule in reason {
        checks.expect(
            adjustment.has(REASON) || adjustment.has(REASON_CODE),
            rule,
            adjustment,
            "a reason or a reason code",
        );
    }
}

pub(super) fn has_vat_category(rule: &str, node: Node<'_>, term: Term, checks: &mut Checks<'_>) {
    if node.find(term, |tax| is_vat(tax) && tax.has(CATEGORY)).is_none()
        && let Some(tax) = checks.present(rule, node, term)
    {
        checks.expect(false, rule, tax, "a category code, in the tax scheme `VAT`");
    }
}

fn check_line(line: Node<'_>, checks: &mut Checks<'_>) {
    checks.filled("BR-21", line, LINE_ID);
    if let Some(quantity) = checks.present("BR-22", line, QUANTITY) {
        checks.present("BR-23", quantity, UNIT);
    }
    let net = checks.present("BR-24", line, LINE_NET);
    checks.two_decimals("BR-DEC-23", net);
    checks.filled("BR-25", line, ITEM_NAME);
    for (rule, price) in [("BR-27", checks.present("BR-26", line, PRICE)), ("BR-28", line.get(GROSS_PRICE))] {
        if let Some(price) = price {
            let holds = price.number(".").is_none_or(|it| it.is_zero() || it.is_sign_positive());
            checks.expect(holds, rule, price, "a price that is not negative; negate the quantity instead");
        }
    }
    has_vat_category("BR-CO-04", line, LINE_TAX, checks);
    for property in line.all(PROPERTY) {
        checks.present("BR-54", property, PROPERTY_NAME);
        checks.present("BR-54", property, PROPERTY_VALUE);
    }
    for (rule, term, scheme) in [("BR-64", ITEM_ID, SCHEME), ("BR-65", ITEM_CLASS, LIST)] {
        for id in line.all(term) {
            checks.present(rule, id, scheme);
        }
    }
    let Some(settlement) = line.get(LINE_SETTLEMENT) else { return };
    for period in settlement.all(PERIOD) {
        check_period(period, ["BR-30", "BR-CO-20"], false, checks);
    }
    for adjustment in settlement.all(ADJUSTMENT) {
        check_adjustment(adjustment, true, checks);
    }
}
