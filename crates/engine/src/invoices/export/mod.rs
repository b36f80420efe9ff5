//! Invoices as files: the `evidence` for one invoice, and the `bulk` export of many with its `coverage`.

mod bulk;
mod columns;
mod coverage;
mod evidence;
mod zip;

use kwit_core::connector::Receipt;

pub use self::{
    bulk::{Export, ExportFormat},
    coverage::{Coverage, LeftOut, Period},
    evidence::Evidence,
};

const LONGEST_NAME: usize = 60;

/// An invoice's number as part of a file name that every system takes.
pub(crate) fn plain(number: &str) -> String {
    number.chars().take(LONGEST_NAME).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect()
}

/// Also the subtype of the document's media type, under `application/`.
pub fn document_extension(bytes: &[u8]) -> &'static str {
    if kwit_documents::is_pdf(bytes) { "pdf" } else { "xml" }
}

pub fn receipt_extension(receipt: &Receipt) -> &'static str {
    let essence = receipt.media_type.split(';').next().unwrap_or_default().trim();
    match essence.rsplit(['/', '+']).next() {
        Some("xml") => "xml",
        Some("json") => "json",
        Some("zip") => "zip",
        Some("pdf") => "pdf",
        Some("plain") => "txt",
        Some("rfc822") => "eml",
        _ => "bin",
    }
}
