//! Checks a hybrid PDF, Factur-X or ZUGFeRD, by the invoice inside it.

use kwit_core::{Channel, Finding};

use super::{
    CheckResult, Profile, Syntax, admission, doubts, facts, form::Schema, invoice::Invoice, pdf, profiles,
    read, rules, terms::SPECIFICATION,
};
use crate::{report::XmlReport, xml::DecodedXml};

/// The lines of findings are those of the embedded XML.
pub(crate) fn check_pdf(pdf: &[u8], asked: Option<Channel>) -> CheckResult {
    let result = pdf::embedded_invoice(pdf).and_then(|xml| {
        let decoded = DecodedXml::decode(&xml, &mut XmlReport::default())?;
        let profile =
            asked.map(|channel| admission::admit(channel, Syntax::FacturX, pdf.len())).transpose()?;
        Ok(check(&decoded, profile))
    });
    result.unwrap_or_else(|finding| CheckResult::refused(asked, finding))
}

/// Checks the XML that is to be embedded in a PDF, by the channel's profile for those.
pub(super) fn check_xml(xml: &[u8], profile: &'static Profile) -> CheckResult {
    match DecodedXml::decode(xml, &mut XmlReport::default()) {
        Ok(decoded) => check(&decoded, Some(profile)),
        Err(finding) => CheckResult::refused(Some(profile.channel), finding),
    }
}

fn check(decoded: &DecodedXml<'_>, asked: Option<&'static Profile>) -> CheckResult {
    let mut report = XmlReport::default();
    let Some(tree) = read::tree(decoded, Syntax::FacturX, Schema::D22B, &mut report) else {
        let channel = asked.map(|profile| profile.channel);
        return CheckResult { channel, findings: report.finish(&decoded.text), facts: None };
    };
    let invoice = Invoice::new(tree.root());
    let declared = profiles::declared_by(invoice.root.text(SPECIFICATION));
    // Factur-X and ZUGFeRD are one format, which names no country. So a profile may go by the content.
    let claiming = || {
        profiles::ALL
            .iter()
            .copied()
            .find(|profile| profile.claims_hybrid_pdf.is_some_and(|claims| claims(&invoice)))
    };
    let mut profile = asked.or(declared).or_else(claiming);
    rules::check(&invoice, profile, &mut report);
    if !report.has_errors() {
        doubts::check(&invoice, &mut report);
    }
    // An XRechnung in a PDF, for example, is a good invoice, but the XML beside it may be the one to send.
    if let Some(profile) = profile.take_if(|it| asked.is_none() && it.claims_hybrid_pdf.is_none()) {
        let message = match (profile.channel, profile.hybrid_pdf) {
            (channel, None) => admission::pdf_not_taken(channel),
            (channel, Some(_)) => format!(
                "found a hybrid PDF, which Kwit mails only if you name the channel {channel}; for a public \
                 buyer or Peppol, hand in the XML that is embedded in it"
            ),
        };
        report.file(Finding::warning("pdf-not-sendable", message));
    }
    let facts = profile.filter(|_| !report.has_errors()).and_then(|it| facts::of(&invoice, it, &mut report));
    let channel = profile.map(|profile| profile.channel);
    CheckResult { channel, findings: report.finish(&decoded.text), facts }
}
