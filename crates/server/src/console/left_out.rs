//! The page that comes before an export which is empty or leaves something out.

use kwit_engine::{Coverage, LeftOut};
use maud::html;

use super::{
    inbox, invoices,
    session::PageRequest,
    ui::{self, Screen, Tone, words::number},
};

/// In the link that leads on from this page to the file.
const SEEN: &str = "seen";

/// `None` if the file can be sent at once. `path` is the export's own.
pub(super) fn page(request: &PageRequest, path: &str, coverage: &Coverage) -> Option<Screen> {
    let LeftOut { received, sent, documents, receipts } = coverage.left_out;
    let notes = [
        (received, t!("Received invoices that are not in this export: {count}.", count = number(received))),
        (sent, t!("Sent invoices that are not in this export: {count}.", count = number(sent))),
        (
            documents,
            t!(
                "Invoices with no document in this export: {count}. A correction's is written only once its original has a number.",
                count = number(documents)
            ),
        ),
        (
            receipts,
            t!(
                "Invoices with no receipt in this export: {count}. They are not accepted yet, their receipt has not come, or a person marked them as filed.",
                count = number(receipts)
            ),
        ),
    ];
    let notes: Vec<_> = notes.into_iter().filter(|(count, _)| *count > 0).map(|(_, note)| note).collect();
    if !coverage.is_empty && (notes.is_empty() || request.form.has(SEEN)) {
        return None;
    }
    let query = coverage.period.query();
    let body = html! {
        @if coverage.is_empty { (ui::notice(Tone::Warn, html! { (t!("There is nothing to export for these filters.")) })) }
        @for note in &notes { (ui::notice(Tone::Warn, html! { (note) })) }
        div .row {
            @if !coverage.is_empty {
                a .button.primary href=(request.form.with(SEEN, Some("yes")).link(path)) { (t!("Download the export")) }
            }
            @if received > 0 { a .button href={ (inbox::PATH) (query) } { (t!("Show the received invoices")) } }
            @if sent > 0 { a .button href={ (invoices::PATH) (query) } { (t!("Show the sent invoices")) } }
        }
    };
    Some(Screen::new(
        if coverage.is_empty { t!("Nothing to export") } else { t!("What this export leaves out") },
        body,
    ))
}
