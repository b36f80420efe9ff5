//! XRechnung 3.0, with its extension and its profile for clean vehicles.

use std::ops::Neg;

use rust_decimal::Decimal;

use super::{
    Checks,
    codes::{ADDRESS_SCHEMES, ID_SCHEMES, ITEM_SCHEMES, MEDIA_TYPES},
    germany, is_among,
    latitude::Latitude,
    peppol::shared,
};
use crate::en16931::{
    invoice::Invoice,
    terms::*,
    tree::Node,
    values::{cents, sum},
};

const STANDARD: &str = "urn:cen.eu:en16931:2017#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0";
pub(super) const EXTENSION: &str = "urn:cen.eu:en16931:2017#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0\
    #conformant#urn:xeinkauf.de:kosit:extension:xrechnung_3.0";
pub(super) const CLEAN_VEHICLES: &str = "urn:cen.eu:en16931:2017#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0\
    #compliant#urn:xeinkauf.de:kosit:xrechnung:cvd_0.9";

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let tolerance = Decimal::new(if invoice.settlement.text(CURRENCY) == "HUF" { 50 } else { 2 }, 2);
    shared::check(invoice, shared::Edition { tolerance, is_peppol: false }, checks);
    germany::check(invoice, germany::Numbering::Xrechnung, checks);
    germany::check_leitweg(invoice, checks);
    if let Some(id) = invoice.root.get(SPECIFICATION) {
        checks.advise([STANDARD, EXTENSION, CLEAN_VEHICLES].contains(&id.raw()), "BR-DE-21", id, STANDARD);
    }
    for line in &invoice.lines {
        if let [gross, net] = line.all(PRICE_BASE)[..] {
            let is_same_unit =
                gross.get(UNIT).zip(net.get(UNIT)).is_none_or(|(one, other)| one.raw() == other.raw());
            checks.expect(
                gross.raw() == net.raw() && is_same_unit,
                "BR-TMP-3",
                net,
                "the base quantity of the gross price",
            );
        }
    }
    match checks.latitude {
        Latitude::XrechnungExtension => extension(invoice, checks),
        Latitude::XrechnungCleanVehicles => clean_vehicles(invoice, checks),
        _ => {}
    }
}

fn extension(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    invoice.elements().for_each(|node| check_extended(node, checks));
    let settlement = invoice.settlement;
    let (payments, currency) = (settlement.all("PrepaidPayment"), settlement.text(CURRENCY));
    for &payment in &payments {
        for (rule, path) in [("BR-DEX-10", "ID"), ("BR-DEX-11", "PaidAmount"), ("BR-DEX-12", "InstructionID")]
        {
            checks.filled(rule, payment, path);
        }
        checks.two_decimals("BR-DEX-13", payment.get("PaidAmount"));
        checks.expect(
            payment.text("PaidAmount/@currencyID") == currency,
            "BR-DEX-14",
            payment,
            "an amount in the invoice's currency",
        );
    }
    if let Some(totals) = settlement.get(TOTALS) {
        let own = [totals.number(GROSS_TOTAL), totals.number(PAID).map(Neg::neg), totals.number(ROUNDING)];
        let expected = cents(sum(own.into_iter().chain(payments.iter().map(|it| it.number("PaidAmount")))));
        let how = "the total with VAT, less what is paid, plus rounding and what third parties claim";
        checks.amounts_to("BR-DEX-09", totals.get(DUE), expected, Decimal::ZERO, how);
    }
}

fn check_extended(node: Node<'_>, checks: &mut Checks<'_>) {
    let (rule, list) = match (node.parent().name(), node.name()) {
        (_, "EmbeddedDocumentBinaryObject" | "AttachmentBinaryObject") => {
            let media_type = node.get(MEDIA_TYPE).unwrap_or(node);
            let holds = is_among(media_type.raw(), MEDIA_TYPES) || media_type.raw() == "application/xml";
            return checks.expect(
                holds,
                "BR-DEX-01",
                media_type,
                "the media type of PDF, PNG, JPEG, CSV, XLSX, ODS or XML",
            );
        }
        ("SubInvoiceLine", "Item") => {
            checks.present("BR-DEX-03", node, "ClassifiedTaxCategory");
            return checks.single("BR-DEX-03", node, "ClassifiedTaxCategory");
        }
        ("PartyIdentification", "ID")
            if node.text(SCHEME) == "SEPA" && !node.is_within("AccountingCustomerParty") =>
        {
            return;
        }
        ("StandardItemIdentification", "ID") | ("SpecifiedTradeProduct", "GlobalID") => {
            ("BR-DEX-06", ID_SCHEMES)
        }
        ("DeliveryLocation", "ID") | ("ShipToTradeParty", "GlobalID") => ("BR-DEX-08", ID_SCHEMES),
        ("PartyIdentification", "ID") | (_, "GlobalID") => ("BR-DEX-04", ID_SCHEMES),
        ("PartyLegalEntity", "CompanyID") => ("BR-DEX-05", ID_SCHEMES),
        (parent, "ID") if !node.is_ubl() && parent != "SpecifiedTaxRegistration" => ("BR-DEX-05", ID_SCHEMES),
        (_, "EndpointID") | ("URIUniversalCommunication", "URIID") => ("BR-DEX-07", ADDRESS_SCHEMES),
        _ => return,
    };
    checks.code(rule, node.get(SCHEME).filter(|it| !is_among(it.value(), "XR01 XR02 XR03")), &list);
}

fn clean_vehicles(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let agreement = invoice.agreement;
    checks.filled("BR-DE-CVD-01", agreement, CONTRACT);
    let has_tender = agreement.has("OriginatorDocumentReference/ID")
        || agreement.find("AdditionalReferencedDocument", |it| it.text(REFERENCE_TYPE) == "50").is_some();
    checks.expect(has_tender, "BR-DE-CVD-02", agreement, "a tender or lot reference (BT-17)");
    let mut has_vehicle = false;
    for &line in &invoice.lines {
        let (vehicles, others): (Vec<_>, Vec<_>) =
            line.all(ITEM_CLASS).into_iter().partition(|it| it.text(LIST) == "CVD");
        let marks = line.all_where(PROPERTY, |it| it.text(PROPERTY_NAME) == "cva");
        has_vehicle |= !vehicles.is_empty() && !marks.is_empty();
        checks.expect(
            vehicles.is_empty() || marks.len() == 1,
            "BR-DE-CVD-06-a",
            line,
            "one attribute `cva` for a vehicle",
        );
        checks.expect(
            marks.is_empty() || vehicles.len() == 1,
            "BR-DE-CVD-06-b",
            line,
            "one classification in the list `CVD`",
        );
        others.iter().for_each(|class| checks.code("BR-TMP-CVD-01", class.get(LIST), &ITEM_SCHEMES));
        vehicles.iter().for_each(|class| checks.one_of("BR-DE-CVD-04", *class, "M1 M2 M3 N1 N2 N3"));
        for value in marks.iter().filter_map(|mark| mark.get(PROPERTY_VALUE)) {
            checks.one_of("BR-DE-CVD-05", value, "clean zero-emission other");
        }
    }
    checks.expect(
        has_vehicle,
        "BR-DE-CVD-03",
        invoice.root,
        "a line with a classification in the list `CVD` and the attribute `cva`",
    );
}
