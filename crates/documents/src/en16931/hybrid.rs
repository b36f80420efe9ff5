//! Judges a hybrid PDF, Factur-X or ZUGFeRD, by the invoice inside it.

use kwit_core::{Channel, Finding};

use super::{
    Syntax, Verdict, facts,
    form::Edition,
    invoice::Invoice,
    pdf, profile, read, rules,
    terms::{LEGAL_ID, SPECIFICATION},
};
use crate::{report::Report, xml::Saved};

/// The lines of findings are those of the embedded XML.
pub(crate) fn check_pdf(pdf: &[u8], asked: Option<Channel>) -> Verdict {
    let verdict = pdf::embedded_invoice(pdf).and_then(|xml| {
        let saved = Saved::decode(&xml, &mut Report::default())?;
        profile::refusal(asked, Syntax::FacturX, pdf.len()).map_or_else(|| Ok(check(&saved, asked)), Err)
    });
    verdict.unwrap_or_else(|finding| Verdict::refused(asked, finding))
}

fn check(saved: &Saved<'_>, asked: Option<Channel>) -> Verdict {
    let mut report = Report::default();
    let Some(tree) = read::tree(saved, Syntax::FacturX, Edition::D22B, &mut report) else {
        return Verdict { channel: asked, findings: report.finish(&saved.text), facts: None };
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
    Verdict { channel, findings: report.finish(&saved.text), facts }
}

/// Factur-X and ZUGFeRD are one format, which names no country. So a French seller makes it French.
fn implied_channel(invoice: &Invoice<'_>) -> Option<Channel> {
    let has_siren = invoice.seller.in_scheme(LEGAL_ID, "0002").is_some();
    (has_siren || invoice.seller.country() == "FR").then_some(Channel::FrPa)
}
