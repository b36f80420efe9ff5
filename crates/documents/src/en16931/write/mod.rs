//! Writes UBL or CII from a JSON invoice, in the profile of its channel.
//!
//! What the invoice says is decided once, by the [`Writer`] and the profile's [`WritingChoices`]. `ubl` and
//! `cii` only spell it. The written XML then goes through the checks that every XML invoice gets, so no rule
//! is described twice. The `rules` module here only reports the commonest gaps earlier, in terms of the
//! JSON's fields.

mod assumptions;
mod choices;
mod cii;
mod copy;
mod delivery;
mod entries;
mod header;
mod ids;
mod lines;
mod notes;
mod parties;
mod payment;
mod rules;
mod terms;
mod totals;
mod ubl;

use jiff::Timestamp;
use kwit_core::{Channel, Figures};
use quick_xml::escape::partial_escape;

pub use self::copy::{FiledAs, mark_as_filed};
use self::entries::Entries;
pub(super) use self::{
    choices::{BusinessProcess, SellerWithoutTaxId, Words, WritingChoices},
    entries::Category,
    ids::{Id, Ids, UnplacedIds, as_registered},
    notes::SubjectNote,
    parties::{Endpoint, Locality, TradeParty},
    terms::{DiscountOffer, SKONTO, find_skonto},
};
pub(crate) use self::{copy::copy, lines::has_unit_code};
use super::{Profile, hybrid};
use crate::{
    Document, OutputFormat, Reading,
    model::{Invoice, JsonReport, Originals, Sums, Xml},
};

/// Everything that the parts of the document are written from.
pub(super) struct Writer<'a> {
    pub invoice: &'a Invoice,
    pub sums: &'a Sums<'a>,
    pub entries: Entries<'a>,
    originals: &'a Originals,
    choices: &'a WritingChoices,
    /// Only for naming the channel in messages.
    channel: Channel,
}

/// The document is fit to send only if `report` holds no error afterwards. For a hybrid PDF it is the XML
/// to embed, and `profile` is the channel's profile for those.
pub(crate) fn document(
    invoice: &Invoice,
    sums: &Sums<'_>,
    originals: &Originals,
    profile: &'static Profile,
    format: OutputFormat,
    now: Timestamp,
    report: &mut JsonReport,
) -> Option<Document> {
    let (channel, choices) = (profile.channel, &profile.writing);
    let entries = Entries::of(invoice, sums, Category::from);
    let writer = Writer { invoice, sums, entries, originals, choices, channel };
    writer.check(report);
    writer.check_leftovers(report);
    let document = match format {
        OutputFormat::Ubl => ubl::write(&writer).checked(channel, now, report),
        OutputFormat::Cii => {
            writer.check_room_in_cii(profile.cii_schema, report);
            cii::write(&writer).checked(channel, now, report)
        }
        OutputFormat::FacturX => cii::write(&writer)
            .checked_by(channel, report, |xml| Reading::as_it_came(hybrid::check_xml(&xml, profile), xml)),
    };
    document.map(|document| writer.with_exchange_rate(document))
}

impl Writer<'_> {
    /// The document has no place for the rate, so its reader could not convert the net amounts.
    fn with_exchange_rate(&self, mut document: Document) -> Document {
        let Figures { amounts, booking, .. } = &mut document.facts.figures;
        let states = [Some(&self.sums.after), self.sums.before.as_ref()];
        if let (Some(amounts), [Some(rate), former]) = (amounts, states.map(|it| Some(it?.exchange_rate?.0)))
            && former.is_none_or(|former| former == rate)
        {
            booking.conversion = super::booking::conversion(amounts, Some(rate));
        }
        document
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
}

/// A value that is the user's on some invoices and the writer's own on others.
struct Value {
    /// The JSON field that findings about it are reported at, if it is the user's.
    field: Option<&'static str>,
    text: String,
}

impl Value {
    fn given(field: &'static str, text: impl ToString) -> Self {
        Self { field: Some(field), text: text.to_string() }
    }

    fn own(text: impl ToString) -> Self {
        Self { field: None, text: text.to_string() }
    }

    fn write(&self, xml: &mut Xml, name: &str) {
        match self.field {
            Some(field) => xml.copy(name, field, Some(&self.text)),
            None => xml.markup(format_args!("<{name}>{}</{name}>", partial_escape(&self.text))),
        }
    }
}
