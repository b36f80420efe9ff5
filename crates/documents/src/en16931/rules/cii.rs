//! The core rules that are bound to CII: what may not repeat or appear, and where each code list
//! applies.

use super::{Checks, checks::REPEATED, codes::*};
use crate::{
    en16931::{invoice::Invoice, terms::*, tree::Node},
    structure::is_digits,
};

const UNUSED: &str = "EN 16931 does not use it here";

/// What occurs at most once, below which element, by its number among the CII-SR rules.
fn singles(element: &str) -> &'static [(u16, &'static str)] {
    match element {
        "ExchangedDocumentContext" => &[(9, "GuidelineSpecifiedDocumentContextParameter")],
        "ApplicableProductCharacteristic" => &[(69, "Description"), (72, "Value")],
        "SpecifiedLineTradeAgreement" => &[(439, "NetPriceProductTradePrice/ChargeAmount")],
        "AppliedTradeAllowanceCharge" => &[(440, "ActualAmount")],
        "SpecifiedTradeAllowanceCharge" => &[(472, "CategoryTradeTax"), (473, "ActualAmount")],
        "SellerTradeParty" => &[(455, "DefinedTradeContact"), (459, "URIUniversalCommunication")],
        "BuyerTradeParty" => &[(456, "DefinedTradeContact"), (460, "URIUniversalCommunication")],
        "ApplicableHeaderTradeSettlement" => {
            &[(461, "ApplicableTradeTax/TaxPointDate"), (469, "PaymentReference")]
        }
        "SpecifiedTradeSettlementHeaderMonetarySummation" => &[
            (477, "LineTotalAmount"),
            (478, "ChargeTotalAmount"),
            (479, "AllowanceTotalAmount"),
            (480, "TaxBasisTotalAmount"),
            (481, "RoundingAmount"),
            (482, "GrandTotalAmount"),
            (483, "InformationAmount"),
            (484, "TotalPrepaidAmount"),
            (485, "TotalDiscountAmount"),
            (486, "TotalAllowanceChargeAmount"),
            (487, "DuePayableAmount"),
            (488, "RetailValueExcludingTaxInformationAmount"),
            (489, "TotalDepositFeeInformationAmount"),
            (490, "ProductValueExcludingTobaccoTaxInformationAmount"),
            (491, "TotalRetailValueInformationAmount"),
            (492, "GrossLineTotalAmount"),
            (493, "NetLineTotalAmount"),
            (494, "NetIncludingTaxesLineTotalAmount"),
        ],
        _ => &[],
    }
}

/// The children that an element may not have: the number of the first one's CII-DT rule, and the
/// names of those whose rules follow. A `-` stands for a number with a rule of another kind.
fn banned_children(element: &str) -> (usize, &'static str) {
    match element {
        "PostalTradeAddress" => (
            82,
            "ID PostOfficeBox BuildingName - LineFour LineFive StreetName CitySubDivisionName CountryName \
             CountrySubDivisionID AttentionOf CareOf BuildingNumber DepartmentName AdditionalStreetName",
        ),
        "BillingSpecifiedPeriod" => (
            69,
            "DurationMeasure InclusiveIndicator Description - CompleteDateTime OpenIndicator SeasonCode ID Name \
             SequenceNumeric StartDateFlexibilityCode ContinuousIndicator PurposeCode",
        ),
        _ if element.ends_with("ReferencedDocument") => (
            16,
            "StatusCode CopyIndicator - GlobalID RevisionID - - Information - SectionName PreviousRevisionID - \
             EffectiveSpecifiedPeriod IssuerTradeParty AttachedSpecifiedBinaryFile",
        ),
        _ => (0, ""),
    }
}

