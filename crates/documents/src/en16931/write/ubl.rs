//! Spells an invoice or a credit note in UBL 2.1.

use super::{
    Category, Endpoint, TradeParty, Writer,
    lines::{CN_LIST, GTIN_SCHEME, InvoiceLine},
    parties::PostalAddress,
    totals::{Adjustment, VatRow},
};
use crate::{MAX_WRITTEN_BYTES, model::Xml};

const UBL: &str = "urn:oasis:names:specification:ubl:schema:xsd";

pub(super) fn write(writer: &Writer<'_>) -> Xml {
    let name = if writer.entries.is_credit { "CreditNote" } else { "Invoice" };
    let root = format!(
        r#"{name} xmlns="{UBL}:{name}-2" xmlns:cac="{UBL}:CommonAggregateComponents-2" xmlns:cbc="{UBL}:CommonBasicComponents-2""#
    );
    Xml::document(&root, MAX_WRITTEN_BYTES, |xml| {
        header(xml, writer);
        references(xml, writer);
        let roles = ["cac:AccountingSupplierParty", "cac:AccountingCustomerParty"];
        for (role, each) in roles.into_iter().zip(writer.seller_and_buyer()) {
            xml.group_at(role, each.at, |xml| xml.group("cac:Party", |xml| party(xml, writer, &each)));
        }
        delivery(xml, writer);
        payment(xml, writer);
        totals(xml, writer);
        let line_name = format!("cac:{name}Line");
        writer.lines().for_each(|each| xml.group_at(&line_name, each.at, |xml| line(xml, writer, &each)));
    })
}

fn header(xml: &mut Xml, writer: &Writer<'_>) {
    let invoice = writer.invoice;
    xml.fixed("cbc:CustomizationID", writer.choices.specification_id);
    writer.process().into_iter().for_each(|process| process.write(xml, "cbc:ProfileID"));
    xml.copy("cbc:ID", "number", Some(&invoice.number));
    xml.copy("cbc:IssueDate", "issue_date", Some(invoice.issue_date));
    if writer.entries.is_credit {
        xml.fixed("cbc:CreditNoteTypeCode", writer.type_code());
    } else {
        xml.copy("cbc:DueDate", "payment/due_date", writer.due_date());
        xml.fixed("cbc:InvoiceTypeCode", writer.type_code());
    }
    for note in writer.notes() {
        // A `#ABC#` in the user's text would be read as the note's subject. Putting the subject for
        // general information first prevents that.
        let subject = note.subject.or(note.text.contains('#').then_some("AAI"));
        let subject = subject.map(|code| format!("#{code}#")).unwrap_or_default();
        xml.copy("cbc:Note", &note.field, Some(format!("{subject}{}", note.text)));
    }
    xml.copy("cbc:DocumentCurrencyCode", "currency", invoice.currency.as_ref());
    xml.copy("cbc:TaxCurrencyCode", "vat_currency", writer.converted_currency());
    xml.copy("cbc:BuyerReference", "buyer_reference", invoice.buyer_reference.as_ref());
    if let Some(period) = &invoice.period {
        xml.group_at("cac:InvoicePeriod", "/period", |xml| {
            xml.copy("cbc:StartDate", "start", Some(period.start));
            xml.copy("cbc:EndDate", "end", Some(period.end));
        });
    }
}

fn references(xml: &mut Xml, writer: &Writer<'_>) {
    let [order, delivery_note, contract] = writer.papers();
    let paper =
        |xml: &mut Xml, name, (field, number)| xml.group(name, |xml| xml.copy("cbc:ID", field, number));
    paper(xml, "cac:OrderReference", order);
    for earlier in writer.preceding() {
        xml.group_at("cac:BillingReference", earlier.at, |xml| {
            xml.group("cac:InvoiceDocumentReference", |xml| {
                xml.copy("cbc:ID", "number", earlier.number);
                xml.copy("cbc:IssueDate", "issue_date", earlier.issue_date);
            });
        });
    }
    paper(xml, "cac:DespatchDocumentReference", delivery_note);
    paper(xml, "cac:ContractDocumentReference", contract);
}

