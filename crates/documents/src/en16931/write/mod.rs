//! Writes UBL from a JSON invoice, in the profile of its channel.
//!
//! The profiles' rules are described once, in the checks that every XML invoice gets. `rules` here
//! only puts the commonest gaps in the JSON's own words.

mod assumptions;
mod delivery;
mod entries;
mod ids;
mod lines;
mod notes;
mod parties;
mod payment;
mod rules;
mod terms;
mod totals;

use jiff::Timestamp;
use kwit_core::{Amount, Channel};
use rust_decimal::Decimal;

pub(super) use self::entries::Category;
use self::entries::Entries;
use crate::{
    Document,
    model::{Invoice, InvoiceType, JsonReport, Originals, Sums, Xml},
};

const UBL: &str = "urn:oasis:names:specification:ubl:schema:xsd";
const CORE: &str = "urn:cen.eu:en16931:2017";
const PEPPOL_BILLING: &str = "urn:fdc:peppol.eu:2017:poacc:billing:01:1.0";

/// What the smallest of the channels takes.
const MAX_BYTES: usize = 10_000_000;

/// All that a part of the document is written from.
struct Writer<'a> {
    invoice: &'a Invoice,
    sums: &'a Sums<'a>,
    channel: Channel,
    entries: Entries<'a>,
}

/// The document is fit to send only if `report` holds no error afterwards.
pub(crate) fn document(
    invoice: &Invoice,
    sums: &Sums<'_>,
    originals: &Originals,
    channel: Channel,
    now: Timestamp,
    report: &mut JsonReport,
) -> Option<Document> {
    let writer = Writer { invoice, sums, channel, entries: Entries::of(invoice, sums) };
    writer.check(report);
    let name = if writer.entries.is_credit { "CreditNote" } else { "Invoice" };
    let root = format!(
        r#"{name} xmlns="{UBL}:{name}-2" xmlns:cac="{UBL}:CommonAggregateComponents-2" xmlns:cbc="{UBL}:CommonBasicComponents-2""#
    );
    let written = Xml::document(&root, MAX_BYTES, |xml| {
        writer.header(xml);
        writer.references(xml, originals);
        writer.parties(xml);
        writer.delivery(xml);
        writer.payment(xml);
        writer.totals(xml);
        writer.lines(xml);
    });
    written.checked(channel, now, report)
}

impl Writer<'_> {
    fn header(&self, xml: &mut Xml) {
        let invoice = self.invoice;
        let (profile, process) = match self.channel {
            Channel::Peppol => ("#compliant#urn:fdc:peppol.eu:2017:poacc:billing:3.0", Some(PEPPOL_BILLING)),
            Channel::DeXrechnung => ("#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0", Some(PEPPOL_BILLING)),
            Channel::RoEfactura => ("#compliant#urn:efactura.mfinante.ro:CIUS-RO:1.0.1", None),
            Channel::FrPa | Channel::PlKsef => ("", Some(self.billing_mode())),
        };
        xml.markup(format_args!("<cbc:CustomizationID>{CORE}{profile}</cbc:CustomizationID>"));
        xml.copy("cbc:ProfileID", "france/billing_mode", process);
        xml.copy("cbc:ID", "number", Some(&invoice.number));
        xml.copy("cbc:IssueDate", "issue_date", Some(invoice.issue_date));
        if self.entries.is_credit {
            xml.fixed("cbc:CreditNoteTypeCode", "381");
        } else {
            xml.copy("cbc:DueDate", "payment/due_date", self.due_date());
            // Romania and Germany have no code for an advance invoice.
            let has_code = matches!(self.channel, Channel::Peppol | Channel::FrPa);
            xml.fixed(
                "cbc:InvoiceTypeCode",
                if invoice.kind() == InvoiceType::Advance && has_code { "386" } else { "380" },
            );
        }
        self.notes(xml);
        xml.copy("cbc:DocumentCurrencyCode", "currency", invoice.currency.as_ref());
        xml.copy("cbc:TaxCurrencyCode", "vat_currency", self.converted_currency());
        xml.copy("cbc:BuyerReference", "buyer_reference", invoice.buyer_reference.as_ref());
        if let Some(period) = &invoice.period {
            xml.group_at("cac:InvoicePeriod", "/period", |xml| {
                xml.copy("cbc:StartDate", "start", Some(period.start));
                xml.copy("cbc:EndDate", "end", Some(period.end));
            });
        }
    }

    fn references(&self, xml: &mut Xml, originals: &Originals) {
        let invoice = self.invoice;
        let reference =
            |xml: &mut Xml, name, field, number| xml.group(name, |xml| xml.copy("cbc:ID", field, number));
        reference(xml, "cac:OrderReference", "order/number", invoice.order.as_ref().map(|it| &it.number));
        for earlier in originals.corrected.iter().chain(&originals.advances) {
            xml.group_at("cac:BillingReference", &earlier.at, |xml| {
                xml.group("cac:InvoiceDocumentReference", |xml| {
                    xml.copy("cbc:ID", "number", earlier.number.as_ref().or(earlier.network_id.as_ref()));
                    xml.copy("cbc:IssueDate", "issue_date", earlier.issue_date);
                });
            });
        }
        // The standard has room for one; `notes` carries the rest.
        reference(xml, "cac:DespatchDocumentReference", "delivery_notes/0", invoice.delivery_notes.first());
        reference(
            xml,
            "cac:ContractDocumentReference",
            "contract/number",
            invoice.contract.as_ref().map(|it| &it.number),
        );
    }

    fn billing_mode(&self) -> &str {
        self.invoice.france.billing_mode.as_ref().map_or("M1", |mode| &mode.0)
    }

    /// The currency that VAT is paid in, where the channel or the invoice says.
    fn vat_currency(&self) -> Option<&str> {
        match self.channel {
            Channel::RoEfactura => Some("RON"),
            Channel::FrPa | Channel::DeXrechnung => Some("EUR"),
            Channel::Peppol | Channel::PlKsef => self.invoice.vat_currency.as_ref().map(|it| it.0.as_str()),
        }
    }

    /// That currency, if the VAT is shown in it beside the invoice's own.
    fn converted_currency(&self) -> Option<&str> {
        self.vat_currency()
            .filter(|&it| it != self.invoice.currency() && self.invoice.exchange_rate.is_some())
    }

    fn money(&self, xml: &mut Xml, name: &str, value: Decimal) {
        money_in(xml, name, self.invoice.currency(), value);
    }
}

fn money_in(xml: &mut Xml, name: &str, currency: &str, value: Decimal) {
    // A currency is three letters, so it needs no escaping. Normalising drops a negative zero.
    xml.markup(format_args!(
        r#"<{name} currencyID="{currency}">{}</{name}>"#,
        Amount::new(value.normalize())
    ));
}
