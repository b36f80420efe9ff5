//! XRechnung 3.0, with its extension and its profile for clean vehicles.

use std::ops::Neg;

use rust_decimal::Decimal;

use super::{SPECIFICATION_ID, national_rules};
use crate::en16931::{
    invoice::Invoice,
    profiles::peppol::rules::shared,
    rules::{
        Checks, Waivers,
        codes::{ADDRESS_SCHEMES, ID_SCHEMES, ITEM_SCHEMES, MEDIA_TYPES},
        is_among,
    },
    terms::*,
    tree::Node,
    values::{cents, sum},
};

const EXTENSION: &str = "urn:cen.eu:en16931:2017#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0\
    #conformant#urn:xeinkauf.de:kosit:extension:xrechnung_3.0";
const CLEAN_VEHICLES: &str = "urn:cen.eu:en16931:2017#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0\
    #compliant#urn:xeinkauf.de:kosit:xrechnung:cvd_0.9";

/// The rules of CEN that the extension replaces with its own.
const REPLACED_IN_EXTENSION: &str = "BR-CL-10 BR-CL-11 BR-CL-21 BR-CL-24 BR-CL-25 BR-CL-26 BR-CO-16";

pub(super) fn waivers(invoice: &Invoice<'_>) -> Waivers {
    match invoice.root.text(SPECIFICATION) {
        EXTENSION => Waivers::of_rules(|rule| is_among(rule, REPLACED_IN_EXTENSION)),
        CLEAN_VEHICLES => Waivers::of_rules(|rule| rule == "BR-CL-13"),
        _ => Waivers::NONE,
    }
}

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    shared::check(invoice, adopted_peppol_rules(invoice), checks);
    national_rules::check(invoice, national_rules::Numbering::Xrechnung, checks);
    national_rules::check_leitweg(invoice, checks);
    if let Some(id) = invoice.root.get(SPECIFICATION) {
        checks.advise(
            [SPECIFICATION_ID, EXTENSION, CLEAN_VEHICLES].contains(&id.raw()),
            "BR-DE-21",
            id,
            SPECIFICATION_ID,
        );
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
    match invoice.root.text(SPECIFICATION) {
        EXTENSION => extension(invoice, checks),
        CLEAN_VEHICLES => clean_vehicles(invoice, checks),
        _ => {}
    }
}

/// How XRechnung's copy of Peppol's rules differs from the original.
fn adopted_peppol_rules(invoice: &Invoice<'_>) -> shared::Options {
    shared::Options {
        tolerance: Decimal::new(if invoice.settlement.text(CURRENCY) == "HUF" { 50 } else { 2 }, 2),
        wrong_line_net_is_error: false,
        cii_may_have_empty_elements: false,
        cii_may_lack_vat_total: true,
        cii_splits_indicator_rule: true,
        cii_checks_price_discount: true,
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