fn party(xml: &mut Xml, writer: &Writer<'_>, party: &TradeParty<'_>) {
    let ids = writer.ids(party);
    if let Some(endpoint) = writer.endpoint(party) {
        let (field, Endpoint { scheme, address }) = (party.field_of(&endpoint), endpoint);
        xml.copy_with("cbc:EndpointID", Some(("schemeID", &scheme)), field, Some(address));
    }
    xml.group("cac:PartyIdentification", |xml| ids.other.iter().for_each(|id| id.write(xml, "cbc:ID")));
    address(xml, "cac:PostalAddress", writer.address(party.at, party.address));
    for (id, scheme) in [(ids.vat, "VAT"), (ids.tax, "FC")].into_iter().filter(|(id, _)| id.is_some()) {
        xml.group("cac:PartyTaxScheme", |xml| {
            xml.copy("cbc:CompanyID", "tax_id", id);
            xml.group("cac:TaxScheme", |xml| xml.fixed("cbc:ID", scheme));
        });
    }
    xml.group("cac:PartyLegalEntity", |xml| {
        xml.copy("cbc:RegistrationName", "name", party.name);
        ids.legal.iter().for_each(|id| id.write(xml, "cbc:CompanyID"));
    });
    xml.group("cac:Contact", |xml| {
        let names = ["cbc:Name", "cbc:Telephone", "cbc:ElectronicMail"];
        names
            .into_iter()
            .zip(party.contact())
            .for_each(|(name, (field, value))| xml.copy(name, field, value));
    });
}

fn address(xml: &mut Xml, name: &str, address: Option<PostalAddress<'_>>) {
    let Some(PostalAddress { at, given, locality }) = address else { return };
    xml.group_at(name, at, |xml| {
        xml.copy("cbc:StreetName", "street", given.street.as_ref());
        xml.copy("cbc:AdditionalStreetName", "street_2", given.street_2.as_ref());
        xml.copy("cbc:CityName", "city", locality.city);
        xml.copy("cbc:PostalZone", "postal_code", given.postal_code.as_ref());
        xml.copy("cbc:CountrySubentity", "region", locality.region);
        xml.group("cac:Country", |xml| xml.copy("cbc:IdentificationCode", "country", Some(&given.country)));
    });
}

fn delivery(xml: &mut Xml, writer: &Writer<'_>) {
    xml.group("cac:Delivery", |xml| {
        xml.copy("cbc:ActualDeliveryDate", "delivery_date", writer.delivery_date());
        let Some(place) = writer.destination() else { return };
        xml.group("cac:DeliveryLocation", |xml| address(xml, "cac:Address", place.address));
        xml.group_at("cac:DeliveryParty", &place.at, |xml| {
            xml.group("cac:PartyName", |xml| xml.copy("cbc:Name", "name", place.name));
        });
    });
}

fn payment(xml: &mut Xml, writer: &Writer<'_>) {
    for (index, means) in writer.means().iter().enumerate() {
        xml.group_at("cac:PaymentMeans", &means.at, |xml| {
            let words = means.description.map(|it| ("name", it.0.as_str()));
            xml.copy_with("cbc:PaymentMeansCode", words, "", Some(means.code));
            // A credit note has no due date of its own.
            let due_date = writer.due_date().filter(|_| writer.entries.is_credit && index == 0);
            xml.copy_at("cbc:PaymentDueDate", "/payment/due_date", due_date);
            xml.copy_at("cbc:PaymentID", "/payment/reference", writer.invoice.payment.reference.as_ref());
            let Some(account) = means.account else { return };
            xml.group("cac:PayeeFinancialAccount", |xml| {
                xml.copy("cbc:ID", "number", Some(&account.number));
                xml.copy("cbc:Name", "description", means.account_name());
                xml.group("cac:FinancialInstitutionBranch", |xml| {
                    xml.copy("cbc:ID", "bic", account.bic.as_ref())
                });
            });
        });
    }
    xml.group("cac:PaymentTerms", |xml| xml.copy("cbc:Note", "payment/terms", writer.payment_terms()));
}

