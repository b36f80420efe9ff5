//! Spells an invoice or a credit note in CII, with only the elements that D16B and D22B share.

use jiff::civil::Date;

use super::{
    Category, Endpoint, TradeParty, Writer,
    lines::{CN_LIST, GTIN_SCHEME, InvoiceLine},
    parties::PostalAddress,
    payment::Means,
    totals::{Adjustment, VatRow},
};
use crate::{
    MAX_WRITTEN_BYTES,
    en16931::checksums::is_iban,
    model::{Text, Xml},
};

const CEFACT: &str = "urn:un:unece:uncefact:data:standard";

pub(super) fn write(writer: &Writer<'_>) -> Xml {
    let root = format!(
        "rsm:CrossIndustryInvoice xmlns:rsm=\"{CEFACT}:CrossIndustryInvoice:100\" \
         xmlns:ram=\"{CEFACT}:ReusableAggregateBusinessInformationEntity:100\" \
         xmlns:qdt=\"{CEFACT}:QualifiedDataType:100\" xmlns:udt=\"{CEFACT}:UnqualifiedDataType:100\""
    );
    Xml::document(&root, MAX_WRITTEN_BYTES, |xml| {
        header(xml, writer);
        xml.group("rsm:SupplyChainTradeTransaction", |xml| {
            for each in writer.lines() {
                xml.group_at("ram:IncludedSupplyChainTradeLineItem", each.at, |xml| line(xml, &each));
            }
            xml.group("ram:ApplicableHeaderTradeAgreement", |xml| agreement(xml, writer));
            xml.required_group("ram:ApplicableHeaderTradeDelivery", |xml| delivery(xml, writer));
            xml.group("ram:ApplicableHeaderTradeSettlement", |xml| settlement(xml, writer));
        });
    })
}

fn header(xml: &mut Xml, writer: &Writer<'_>) {
    xml.group("rsm:ExchangedDocumentContext", |xml| {
        xml.group("ram:BusinessProcessSpecifiedDocumentContextParameter", |xml| {
            writer.process().into_iter().for_each(|process| process.write(xml, "ram:ID"));
        });
        xml.group("ram:GuidelineSpecifiedDocumentContextParameter", |xml| {
            xml.fixed("ram:ID", writer.choices.specification_id);
        });
    });
    xml.group("rsm:ExchangedDocument", |xml| {
        xml.copy("ram:ID", "number", Some(&writer.invoice.number));
        xml.fixed("ram:TypeCode", writer.type_code());
        date(xml, "ram:IssueDateTime", "issue_date", Some(writer.invoice.issue_date));
        for note in writer.notes() {
            xml.group_at("ram:IncludedNote", format_args!("/{}", note.field), |xml| {
                xml.copy("ram:Content", "", Some(&note.text));
                note.subject.into_iter().for_each(|code| xml.fixed("ram:SubjectCode", code));
            });
        }
    });
}

fn line(xml: &mut Xml, line: &InvoiceLine<'_>) {
    let unit = Some(("unitCode", line.unit));
    xml.group("ram:AssociatedDocumentLineDocument", |xml| line.id.write(xml, "ram:LineID"));
    xml.group("ram:SpecifiedTradeProduct", |xml| product(xml, line));
    xml.group("ram:SpecifiedLineTradeAgreement", |xml| {
        xml.group("ram:NetPriceProductTradePrice", |xml| {
            xml.amount("ram:ChargeAmount", line.price);
            xml.copy_with("ram:BasisQuantity", unit, "", line.per);
        });
    });
    xml.group("ram:SpecifiedLineTradeDelivery", |xml| {
        xml.copy_with("ram:BilledQuantity", unit, "", Some(line.quantity));
    });
    xml.group("ram:SpecifiedLineTradeSettlement", |xml| {
        category(xml, "ram:ApplicableTradeTax", line.category);
        xml.group("ram:BillingSpecifiedPeriod", |xml| {
            for name in ["ram:StartDateTime", "ram:EndDateTime"] {
                date(xml, name, "delivery_date", line.given.and_then(|given| given.delivery_date));
            }
        });
        if let Some(discount) = &line.discount {
            xml.group("ram:SpecifiedTradeAllowanceCharge", |xml| adjustment(xml, discount));
        }
        xml.group("ram:SpecifiedTradeSettlementLineMonetarySummation", |xml| {
            xml.amount("ram:LineTotalAmount", line.net);
        });
    });
}

