//! The page that comes before an export which is empty or leaves something out.

use kwit_engine::Coverage;
use maud::html;

use super::{
    inbox, invoices,
    session::PageRequest,
    ui::{self, Screen, Tone},
};

/// In the link that leads on from this page to the file.
const SEEN: &str = "seen";

/// `None` if the file can be sent at once. `path` is the export's own.
pub(super) fn page(request: &PageRequest, path: &str, coverage: &Coverage) -> Option<Screen> {
    let notes = coverage.notes();
    if notes.is_empty() || (request.form.has(SEEN) && !coverage.is_empty) {
        return None;
    }
    let query = coverage.period.query();
    let body = html! {
        @for note in &notes { (ui::notice(Tone::Warn, ui::prose(note))) }
        div .row {
            @if !coverage.is_empty {
                a .button.primary href=(request.form.with(SEEN, Some("yes")).link(path)) { "Download the export" }
            }
            @if coverage.left_out.received > 0 { a .button href={ (inbox::PATH) (query) } { "Show the received invoices" } }
            @if coverage.left_out.sent > 0 { a .button href={ (invoices::PATH) (query) } { "Show the sent invoices" } }
        }
    };
    Some(Screen::new(
        if coverage.is_empty { "Nothing to export" } else { "What this export leaves out" },
        body,
    ))
}
