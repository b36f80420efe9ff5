//! Readable copies of invoices, with their QR codes.
//!
//! A copy is made in three steps, each ignorant of the one before: a reader (`fa3`) turns the
//! document into a `view` that names no format, `layout` sets the view on A4 pages, and `paint`
//! writes the pages as PDF.

mod fa3;
#[cfg(test)]
mod fixture;
mod font;
mod language;
mod layout;
mod paint;
mod view;

use kwit_core::{Environment, Qr};

pub use language::Language;

/// What a copy shows beyond the document itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stamp {
    /// The KSeF number, once there is one.
    pub network_id: Option<String>,
    /// Each link that is present is drawn as a QR code.
    pub qr: Qr,
    /// Anything but production puts a note on every page that the invoice has no legal effect.
    pub environment: Option<Environment>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the document is not UTF-8: {0}")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("the document is not well-formed XML: {0}")]
    Xml(String),
    #[error("the document is not an FA(3) invoice: {0}")]
    Format(String),
    #[error("a link of {0} bytes is too long for a QR code")]
    LinkTooLong(usize),
    #[error("the PDF could not be written: {0}")]
    Write(String),
}

/// Makes an A4 copy of an FA(3) invoice. The same arguments always give the same bytes.
///
/// This is CPU work that grows with the invoice, so async callers should run it on a blocking thread.
pub fn render(xml: &[u8], stamp: &Stamp, language: Language) -> Result<Vec<u8>, Error> {
    let view = fa3::read(std::str::from_utf8(xml)?, language)?;
    let pages = layout::pages(&view, stamp, language)?;
    paint::document(&pages, &view.name(), language)
}
