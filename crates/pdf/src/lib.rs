//! Readable copies of invoices, with their QR codes, and hybrid PDFs.
//!
//! A copy is made in three steps, each ignorant of the one before: a reader (`fa3`, `en16931`) turns the
//! document into a `view` that names no format, `layout` sets the view on A4 pages, and `paint`
//! writes the pages as PDF. For a hybrid, `paint` also embeds the XML, and `xmp` declares it.

mod element;
mod en16931;
mod fa3;
#[cfg(test)]
mod fixture;
mod font;
mod language;
mod layout;
mod logo;
mod notation;
mod paint;
mod view;
mod xml;
mod xmp;

use std::collections::BTreeSet;

use kwit_core::{Environment, Qr, spec::Label};
use kwit_documents::{Addressee, Syntax};

use en16931::Purpose;

pub use kwit_core::Language;
pub use language::Wording;
pub use logo::{BadLogo, Logo};

/// The specification identifier (BT-24) of Factur-X's profile EN 16931.
const EN_16931: &str = "urn:cen.eu:en16931:2017";

/// What a copy shows beyond the document itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stamp {
    /// `None` until the network has given the invoice a number.
    pub network_id: Option<NetworkId>,
    /// Each link that is present is drawn as a QR code, on an FA(3) invoice only.
    pub qr: Qr,
    /// Puts a band across the top of every page.
    pub unfiled: Option<Unfiled>,
    /// Anything but production puts a note on every page that the invoice has no legal effect.
    pub environment: Option<Environment>,
    /// Stands above the title on the first page.
    pub logo: Option<Logo>,
}

/// Why a copy is not that of a filed invoice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unfiled {
    NotYet,
    /// Issued offline. It is a valid invoice, which has yet to get its number.
    Offline,
    Rejected,
    Cancelled,
    DealtWithElsewhere,
}

/// The network's number for an invoice, and what that network calls it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NetworkId {
    pub label: Label,
    pub value: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the document cannot be decoded: {0}")]
    Encoding(String),
    #[error("the document is not well-formed XML: {0}")]
    Xml(String),
    #[error("the document is not an FA(3), UBL or CII invoice: {0}")]
    Format(String),
    #[error("only a CII invoice in the profile EN 16931 can be put into a hybrid PDF")]
    NotEmbeddable,
    #[error("a link of {0} bytes is too long for a QR code")]
    LinkTooLong(usize),
    #[error("the PDF could not be written: {0}")]
    Write(String),
}

/// Makes an A4 copy of an FA(3), UBL or CII invoice. The same arguments always give the same bytes.
///
/// With no language given, FA(3) is in Polish for a buyer with a NIP and otherwise in the buyer's language,
/// and the others are in English. A Factur-X PDF is its own copy and is returned as it is, unless it has to be marked as unfiled.
///
/// This is CPU work that grows with the invoice, so async callers should run it on a blocking thread.
pub fn render(file: &[u8], stamp: &Stamp, language: impl Into<Option<Language>>) -> Result<Vec<u8>, Error> {
    if kwit_documents::is_pdf(file) {
        if stamp.unfiled.is_none() {
            return Ok(file.to_vec());
        }
        let xml = kwit_documents::embedded_invoice(file).map_err(|finding| Error::Format(finding.message))?;
        return render_xml(&xml, stamp, language.into());
    }
    render_xml(file, stamp, language.into())
}

fn render_xml(file: &[u8], stamp: &Stamp, language: Option<Language>) -> Result<Vec<u8>, Error> {
    let text = kwit_documents::decode_xml(file).map_err(|finding| Error::Encoding(finding.message))?;
    let document = xml::parse(&text)?;
    let root = document.root_element().tag_name();
    let (namespace, name) = (root.namespace().unwrap_or("no namespace"), root.name());

    let (view, stamp, language) = if fa3::is_root(namespace, name) {
        // Whoever receives an invoice from KSeF has a NIP, so received ones stay in Polish.
        let of_buyer = || Some(Addressee::read(file).filter(|buyer| !buyer.can_fetch)?.language());
        let language = language.or_else(of_buyer).unwrap_or(Language::Polish);
        (fa3::read(&document, language)?, stamp.clone(), language)
    } else if en16931::is_root(namespace, name) {
        let language = language.unwrap_or(Language::English);
        (
            en16931::read(&document, language, Purpose::Copy),
            Stamp { qr: Qr::default(), ..stamp.clone() },
            language,
        )
    } else {
        return Err(Error::Format(format!("its root is `{name}` in {namespace}")));
    };
    let pages = layout::pages(&view, &stamp, language)?;
    paint::document(&pages, &view.name(), language, None)
}

/// Makes a Factur-X or ZUGFeRD invoice: a PDF/A-3b that holds `xml` unchanged, with pages drawn from it.
/// `xml` is CII in the profile EN 16931. The same arguments always give the same bytes.
///
/// With no language given it is in the buyer's. Like [`render`], this is CPU work.
pub fn hybrid(
    xml: &[u8],
    language: Option<Language>,
    logo: Option<&Logo>,
    environment: Option<Environment>,
) -> Result<Vec<u8>, Error> {
    let routing = kwit_documents::routing(xml).ok();
    let routing = routing.filter(|it| it.syntax == Syntax::Cii && it.customization_id == EN_16931);
    let routing = routing.ok_or(Error::NotEmbeddable)?;
    let issue_date = routing.issue_date;
    let language = language.unwrap_or_else(|| Addressee::of_routing(routing).language());
    let text = kwit_documents::decode_xml(xml).map_err(|finding| Error::Encoding(finding.message))?;
    let view = en16931::read(&xml::parse(&text)?, language, Purpose::Hybrid);
    // The pages may say nothing of the invoice that the XML does not, so they bear no network's number.
    let stamp = Stamp { environment, logo: logo.cloned(), ..Stamp::default() };
    let pages = layout::pages(&view, &stamp, language)?;
    let pdf = paint::document(&pages, &view.name(), language, Some(paint::Embedded { xml, issue_date }))?;
    xmp::with_factur_x(&pdf).ok_or_else(|| Error::Write("its metadata cannot be extended".to_owned()))
}

/// The characters of `text` that a page can show only as U+FFFD.
pub fn undrawable(text: &str) -> BTreeSet<char> {
    let is_lacking = |it: &char| !it.is_ascii() && font::Weight::Regular.lacks(*it);
    layout::printable(text).chars().filter(is_lacking).collect()
}