fn totals(xml: &mut Xml, writer: &Writer<'_>) {
    let (totals, currency) = (writer.totals(), writer.invoice.currency());
    for (at, each, vat) in writer.adjustments() {
        xml.group_at("cac:AllowanceCharge", at, |xml| {
            adjustment(xml, currency, &each);
            category(xml, "cac:TaxCategory", vat, None);
        });
    }
    xml.group_at("cac:TaxTotal", "/lines", |xml| {
        xml.money("cbc:TaxAmount", currency, totals.vat);
        for row in writer.breakdown() {
            xml.group("cac:TaxSubtotal", |xml| {
                xml.money("cbc:TaxableAmount", currency, row.sum.net);
                xml.money("cbc:TaxAmount", currency, row.sum.vat);
                category(xml, "cac:TaxCategory", row.category, Some(&row));
            });
        }
    });
    if let Some((currency, vat)) = totals.converted_vat {
        xml.group_at("cac:TaxTotal", "/exchange_rate", |xml| xml.money("cbc:TaxAmount", currency, vat));
    }
    xml.group("cac:LegalMonetaryTotal", |xml| {
        xml.money("cbc:LineExtensionAmount", currency, totals.lines);
        xml.money("cbc:TaxExclusiveAmount", currency, totals.net);
        xml.money("cbc:TaxInclusiveAmount", currency, totals.gross);
        xml.money("cbc:AllowanceTotalAmount", currency, totals.discounts);
        xml.money("cbc:ChargeTotalAmount", currency, totals.charges);
        xml.money("cbc:PrepaidAmount", currency, totals.paid);
        xml.money("cbc:PayableAmount", currency, totals.due);
    });
}

fn adjustment(xml: &mut Xml, currency: &str, adjustment: &Adjustment<'_>) {
    xml.fixed("cbc:ChargeIndicator", adjustment.indicator());
    adjustment.reason_code().into_iter().for_each(|code| xml.fixed("cbc:AllowanceChargeReasonCode", code));
    xml.copy("cbc:AllowanceChargeReason", "reason", adjustment.reason);
    xml.money("cbc:Amount", currency, adjustment.amount);
}

fn category(xml: &mut Xml, name: &str, category: Category, row: Option<&VatRow<'_>>) {
    xml.group(name, |xml| {
        xml.fixed("cbc:ID", category.code);
        xml.number("cbc:Percent", category.shown_percent(row.is_some()));
        if let Some(row) = row {
            row.exemption_code.into_iter().for_each(|code| xml.fixed("cbc:TaxExemptionReasonCode", code));
            xml.copy_at("cbc:TaxExemptionReason", "/vat_exemption/reason", row.exemption_reason);
        }
        xml.group("cac:TaxScheme", |xml| xml.fixed("cbc:ID", "VAT"));
    });
}

fn line(xml: &mut Xml, writer: &Writer<'_>, line: &InvoiceLine<'_>) {
    let (currency, unit) = (writer.invoice.currency(), Some(("unitCode", line.unit)));
    line.id.write(xml, "cbc:ID");
    let quantity = if writer.entries.is_credit { "cbc:CreditedQuantity" } else { "cbc:InvoicedQuantity" };
    xml.copy_with(quantity, unit, "", Some(line.quantity));
    xml.money("cbc:LineExtensionAmount", currency, line.net);
    xml.group("cac:InvoicePeriod", |xml| {
        for name in ["cbc:StartDate", "cbc:EndDate"] {
            xml.copy(name, "delivery_date", line.given.and_then(|given| given.delivery_date));
        }
    });
    if let Some(discount) = &line.discount {
        xml.group("cac:AllowanceCharge", |xml| adjustment(xml, currency, discount));
    }
    xml.group("cac:Item", |xml| item(xml, line));
    xml.group("cac:Price", |xml| {
        xml.money("cbc:PriceAmount", currency, line.price);
        xml.copy_with("cbc:BaseQuantity", unit, "", line.per);
    });
}

fn item(xml: &mut Xml, line: &InvoiceLine<'_>) {
    line.description.iter().for_each(|text| text.write(xml, "cbc:Description"));
    line.name.write(xml, "cbc:Name");
    if let Some(given) = line.given {
        xml.group("cac:SellersItemIdentification", |xml| xml.copy("cbc:ID", "sku", given.sku.as_ref()));
        xml.group("cac:StandardItemIdentification", |xml| {
            xml.copy_with("cbc:ID", Some(GTIN_SCHEME), "gtin", given.gtin.as_ref())
        });
        xml.group("cac:CommodityClassification", |xml| {
            xml.copy_with("cbc:ItemClassificationCode", Some(CN_LIST), "cn_code", given.cn_code.as_ref());
        });
    }
    category(xml, "cac:ClassifiedTaxCategory", line.category, None);
    xml.each("cac:AdditionalItemProperty", "attributes", line.attributes(), |xml, attribute| {
        xml.copy("cbc:Name", "name", Some(&attribute.name));
        xml.copy("cbc:Value", "value", Some(&attribute.value));
    });
}