fn product(xml: &mut Xml, line: &InvoiceLine<'_>) {
    let given = line.given;
    xml.copy_with("ram:GlobalID", Some(GTIN_SCHEME), "gtin", given.and_then(|it| it.gtin.as_ref()));
    xml.copy("ram:SellerAssignedID", "sku", given.and_then(|it| it.sku.as_ref()));
    line.name.write(xml, "ram:Name");
    line.description.iter().for_each(|text| text.write(xml, "ram:Description"));
    xml.each("ram:ApplicableProductCharacteristic", "attributes", line.attributes(), |xml, attribute| {
        xml.copy("ram:Description", "name", Some(&attribute.name));
        xml.copy("ram:Value", "value", Some(&attribute.value));
    });
    xml.group("ram:DesignatedProductClassification", |xml| {
        xml.copy_with("ram:ClassCode", Some(CN_LIST), "cn_code", given.and_then(|it| it.cn_code.as_ref()));
    });
}

fn agreement(xml: &mut Xml, writer: &Writer<'_>) {
    xml.copy("ram:BuyerReference", "buyer_reference", writer.invoice.buyer_reference.as_ref());
    let roles = ["ram:SellerTradeParty", "ram:BuyerTradeParty"];
    for (role, each) in roles.into_iter().zip(writer.seller_and_buyer()) {
        xml.group_at(role, each.at, |xml| party(xml, writer, &each));
    }
    let [order, _, contract] = writer.papers();
    paper(xml, "ram:BuyerOrderReferencedDocument", order);
    paper(xml, "ram:ContractReferencedDocument", contract);
}

fn party(xml: &mut Xml, writer: &Writer<'_>, party: &TradeParty<'_>) {
    let ids = writer.ids(party);
    if let Some(id) = &ids.other {
        id.write(xml, if id.scheme.is_some() { "ram:GlobalID" } else { "ram:ID" });
    }
    xml.copy("ram:Name", "name", party.name);
    xml.group("ram:SpecifiedLegalOrganization", |xml| {
        ids.legal.iter().for_each(|id| id.write(xml, "ram:ID"))
    });
    xml.group("ram:DefinedTradeContact", |xml| {
        let [name, phone, email] = party.contact();
        xml.copy("ram:PersonName", name.0, name.1);
        xml.group("ram:TelephoneUniversalCommunication", |xml| {
            xml.copy("ram:CompleteNumber", phone.0, phone.1)
        });
        xml.group("ram:EmailURIUniversalCommunication", |xml| xml.copy("ram:URIID", email.0, email.1));
    });
    address(xml, writer.address(party.at, party.address));
    if let Some(endpoint) = writer.endpoint(party) {
        let (field, Endpoint { scheme, address }) = (party.field_of(&endpoint), endpoint);
        xml.group("ram:URIUniversalCommunication", |xml| {
            xml.copy_with("ram:URIID", Some(("schemeID", &scheme)), field, Some(address));
        });
    }
    for (id, scheme) in [(ids.vat, "VA"), (ids.tax, "FC")] {
        xml.group("ram:SpecifiedTaxRegistration", |xml| {
            xml.copy_with("ram:ID", Some(("schemeID", scheme)), "tax_id", id);
        });
    }
}

fn address(xml: &mut Xml, address: Option<PostalAddress<'_>>) {
    let Some(PostalAddress { at, given, locality }) = address else { return };
    xml.group_at("ram:PostalTradeAddress", at, |xml| {
        xml.copy("ram:PostcodeCode", "postal_code", given.postal_code.as_ref());
        xml.copy("ram:LineOne", "street", given.street.as_ref());
        xml.copy("ram:LineTwo", "street_2", given.street_2.as_ref());
        xml.copy("ram:CityName", "city", locality.city);
        xml.copy("ram:CountryID", "country", Some(&given.country));
        xml.copy("ram:CountrySubDivisionName", "region", locality.region);
    });
}

fn delivery(xml: &mut Xml, writer: &Writer<'_>) {
    if let Some(place) = writer.destination() {
        xml.group_at("ram:ShipToTradeParty", &place.at, |xml| {
            xml.copy("ram:Name", "name", place.name);
            address(xml, place.address);
        });
    }
    xml.group("ram:ActualDeliverySupplyChainEvent", |xml| {
        date(xml, "ram:OccurrenceDateTime", "delivery_date", writer.delivery_date());
    });
    let [_, delivery_note, _] = writer.papers();
    paper(xml, "ram:DespatchAdviceReferencedDocument", delivery_note);
}

