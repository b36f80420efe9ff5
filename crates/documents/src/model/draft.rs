//! A JSON invoice from its bytes to its network's format.

use std::borrow::Cow;

use jiff::{Timestamp, civil::Date};
use kwit_core::{Channel, Doubt, Finding, TaxId};
use rust_decimal::Decimal;
use serde_json::Value;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, schema::Schema},
};

use super::{
    IntakeOptions, Invoice, Original, OriginalRef, Originals, Outputs, SellerDefaults, Sums, TaxNumber,
    copy::Earlier,
    json::{Definitions, ExchangeRate, Field, JsonSource, Properties, Reader, Record},
    originals,
    outputs::Plan,
    report::JsonReport,
    rules,
};
use crate::{
    Content, Reading, en16931, fa3,
    sale::{self, Cancellation, Held},
};

/// Why a correction with `cancel` is refused when its original is not found.
pub const NOTHING_TO_CANCEL: &str = "`cancel` undoes only an invoice that this client has in Kwit, and it has none \
    such for this seller and channel; for another client's, name that `client`, and for one that went another way, give its lines in `correction.before.lines`";

/// A JSON invoice whose every field is well formed. [`Draft::render`] checks it as a whole.
#[derive(Debug, Clone)]
pub struct Draft {
    options: IntakeOptions,
    invoice: Invoice,
    source: JsonSource,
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
    /// The sales that a correction is held against, and takes its terms from.
    pub held: Option<&'a Held<'a>>,
    /// These count in place of the draft's own `format` and `copy_to_channel`.
    pub outputs: Outputs,
}

/// What the writing of an invoice depends on, whether or not there is a store.
#[derive(Clone, Copy)]
struct Setting<'a> {
    now: Timestamp,
    asked: Option<Channel>,
    outputs: Outputs,
    defaults: Option<&'a SellerDefaults>,
    /// `None` where there is no store to look in.
    found: Option<&'a [Option<Original>]>,
    earlier: Earlier<'a>,
    cancelled: Option<&'a Cancellation>,
}

impl Draft {
    pub fn parse(bytes: &[u8]) -> Result<Self, Vec<Finding>> {
        Self::read(JsonSource::decode(bytes).map_err(|finding| vec![finding])?)
    }

    /// Reads back [`Draft::stored`], which may be longer than what was handed in.
    pub fn parse_stored(bytes: &[u8]) -> Result<Self, Vec<Finding>> {
        Self::read(JsonSource::decode_any_size(bytes).map_err(|finding| vec![finding])?)
    }

