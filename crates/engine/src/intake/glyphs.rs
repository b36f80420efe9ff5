//! Characters that a hybrid PDF's pages cannot show.

use kwit_core::Finding;
use kwit_documents::Reading;

const LISTED: usize = 5;

/// `reading` has the XML that is to be drawn.
pub(super) fn warn_of_missing(reading: &mut Reading) {
    let xml = reading.document.as_ref().and_then(|it| str::from_utf8(&it.bytes).ok());
    let missing = kwit_pdf::undrawable(xml.unwrap_or_default());
    if missing.is_empty() {
        return;
    }
    let first: Vec<_> =
        missing.into_iter().take(LISTED).map(|it| format!("U+{:04X}", u32::from(it))).collect();
    let message = format!(
        "the PDF's font lacks some of this invoice's characters, such as {}, so its pages show a placeholder for \
         them; the XML inside has them, but for readable pages use Latin, Greek or Cyrillic letters",
        first.join(", ")
    );
    reading.findings.push(Finding::warning("missing-glyphs", message));
}