fn settlement(xml: &mut Xml, writer: &Writer<'_>) {
    let invoice = writer.invoice;
    xml.copy("ram:PaymentReference", "payment/reference", invoice.payment.reference.as_ref());
    xml.copy("ram:TaxCurrencyCode", "vat_currency", writer.converted_currency());
    xml.copy("ram:InvoiceCurrencyCode", "currency", invoice.currency.as_ref());
    for each in writer.means() {
        xml.group_at("ram:SpecifiedTradeSettlementPaymentMeans", &each.at, |xml| means(xml, &each));
    }
    for row in writer.breakdown() {
        xml.group_at("ram:ApplicableTradeTax", "/lines", |xml| vat_row(xml, &row));
    }
    if let Some(period) = &invoice.period {
        xml.group_at("ram:BillingSpecifiedPeriod", "/period", |xml| {
            date(xml, "ram:StartDateTime", "start", Some(period.start));
            date(xml, "ram:EndDateTime", "end", Some(period.end));
        });
    }
    for (at, each, vat) in writer.adjustments() {
        xml.group_at("ram:SpecifiedTradeAllowanceCharge", at, |xml| {
            adjustment(xml, &each);
            category(xml, "ram:CategoryTradeTax", vat);
        });
    }
    xml.group("ram:SpecifiedTradePaymentTerms", |xml| {
        xml.copy("ram:Description", "payment/terms", writer.payment_terms());
        date(xml, "ram:DueDateDateTime", "payment/due_date", writer.due_date());
    });
    xml.group("ram:SpecifiedTradeSettlementHeaderMonetarySummation", |xml| totals(xml, writer));
    for earlier in writer.preceding() {
        xml.group_at("ram:InvoiceReferencedDocument", earlier.at, |xml| {
            xml.copy("ram:IssuerAssignedID", "number", earlier.number);
            xml.group("ram:FormattedIssueDateTime", |xml| {
                digits(xml, "qdt:DateTimeString", "issue_date", earlier.issue_date);
            });
        });
    }
}

fn means(xml: &mut Xml, means: &Means<'_>) {
    xml.copy("ram:TypeCode", "", Some(means.code));
    xml.copy_at("ram:Information", "/payment/method_description", means.description);
    let Some(account) = means.account else { return };
    xml.group("ram:PayeePartyCreditorFinancialAccount", |xml| {
        let is_iban = is_iban(&account.number.0);
        xml.copy("ram:IBANID", "number", is_iban.then_some(&account.number));
        xml.copy("ram:AccountName", "description", means.account_name());
        xml.copy("ram:ProprietaryID", "number", (!is_iban).then_some(&account.number));
    });
    xml.group("ram:PayeeSpecifiedCreditorFinancialInstitution", |xml| {
        xml.copy("ram:BICID", "bic", account.bic.as_ref());
    });
}

fn vat_row(xml: &mut Xml, row: &VatRow<'_>) {
    xml.amount("ram:CalculatedAmount", row.sum.vat);
    xml.fixed("ram:TypeCode", "VAT");
    xml.copy_at("ram:ExemptionReason", "/vat_exemption/reason", row.exemption_reason);
    xml.amount("ram:BasisAmount", row.sum.net);
    xml.fixed("ram:CategoryCode", row.category.code);
    row.exemption_code.into_iter().for_each(|code| xml.fixed("ram:ExemptionReasonCode", code));
    xml.number("ram:RateApplicablePercent", row.category.shown_percent(true));
}

fn totals(xml: &mut Xml, writer: &Writer<'_>) {
    let totals = writer.totals();
    xml.amount("ram:LineTotalAmount", totals.lines);
    xml.amount("ram:ChargeTotalAmount", totals.charges);
    xml.amount("ram:AllowanceTotalAmount", totals.discounts);
    xml.amount("ram:TaxBasisTotalAmount", totals.net);
    xml.at("/lines", |xml| xml.money("ram:TaxTotalAmount", writer.invoice.currency(), totals.vat));
    if let Some((currency, vat)) = totals.converted_vat {
        xml.at("/exchange_rate", |xml| xml.money("ram:TaxTotalAmount", currency, vat));
    }
    xml.amount("ram:GrandTotalAmount", totals.gross);
    xml.amount("ram:TotalPrepaidAmount", totals.paid);
    xml.amount("ram:DuePayableAmount", totals.due);
}

fn adjustment(xml: &mut Xml, adjustment: &Adjustment<'_>) {
    xml.group("ram:ChargeIndicator", |xml| xml.fixed("udt:Indicator", adjustment.indicator()));
    xml.amount("ram:ActualAmount", adjustment.amount);
    adjustment.reason_code().into_iter().for_each(|code| xml.fixed("ram:ReasonCode", code));
    xml.copy("ram:Reason", "reason", adjustment.reason);
}

fn category(xml: &mut Xml, name: &str, category: Category) {
    xml.group(name, |xml| {
        xml.fixed("ram:TypeCode", "VAT");
        xml.fixed("ram:CategoryCode", category.code);
        xml.number("ram:RateApplicablePercent", category.shown_percent(false));
    });
}

fn paper(xml: &mut Xml, name: &str, (field, number): (&str, Option<&Text>)) {
    xml.group(name, |xml| xml.copy("ram:IssuerAssignedID", field, number));
}

fn date(xml: &mut Xml, name: &str, field: &str, date: Option<Date>) {
    xml.group(name, |xml| digits(xml, "udt:DateTimeString", field, date));
}

/// Format 102 is YYYYMMDD.
fn digits(xml: &mut Xml, name: &str, field: &str, date: Option<Date>) {
    xml.copy_with(name, Some(("format", "102")), field, date.map(|date| date.to_string().replace('-', "")));
}