/// The same for attributes.
fn banned_attributes(node: Node<'_>) -> (usize, &'static str) {
    match (node.parent().name(), node.name()) {
        ("GuidelineSpecifiedDocumentContextParameter" | "ExchangedDocument", "ID")
        | ("AssociatedDocumentLineDocument", "LineID")
        | ("SpecifiedTradeProduct", "SellerAssignedID") => {
            (1, "schemeName schemeAgencyName schemeDataURI schemeURI schemeID schemeAgencyID schemeVersionID")
        }
        (_, "TypeCode") => (8, "name listURI"),
        (_, "TaxTotalAmount") => (0, ""),
        (_, name) if name.ends_with("ID") => (101, "schemeName schemeAgencyName schemeDataURI schemeURI"),
        (_, name) if name.ends_with("Amount") => (31, "currencyID currencyCodeListVersionID"),
        (_, name) if name.ends_with("Quantity") => {
            (34, "unitCodeListID unitCodeListAgencyID unitCodeListAgencyName")
        }
        _ => (0, ""),
    }
}

fn ban(node: Node<'_>, (first, names): (usize, &str), checks: &mut Checks<'_>) {
    if let Some(place) = names.split_ascii_whitespace().position(|name| name == node.name()) {
        let rule = format_args!("CII-DT-{:03}", first + place);
        checks.fail(rule, node, format_args!("found `{}`; expected none, since {UNUSED}", node.name()));
    }
}

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let (mut dates, mut date_codes) = (Vec::new(), Vec::new());
    for node in invoice.elements() {
        for &(number, path) in singles(node.name()) {
            checks.single(format_args!("CII-SR-{number:03}"), node, path);
        }
        ban(node, banned_children(node.parent().name()), checks);
        node.attributes().for_each(|attribute| ban(attribute, banned_attributes(node), checks));
        check_element(node, checks);
        check_codes(node, checks);
        match node.name() {
            "TaxPointDate" => dates.push(node),
            "DueDateTypeCode" => date_codes.push(node),
            _ => {}
        }
    }
    if let Some(date) = dates.first().filter(|_| !date_codes.is_empty()) {
        checks.fail(
            "BR-CO-03",
            *date,
            "found both the VAT date (BT-7) and its code (BT-8); expected only one",
        );
    }
    checks.all_equal("CII-SR-462", &date_codes);
    let settlement = invoice.settlement;
    checks.all_equal("CII-SR-467", &settlement.all("SpecifiedTradeSettlementPaymentMeans/TypeCode"));
    checks.all_equal("CII-SR-468", &settlement.all("SpecifiedTradeSettlementPaymentMeans/Information"));
}

fn check_element(node: Node<'_>, checks: &mut Checks<'_>) {
    let once: &[_] = match node.name() {
        "SpecifiedTradeProduct" => &["Name"],
        "SpecifiedTradeSettlementLineMonetarySummation" => &["LineTotalAmount"],
        "SellerTaxRepresentativeTradeParty" => {
            let vat_ids = node.all_where(TAX_ID, |id| id.text(SCHEME) == "VA");
            return checks.at_most(REPEATED, &vat_ids, 1, "a VAT id");
        }
        "ApplicableTradeTax"
            if node.parent().name() == "ApplicableHeaderTradeSettlement"
                && !matches!(node.text(CATEGORY), "L" | "M" | "O") =>
        {
            &["CalculatedAmount", "BasisAmount"]
        }
        _ => &[],
    };
    once.iter().for_each(|path| checks.single(REPEATED, node, *path));
    match node.name() {
        "OriginTradeCountry" => drop(checks.present("CII-SR-090", node, "ID")),
        "SpecifiedTradeAllowanceCharge" => drop(checks.present("CII-SR-463", node, "ChargeIndicator")),
        "BillingSpecifiedPeriod" => {
            checks.absent("CII-DT-068", node, "StartDateTime/DateTime", UNUSED);
            checks.absent("CII-DT-072", node, "EndDateTime/DateTime", UNUSED);
        }
        "DateTimeString"
            if node.text("@format") == "102" && node.parent().name() != "FormattedIssueDateTime" =>
        {
            let date = node.value();
            let holds = is_digits(date, 8..=8)
                && ("01"..="12").contains(&&date[4..6])
                && ("01"..="31").contains(&&date[6..]);
            checks.expect(holds, "CII-DT-097", node, "a date written YYYYMMDD");
        }
        name if name.ends_with("TradeTax") => {
            if let Some(scheme) = node.get(TAX_SCHEME) {
                checks.expect(scheme.raw() == "VAT", "CII-DT-037", scheme, "`VAT`");
            }
        }
        name if name.ends_with("ReferencedDocument") => check_reference(node, checks),
        _ => {}
    }
}

