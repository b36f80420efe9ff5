//! The UBL that a buyer gets on a second channel, of an invoice that is filed in KSeF.

use jiff::Timestamp;
use kwit_core::{Amounts, Channel, Finding, VatCategory};
use memchr::memmem;
use quick_xml::escape::partial_escape;

use super::{Category, Entries, Writer, WritingChoices, ubl};
use crate::{
    Document, Reading,
    en16931::Profile,
    model::{Invoice, JsonReport, Originals, Sums, Vat},
    read_xml,
};

/// How the first network knows an invoice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FiledAs<'a> {
    /// Its name, such as `KSeF`.
    pub network: &'a str,
    pub number: &'a str,
    /// Where anyone can verify the invoice.
    pub link: Option<&'a str>,
}

/// Writes the copy and holds it against `filed`, the FA(3), if that could be written.
pub(crate) fn copy(
    invoice: &Invoice,
    sums: &Sums<'_>,
    originals: &Originals,
    profile: &Profile,
    filed: Option<&Document>,
    now: Timestamp,
    report: &mut JsonReport,
) -> Option<Document> {
    // The VAT is Poland's, whichever country's profile the buyer reads.
    let choices =
        WritingChoices { vat_currency: Some("PLN"), requires_converted_vat: false, ..profile.writing };
    // FA(3) says by a notice that the buyer owes the VAT on a supply abroad, and EN 16931 by a category.
    let buyer_owes_vat = invoice.poland.reverse_charge || invoice.poland.triangular;
    let category = |vat: Vat| match vat.category {
        VatCategory::OutOfScope if buyer_owes_vat => {
            Category::from(Vat { category: VatCategory::ReverseCharge, ..vat })
        }
        _ => vat.into(),
    };
    let (entries, channel) = (Entries::of(invoice, sums, category), profile.channel);
    let writer = Writer { invoice, sums, entries, originals, choices: &choices, channel };
    // What has no place here is in the FA(3), so there are no leftovers to warn of.
    writer.check(report);
    if writer.entries.uses("O") && writer.entries.breakdown.len() > 1 {
        let fault = "mix out_of_scope with other VAT categories, which EN 16931 forbids; split the invoice";
        report.conflict("/lines", fault);
    }
    let copy = writer.with_exchange_rate(ubl::write(&writer).checked(channel, now, report)?);
    let amounts =
        filed.and_then(|it| it.facts.figures.amounts.as_ref()).filter(|_| report.error_count() == 0);
    if let Some((filed, own)) = amounts.zip(copy.facts.figures.amounts.as_ref()) {
        compare(filed, own, report);
    }
    Some(copy)
}

fn compare(filed: &Amounts, own: &Amounts, report: &mut JsonReport) {
    let figures =
        |it: &Amounts| [it.net, it.vat, it.converted_vat, Some(it.gross)].map(Option::unwrap_or_default);
    let names = ["net amount", "VAT", "VAT in PLN", "total"];
    let mut pairs = names.into_iter().zip(figures(filed).into_iter().zip(figures(own)));
    if let Some((name, (filed, own))) = pairs.find(|(_, (filed, own))| filed != own) {
        let message =
            format!("the {name} would be {own}, but KSeF gets {filed}; send this one without a copy");
        report.error("copy-amounts", "/copy_to_channel", message);
    }
}

/// Adds the first network's number to the bytes of [`Reading::copy`], as a supporting document (BG-24),
/// and checks the result as [`read_xml`] does.
pub fn mark_as_filed(copy: &[u8], filed: &FiledAs<'_>, channel: Channel, now: Timestamp) -> Reading {
    // In invoices and credit notes alike, Kwit writes nothing between that group's place and the seller.
    // No text can pass for this tag, since a `<` in text is escaped.
    let Some(place) = memmem::find(copy, b"\t<cac:AccountingSupplierParty>\n") else {
        let finding = Finding::error("unknown-document", "expected the UBL that Kwit has written as a copy");
        return Reading::refused(Some(channel), vec![finding]);
    };
    let link = filed.link.map(partial_escape).map(|link| {
        format!(
            "\t\t<cac:Attachment>\n\t\t\t<cac:ExternalReference>\n\t\t\t\t<cbc:URI>{link}</cbc:URI>\n\
             \t\t\t</cac:ExternalReference>\n\t\t</cac:Attachment>\n"
        )
    });
    let reference = format!(
        "\t<cac:AdditionalDocumentReference>\n\t\t<cbc:ID>{}</cbc:ID>\n\
         \t\t<cbc:DocumentDescription>{}</cbc:DocumentDescription>\n{}\t</cac:AdditionalDocumentReference>\n",
        partial_escape(filed.number),
        partial_escape(filed.network),
        link.unwrap_or_default()
    );
    read_xml([&copy[..place], reference.as_bytes(), &copy[place..]].concat(), Some(channel), now)
}
