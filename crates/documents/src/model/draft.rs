//! A JSON invoice from its bytes to its network's format.

use std::borrow::Cow;

use jiff::Timestamp;
use kwit_core::{Channel, Finding, TaxId};
use serde_json::Value;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, schema::Schema},
};

use super::{
    IntakeOptions, Invoice, Original, OriginalRef, Originals, SellerDefaults, Sums, TaxNumber,
    json::{Definitions, Field, Properties, Reader, Record, Source},
    originals,
    report::Report,
    rules,
};
use crate::{Reading, en16931, fa3};

/// A JSON invoice whose every field is well formed. [`Draft::render`] checks it as a whole.
#[derive(Debug, Clone)]
pub struct Draft {
    options: IntakeOptions,
    invoice: Invoice,
    source: Source,
}

/// What rendering needs besides the draft. The same context gives the same bytes.
#[derive(Debug, Clone, Copy)]
pub struct RenderContext<'a> {
    pub now: Timestamp,
    /// From a query or a flag. The draft's own `channel` must not contradict it.
    pub channel: Option<Channel>,
    pub seller_defaults: Option<&'a SellerDefaults>,
    /// One answer for each of [`Draft::originals`]; `None` if the client has no such invoice.
    pub originals: &'a [Option<Original>],
}

impl Draft {
    pub fn parse(bytes: &[u8]) -> Result<Self, Vec<Finding>> {
        let source = Source::decode(bytes).map_err(|finding| vec![finding])?;
        let mut reader = Reader::default();
        let read = reader.object(source.root().map_err(|finding| vec![finding])?, |members, reader| {
            let options = IntakeOptions::take(members, reader);
            options.zip(Invoice::take(members, reader))
        });
        match read {
            Some((options, invoice)) if reader.report.error_count() == 0 => {
                Ok(Self { options, invoice, source })
            }
            _ => Err(reader.report.finish(&source)),
        }
    }

    pub fn options(&self) -> &IntakeOptions {
        &self.options
    }

    /// The content without the intake options, in one spelling that [`Draft::parse`] reads back.
    /// Repeats are recognised by its hash, so it must stay the same from release to release.
    pub fn canonical(&self) -> Vec<u8> {
        let mut content = self.invoice.canonical();
        content.sort_all_objects();
        content.to_string().into_bytes()
    }

    /// As the draft gives it, before any seller defaults.
    pub fn seller_tax_id(&self) -> Option<TaxId> {
        self.invoice.seller.tax_id.as_ref().map(TaxNumber::to_tax_id)
    }

    /// The corrected invoices, then the advances, that must be looked up before rendering.
    pub fn originals(&self) -> Vec<OriginalRef> {
        originals::wanted(&self.invoice)
    }

    /// Checks the invoice and writes it in its channel's format.
    ///
    /// An original that has no `network_id` yet is written as if issued outside the network. The
    /// findings and facts then hold, but the bytes must not be sent: render again when it has one.
    pub fn render(&self, context: &RenderContext<'_>) -> Reading {
        self.write(context.now, context.channel, context.seller_defaults, Some(context.originals))
    }

    /// Like [`Draft::render`], where there is no store. Each of [`Draft::originals`] gets a warning
    /// and a stand-in; if there are any, the bytes must not be sent.
    pub fn preview(
        &self,
        now: Timestamp,
        channel: Option<Channel>,
        defaults: Option<&SellerDefaults>,
    ) -> Reading {
        self.write(now, channel, defaults, None)
    }

    fn write(
        &self,
        now: Timestamp,
        asked: Option<Channel>,
        defaults: Option<&SellerDefaults>,
        found: Option<&[Option<Original>]>,
    ) -> Reading {
        let mut invoice = Cow::Borrowed(&self.invoice);
        if let Some(defaults) = defaults {
            defaults.fill(invoice.to_mut());
        }
        let mut report = Report::default();
        rules::check(&invoice, &mut report);
        let originals = Originals::resolve(&invoice, found, &mut report);
        let sums = Sums::of(&invoice, &mut report);

        let channel = self.options.channel.or(asked);
        if let (Some(own), Some(asked)) = (channel, asked)
            && own != asked
        {
            report.conflict("/channel", format_args!("is {own}, but {asked} was asked for"));
        }
        let mut document = None;
        match channel {
            Some(Channel::PlKsef) => {
                document = fa3::write::document(&invoice, &sums, &originals, now, &mut report)
            }
            Some(channel) => {
                document = en16931::write::document(&invoice, &sums, &originals, channel, now, &mut report)
            }
            None => report.missing("/channel", "say where the invoice goes, such as \"PL-KSEF\""),
        }
        Reading {
            channel,
            document: document.filter(|_| report.error_count() == 0),
            findings: report.finish(&self.source),
        }
    }
}

const ABOUT: &str = "An invoice for Kwit to check, write in its network's format and deliver. \
    BT-n and BG-n are the business terms of EN 16931.";

fn properties(properties: &mut Properties<'_>) {
    IntakeOptions::properties(properties);
    Invoice::properties(properties);
}

/// The JSON Schema of an invoice. It describes the plain spelling of each value.
pub fn json_schema() -> Value {
    Definitions::document("Kwit JSON invoice", ABOUT, properties)
}

impl PartialSchema for Draft {
    fn schema() -> RefOr<Schema> {
        Definitions::openapi(ABOUT, properties).0
    }
}

impl ToSchema for Draft {
    fn name() -> Cow<'static, str> {
        "JsonInvoice".into()
    }

    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.extend(Definitions::openapi(ABOUT, properties).1);
    }
}