fn check_reference(node: Node<'_>, checks: &mut Checks<'_>) {
    let is_additional = node.name() == "AdditionalReferencedDocument";
    match node.get(REFERENCE_TYPE) {
        Some(kind) if is_additional => checks.one_of("CII-DT-018", kind, "50 130 916"),
        _ => checks.absent("CII-DT-018", node, REFERENCE_TYPE, UNUSED),
    }
    let typed = [
        (15, "URIID", "916"),
        (21, "Name", "916"),
        (22, "AttachmentBinaryObject", "916"),
        (24, "ReferenceTypeCode", "130"),
    ];
    for (number, child, kind) in typed {
        if !is_additional || node.text(REFERENCE_TYPE) != kind {
            let why = format_args!("it belongs to an additional document of type {kind}");
            checks.absent(format_args!("CII-DT-0{number}"), node, child, why);
        }
    }
    if node.name() != "InvoiceReferencedDocument" {
        checks.absent("CII-DT-027", node, "FormattedIssueDateTime", UNUSED);
    }
    if is_additional && node.parent().name() != "ApplicableHeaderTradeAgreement" {
        checks.filled("BR-52", node, REFERENCE);
    }
}

fn check_codes(node: Node<'_>, checks: &mut Checks<'_>) {
    let own = Some(node);
    match (node.parent().name(), node.name()) {
        ("ExchangedDocument", "TypeCode") => checks.code("BR-CL-01", own, &DOCUMENT_TYPES),
        (_, "TaxTotalAmount") => checks.code("BR-CL-03", node.get(CURRENCY_ID), &CURRENCIES),
        (_, "InvoiceCurrencyCode") => checks.code("BR-CL-04", own, &CURRENCIES),
        (_, "TaxCurrencyCode") => checks.code("BR-CL-05", own, &CURRENCIES),
        (_, "DueDateTypeCode") => checks.one_of("BR-CL-06", node, "5 29 72"),
        (_, "ReferenceTypeCode") => checks.code("BR-CL-07", own, &OBJECT_SCHEMES),
        (_, "SubjectCode") => checks.code("BR-CL-08", own, &NOTE_SUBJECTS),
        ("SpecifiedTradeProduct", "GlobalID") => checks.code("BR-CL-21", node.get(SCHEME), &ID_SCHEMES),
        ("ShipToTradeParty", "GlobalID") => checks.code("BR-CL-26", node.get(SCHEME), &ID_SCHEMES),
        (_, "GlobalID") => checks.code("BR-CL-10", node.get(SCHEME), &ID_SCHEMES),
        ("OriginTradeCountry", "ID") => checks.code("BR-CL-15", own, &COUNTRIES),
        ("SpecifiedTaxRegistration", "ID") => {}
        (_, "ID") => checks.code("BR-CL-11", node.get(SCHEME), &ID_SCHEMES),
        (_, "ClassCode") => checks.code("BR-CL-13", node.get(LIST), &ITEM_SCHEMES),
        (_, "CountryID") => checks.code("BR-CL-14", own, &COUNTRIES),
        ("SpecifiedTradeSettlementPaymentMeans", "TypeCode") => checks.code("BR-CL-16", own, &PAYMENT_MEANS),
        ("CategoryTradeTax", "CategoryCode") => checks.one_of("BR-CL-17", node, VAT_CATEGORIES),
        ("ApplicableTradeTax", "CategoryCode") => checks.one_of("BR-CL-18", node, VAT_CATEGORIES),
        (_, "SpecifiedTradeAllowanceCharge") => check_reason(node, checks),
        (_, "ExemptionReasonCode") => check_exemption(node, checks),
        (_, "BasisQuantity" | "BilledQuantity") => checks.code("BR-CL-23", node.get(UNIT), &UNITS),
        (_, "AttachmentBinaryObject") => check_media_type(node, checks),
        ("URIUniversalCommunication", "URIID") => checks.code("BR-CL-25", node.get(SCHEME), &ADDRESS_SCHEMES),
        _ => {}
    }
}
