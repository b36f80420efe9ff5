//! Writes UBL from a JSON invoice, in the profile of its channel.
//!
//! Whatever differs between channels comes from the profile's [`WritingChoices`]. The written XML then
//! goes through the checks that every XML invoice gets, so no rule is described twice. The `rules` module
//! here only reports the commonest gaps earlier, in terms of the JSON's fields.

mod assumptions;
mod choices;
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
use kwit_core::{Amount, Channel, Figures};
use rust_decimal::Decimal;

use self::entries::Entries;
pub(super) use self::{
    choices::{BusinessProcess, SellerWithoutTaxId, Words, WritingChoices},
    entries::Category,
    ids::{Id, Ids, UnplacedIds, as_registered},
    notes::SubjectNote,
    parties::{Endpoint, Locality, TradeParty},
    terms::{DiscountOffer, SKONTO, find_skonto},
};
use super::Profile;
use crate::{
    Document, MAX_WRITTEN_BYTES,
    model::{Invoice, InvoiceType, JsonReport, Originals, Sums, Xml},
};

const UBL: &str = "urn:oasis:names:specification:ubl:schema:xsd";

/// Everything that the parts of the document are written from.
pub(super) struct Writer<'a> {
    pub invoice: &'a Invoice,
    pub sums: &'a Sums<'a>,
    pub entries: Entries<'a>,
    choices: &'a WritingChoices,
    /// Only for naming the channel in messages.
    channel: Channel,
}

/// The document is fit to send only if `report` holds no error afterwards.
pub(crate) fn document(
    invoice: &Invoice,
    sums: &Sums<'_>,
    originals: &Originals,
    profile: &Profile,
    now: Timestamp,
    report: &mut JsonReport,
) -> Option<Document> {
    let (channel, choices) = (profile.channel, &profile.writing);
    let writer = Writer { invoice, sums, entries: Entries::of(invoice, sums), choices, channel };
    writer.check(report);
    let name = if writer.entries.is_credit { "CreditNote" } else { "Invoice" };
    let root = format!(
        r#"{name} xmlns="{UBL}:{name}-2" xmlns:cac="{UBL}:CommonAggregateComponents-2" xmlns:cbc="{UBL}:CommonBasicComponents-2""#
    );
    let written = Xml::document(&root, MAX_WRITTEN_BYTES, |xml| {
        writer.header(xml);
        writer.references(xml, originals);
        writer.parties(xml);
        writer.delivery(xml);
        writer.payment(xml);
        writer.totals(xml);
        writer.lines(xml);
    });
    let mut document = written.checked(channel, now, report)?;
    let Figures { amounts, booking, .. } = &mut document.facts.figures;
    let rates = [Some(&sums.after), sums.before.as_ref()].map(|state| Some(state?.exchange_rate?.0));
    if let (Some(amounts), [Some(rate), former]) = (amounts, rates)
        && former.is_none_or(|former| former == rate)
    {
        booking.conversion = super::booking::conversion(amounts, Some(rate));
    }
    Some(document)
}

impl Writer<'_> {
    fn header(&self, xml: &mut Xml) {
        let invoice = self.invoice;
        xml.fixed("cbc:CustomizationID", self.choices.specification_id);
        match self.choices.business_process {
            BusinessProcess::Omitted => {}
            BusinessProcess::Fixed(process) => xml.fixed("cbc:ProfileID", process),
            BusinessProcess::FromInvoice { field, value } => {
                xml.copy("cbc:ProfileID", field, Some(value(invoice)))
            }
        }
        xml.copy("cbc:ID", "number", Some(&invoice.number));
        xml.copy("cbc:IssueDate", "issue_date", Some(invoice.issue_date));
        if self.entries.is_credit {
            xml.fixed("cbc:CreditNoteTypeCode", "381");
        } else {
            xml.copy("cbc:DueDate", "payment/due_date", self.due_date());
            let is_advance = invoice.kind() == InvoiceType::Advance;
            xml.fixed("cbc:InvoiceTypeCode", if is_advance { self.choices.advance_type_code } else { "380" });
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
        // The standard has room for one delivery note. Any others are written as notes.
        reference(xml, "cac:DespatchDocumentReference", "delivery_notes/0", invoice.delivery_notes.first());
        reference(
            xml,
            "cac:ContractDocumentReference",
            "contract/number",
            invoice.contract.as_ref().map(|it| &it.number),
        );
    }

    /// The currency that VAT is paid in, where the channel or the invoice says.
    fn vat_currency(&self) -> Option<&str> {
        self.choices.vat_currency.or(self.invoice.vat_currency.as_ref().map(|it| it.0.as_str()))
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
