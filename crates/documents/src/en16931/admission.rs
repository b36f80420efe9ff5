//! Whether a channel takes a file of some syntax and size, before anything in the file is checked.

use kwit_core::{Channel, Finding};

use super::{Profile, Syntax, profiles};
use crate::format::Format;

/// The largest file that any channel takes.
pub(crate) const MAX_BYTES: usize = 100_000_000;

/// The profile to check the file by, or else the reason why the channel does not take such a file.
pub(super) fn admit(channel: Channel, syntax: Syntax, size: usize) -> Result<&'static Profile, Finding> {
    let mismatch = |message: String| Err(Finding::error("channel-mismatch", message));
    let profile = match Format::of(channel) {
        Format::En16931(profile) => profile,
        Format::Fa3 => return mismatch(format!("found {syntax}; {channel} takes only FA(3)")),
    };
    let checking = match profile.hybrid_pdf {
        _ if syntax != Syntax::FacturX => profile,
        Some(hybrid) => hybrid,
        None => return mismatch(pdf_not_taken(channel)),
    };
    if size > profile.max_bytes {
        let message = format!("the invoice has {size} bytes; {channel} takes at most {}", profile.max_bytes);
        return Err(Finding::error("too-large", message));
    }
    Ok(checking)
}

/// The message for a hybrid PDF that is meant for a channel which takes none.
pub(super) fn pdf_not_taken(channel: Channel) -> String {
    format!(
        "found a hybrid PDF (Factur-X or ZUGFeRD), which Kwit sends only to {}; for {channel}, hand in the \
         XML that is embedded in it",
        profiles::channels(|profile| profile.hybrid_pdf.is_some())
    )
}
