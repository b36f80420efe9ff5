//! Judges a hybrid PDF, Factur-X or ZUGFeRD, by the invoice inside it.

use kwit_core::{Channel, Finding};

use super::{
    CheckResult, Syntax, facts,
    form::Schema,
    invoice::Invoice,
    pdf, profile, read, rules,
    terms::{LEGAL_ID, SPECIFICATION},
};
use crate::{report::XmlReport, xml::DecodedXml};

/// The lines of findings are those of the embedded XML.
pub(crate) fn check_pdf(pdf: &[u8], asked: Option<Channel>) -> CheckResult {
    let result = pdf::embedded_invoice(pdf).and_then(|xml| {
        let decoded = DecodedXml::decode(&xml, &mut XmlReport::default())?;
        profile::refusal(asked, Syntax::FacturX, pdf.len()).map_or_else(|| Ok(check(&decoded, asked)), Err)
    });
    result.unwrap_or_else(|finding| CheckResult::refused(asked, finding))
}

fn check(decoded: &DecodedXml<'_>, asked: Option<Channel>) -> CheckResult {
    let mut report = XmlReport::default();
    let Some(tree) = read::tree(decoded, Syntax::FacturX, Schema::D22B, &mut report) else {
        return CheckResult { channel: asked, findings: report.finish(&decoded.text), facts: None };
    };
    let invoice = Invoice::new(tree.root());
    let declared = profile::declared_channel(invoice.root.text(SPECIFICATION));
    let mut channel = asked.or(declared).or_else(|| implied_channel(&invoice));
    rules::check(&invoice, channel, &mut report);
    // An XRechnung in a PDF is a good invoice, though Kwit has no way to send it.
    if let Some(obstacle) = channel.and_then(profile::pdf_obstacle) {
        report.file(Finding::warning("pdf-not-sendable", obstacle));
        channel = None;
    }
    let facts = channel.filter(|_| !report.has_errors()).and_then(|it| facts::of(&invoice, it, &mut report));
    CheckResult { channel, findings: report.finish(&decoded.text), facts }
}

/// Factur-X and ZUGFeRD are one format, which names no country. So a French seller makes it French.
fn implied_channel(invoice: &Invoice<'_>) -> Option<Channel> {
    let has_siren = invoice.seller.in_scheme(LEGAL_ID, "0002").is_some();
    (has_siren || invoice.seller.country() == "FR").then_some(Channel::FrPa)
}
