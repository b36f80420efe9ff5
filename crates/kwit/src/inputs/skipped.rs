//! The files that were found and not taken, each with its reason.

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::json;

use crate::output::{Output, note};

pub(super) struct Skip {
    pub file: String,
    pub reason: Reason,
}

pub enum Reason {
    Hidden,
    OtherExtension,
    PlainPdf,
    NotPdf,
    NotAFile,
    LinkLoop,
    Receipts,
    /// With the file that holds the same invoice.
    SameInvoice(String),
}

impl Reason {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Hidden => "hidden",
            Self::OtherExtension => "other-extension",
            Self::PlainPdf | Self::NotPdf => "no-invoice-inside",
            Self::NotAFile => "not-a-file",
            Self::LinkLoop => "link-loop",
            Self::Receipts => "receipts-folder",
            Self::SameInvoice(_) => "same-invoice-twice",
        }
    }

    pub fn message(&self) -> String {
        match self {
            Self::Hidden => "It is hidden.",
            Self::OtherExtension => "Its name does not end in .xml, .json, .jsonl, .ndjson, .pdf or .zip.",
            Self::PlainPdf => "It is a PDF with no Factur-X or ZUGFeRD invoice inside.",
            Self::NotPdf => "It is named as a PDF, but is not one.",
            Self::NotAFile => "It is a pipe, a socket or a device.",
            Self::LinkLoop => "It is a link to a folder that is being read already.",
            Self::Receipts => "It is the folder for the receipts.",
            Self::SameInvoice(other) => return format!("It holds the same invoice as {other}."),
        }
        .to_owned()
    }
}

/// Filled as the entries are read, which may be on another thread.
#[derive(Clone, Default)]
pub struct Skipped(Arc<Mutex<Vec<Skip>>>);

impl Skipped {
    pub(super) fn add(&self, skip: Skip) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(skip);
    }

    /// Names each on stderr, since programs take every row on stdout for an invoice. Says how many
    /// there were.
    pub fn tell(self, out: Output) -> usize {
        let skips = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        for Skip { file, reason } in &skips {
            let (code, message) = (reason.code(), reason.message());
            note(match out.json {
                true => json!({"file": file, "skipped": code, "message": message}).to_string(),
                false => format!("{file}  skipped  {message} [{code}]").replace('\n', " "),
            });
        }
        skips.len()
    }
}