    fn read(source: JsonSource) -> Result<Self, Vec<Finding>> {
        let mut reader = Reader::default();
        let read = reader.object(source.root().map_err(|finding| vec![finding])?, |members, reader| {
            let options = IntakeOptions::take(members, reader);
            let (has_currency, may_cancel) =
                (members.has("currency", None), members.has("correction", Some("cancel")));
            let invoice = Invoice::take(members, reader);
            if !has_currency && !invoice.as_ref().map_or(may_cancel, |invoice| invoice.correction.cancel) {
                reader.report.field_error("json-required", "/currency", "is missing");
            }
            options.zip(invoice)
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

    pub(crate) fn invoice(&self) -> &Invoice {
        &self.invoice
    }

    /// The content without the intake options, in one spelling. Repeats are recognised by its hash,
    /// so it must stay the same from release to release.
    pub fn canonical(&self) -> Vec<u8> {
        spelled(&self.invoice.clone().without_defaults())
    }

    /// The content as [`Draft::parse_stored`] reads it back. Unlike the canonical form it keeps a default
    /// that was spelled out, which on a correction overrules the original.
    pub fn stored(&self) -> Vec<u8> {
        spelled(&self.invoice)
    }

    pub fn number(&self) -> &str {
        &self.invoice.number.0
    }

    pub fn issue_date(&self) -> Date {
        self.invoice.issue_date
    }

    /// As the draft gives it, before any seller defaults.
    pub fn seller_tax_id(&self) -> Option<TaxId> {
        self.invoice.seller.tax_id.as_ref().map(TaxNumber::to_tax_id)
    }

    /// Whether it says `cancel`. It then has no document until its original is looked up.
    pub fn is_cancellation(&self) -> bool {
        self.invoice.correction.cancel
    }

    pub fn is_settlement(&self) -> bool {
        self.invoice.kind() == super::InvoiceType::Settlement
    }

    /// Whether its figures are right only if the corrections before it are filed.
    pub fn builds_on_earlier_corrections(&self) -> bool {
        self.is_cancellation() || !self.invoice.correction.before.lines.is_empty()
    }

    /// The corrected invoices, then the advances, to look up before rendering.
    pub fn originals(&self) -> Vec<OriginalRef> {
        originals::wanted(&self.invoice)
    }

    /// Checks the invoice and writes it in its channel's format.
    ///
    /// An original that has no `network_id` yet is written as if issued outside the network. The
    /// findings and facts then hold, but the bytes must not be sent: render again when it has one.
    pub fn render(&self, context: &RenderContext<'_>) -> Reading {
        let (nothing, mut report) = (Held::default(), JsonReport::default());
        let held = context.held.unwrap_or(&nothing);
        let (invoice, cancelled) = if self.is_cancellation() {
            match self.cancellation(held, &mut report) {
                Some((invoice, cancelled)) => (Cow::Owned(invoice), Some(cancelled)),
                None => return self.without_document(context.channel, report),
            }
        } else {
            let mut invoice = self.filled(context.seller_defaults);
            if !held.sales.is_empty() {
                invoice.to_mut().inherit(&held.sales, &mut report);
            }
            (invoice, None)
        };
        // In another currency, what else the invoice lacks is beside the point.
        if let Some(error) = held.currency_error(invoice.currency()) {
            report.add(error.at("/currency", None));
            return self.without_document(context.channel, report);
        }
        let sums = Sums::of(&invoice, cancelled.as_ref(), &mut report);
        let earlier: Vec<_> = held.sales.iter().filter_map(|it| it.copy_details()).collect();
        let setting = Setting {
            now: context.now,
            asked: context.channel,
            outputs: context.outputs,
            defaults: context.seller_defaults,
            found: Some(context.originals),
            earlier: Earlier::Known(&earlier),
            cancelled: cancelled.as_ref(),
        };
        let mut reading = self.write(&invoice, &sums, setting, report);
        if cancelled.is_some()
            && reading.document.is_none()
            && let Some(cause) = held.nothing_to_cancel()
        {
            reading.findings = vec![cause];
            self.source.locate(&mut reading.findings);
        }
        let written =
            reading.document.as_ref().filter(|_| !(held.sales.is_empty() && held.advances.is_empty()));
        if let Some(content) = written.and_then(|document| Content::read(&document.bytes)) {
            let content = sale::from_json(content, &invoice, &sums);
            held.check_json(&content, cancelled.is_some(), &mut reading.findings);
            for ((place, amount), advance) in originals::wanted_advances(&invoice).zip(&held.advances) {
                let doubt =
                    advance.zip(amount).and_then(|(sale, amount)| sale.deduction_doubt(&content, amount));
                reading.findings.extend(doubt.map(|it| it.at(format!("/advance_invoices/{place}"), None)));
            }
            self.source.locate(&mut reading.findings);
        }
        reading
    }

    /// Like [`Draft::render`], where there is no store. What would be looked up gets a warning and a
    /// stand-in; if there are any [`Draft::originals`], the bytes must not be sent. A correction that
    /// may inherit from its original has its copy checked, but not returned.
    pub fn preview(
        &self,
        now: Timestamp,
        channel: Option<Channel>,
        defaults: Option<&SellerDefaults>,
        outputs: Outputs,
    ) -> Reading {
        if self.is_cancellation() {
            let mut report = JsonReport::default();
            rules::check_cancellation(&self.invoice, &mut report);
            Originals::resolve(&self.invoice, None, &mut report);
            if let Some(channel) = self.options.channel.or(channel) {
                outputs.plan(channel, &mut report);
            }
            return self.without_document(channel, report);
        }
        let mut invoice = self.filled(defaults);
        let may_inherit = invoice.is_correction() && invoice.corrects.iter().any(|it| !it.outside_network);
        if may_inherit {
            invoice.to_mut().assume_terms();
        }
        let earlier = if may_inherit { Earlier::Unknown } else { Earlier::Known(&[]) };
        let setting =
            Setting { now, asked: channel, outputs, defaults, found: None, earlier, cancelled: None };
        let write = |invoice: &Invoice, mut report| {
            let sums = Sums::of(invoice, None, &mut report);
            let reading = self.write(invoice, &sums, setting, report);
            // Stand-ins for an address must never be sent to.
            Reading { copy: reading.copy.filter(|_| !may_inherit), ..reading }
        };
        let reading = write(&invoice, JsonReport::default());
        let lacks_rate =
            |finding: &Finding| finding.rule == "json-required" && finding.path == "/exchange_rate";
        if !(may_inherit && reading.findings.iter().any(lacks_rate)) {
            return reading;
        }
        let mut report = JsonReport::default();
        let message =
            "`exchange_rate` is left out; sending needs the original to be among the client's invoices";
        report.warning("original-not-checked", "/exchange_rate", message);
        invoice.to_mut().exchange_rate = Some(ExchangeRate(Decimal::ONE));
        let mut reading = write(&invoice, report);
        reading.findings.retain(|finding| finding.rule != Doubt::ExchangeRate.as_str());
        reading
    }

    fn filled(&self, defaults: Option<&SellerDefaults>) -> Cow<'_, Invoice> {
        let mut invoice = Cow::Borrowed(&self.invoice);
        if let Some(defaults) = defaults.filter(|it| it.are_for(&self.invoice.seller)) {
            defaults.fill(invoice.to_mut());
        }
        invoice
    }

    fn cancellation(&self, held: &Held<'_>, report: &mut JsonReport) -> Option<(Invoice, Cancellation)> {
        rules::check_cancellation(&self.invoice, report);
        match held.sales[..] {
            _ if report.error_count() > 0 => {}
            [sale] if held.is_complete => return sale.cancellation(&self.invoice, report),
            [] => report.error("unknown-original", "/corrects/0", NOTHING_TO_CANCEL),
            _ => report.conflict("/corrects", "leads to several invoices, but `cancel` undoes one at a time"),
        }
        None
    }

    fn without_document(&self, asked: Option<Channel>, report: JsonReport) -> Reading {
        Reading::refused(self.options.channel.or(asked), report.finish(&self.source))
    }

    fn write(
        &self,
        invoice: &Invoice,
        sums: &Sums<'_>,
        setting: Setting<'_>,
        mut report: JsonReport,
    ) -> Reading {
        let Setting { now, asked, .. } = setting;
        rules::check(invoice, &mut report);
        let originals = Originals::resolve(invoice, setting.found, &mut report);
        let Some(channel) = self.options.channel.or(asked) else {
            report.missing("/channel", "say where the invoice goes, such as \"PL-KSEF\"");
            return self.without_document(None, report);
        };
        if let Some(asked) = asked.filter(|asked| *asked != channel) {
            report.conflict("/channel", format_args!("is {channel}, but {asked} was asked for"));
        }
        let (document, copy) = match setting.outputs.plan(channel, &mut report) {
            Plan::En16931(profile, format) => {
                (en16931::write::document(invoice, sums, &originals, profile, format, now, &mut report), None)
            }
            Plan::Fa3 { copy } => {
                // The copy's checks start from the faults that are in the JSON itself.
                let second = copy.map(|profile| (profile, report.clone()));
                let document = fa3::write::document(invoice, sums, &originals, now, &mut report);
                let copy = second.and_then(|(profile, mut own)| {
                    let invoice = invoice.for_copy(sums, setting.earlier, setting.defaults);
                    // Its figures are the invoice's, whose faults have been reported.
                    let sums = Sums::of(&invoice, setting.cancelled, &mut JsonReport::default());
                    let filed = document.as_ref().filter(|_| report.error_count() == 0);
                    let copy =
                        en16931::write::copy(&invoice, &sums, &originals, profile, filed, now, &mut own);
                    report.add_of_copy(own, profile.channel);
                    copy
                });
                (document, copy)
            }
        };
        let document = document.filter(|_| report.error_count() == 0);
        let copy = copy.filter(|_| document.is_some());
        Reading { channel: Some(channel), findings: report.finish(&self.source), document, copy }
    }
}

fn spelled(invoice: &Invoice) -> Vec<u8> {
    let mut content = invoice.canonical();
    content.sort_all_objects();
    content.to_string().into_bytes()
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
