//! What an upgrade of the store asks about the invoices that an earlier release took in.

use kwit_core::Figures;
use kwit_documents::read_figures;
use kwit_store::{OldInvoice, Readers};

use super::StoredJson;

/// Reads from old documents what was not stored with them.
pub const OLD_READERS: Readers = Readers { sent: read_old_figures, received: kwit_documents::received::read };

/// Reads them from the document or, while a correction has none, from its provisional XML.
fn read_old_figures(old: &OldInvoice) -> Figures {
    let provisional =
        || StoredJson::parse(old.source.as_ref()?).ok()?.provisional_bytes(old.channel, old.created_at);
    match &old.document {
        Some(document) => read_figures(document),
        None => provisional().map(|bytes| read_figures(&bytes)).unwrap_or_default(),
    }
}
