//! What the store knows of a document when a step begins.

use std::time::Duration;

use jiff::tz::TimeZone;
use kwit_core::{
    Invoice, Secret, State,
    billing::{Original, Task},
    waits::{after, before},
};
use kwit_store::{InvoiceFilter, LinkRecord, Paging, SourceDocument, SourceRecord, SourceState, Tx};

use crate::Result;

/// A day begins up to this much earlier than in UTC.
const ZONES: Duration = Duration::from_secs(14 * 3600);
/// A document is taken to have been filed within this time of its issue, if at all.
const FILED_WITHIN: Duration = Duration::from_secs(7 * 24 * 3600);

pub(super) struct Job {
    pub record: SourceRecord,
    pub link: LinkRecord,
    pub task: Task,
    pub invoice: Option<Invoice>,
    /// The accepted invoice that a credit note corrects.
    pub corrected: Option<Invoice>,
    /// Of one that is voided: a store that this one replaces may have filed it.
    pub maybe_filed: bool,
}

impl Job {
    pub fn load(tx: &mut Tx<'_>, link: LinkRecord, record: SourceRecord) -> Result<Self> {
        let it = &record.document;
        let original =
            it.original.as_ref().map(|id| tx.source_document(&it.link(), id)).transpose()?.flatten();
        let (original, corrected) = original.map_or(Ok((Original::Pending, None)), |it| fate(tx, it))?;
        let event = tx.source_events(record.key)?.into_iter().next().map(Secret::new);
        let task = Task { document: it.id.clone(), kind: it.kind, event, original };
        let invoice = match current_invoice(tx, it)? {
            None if it.voided => namesake(tx, it)?,
            current => current,
        };
        let maybe_filed = it.voided && falls_in_lost_time(tx, it)?;
        Ok(Self { record, link, task, invoice, corrected, maybe_filed })
    }
}

/// Only an accepted original is final. One that is rejected or cancelled may be made again with
/// another buyer or rate, and its correction must repeat those.
fn fate(tx: &mut Tx<'_>, original: SourceRecord) -> Result<(Original, Option<Invoice>)> {
    let (invoice, it) = (current_invoice(tx, &original.document)?, original.document);
    let fate = match (invoice.as_ref().map(|invoice| invoice.state), it.state, it.problem) {
        (Some(State::Accepted), ..) => original.memo.map_or(Original::Elsewhere, Original::Filed),
        (Some(State::Resolved), ..) | (None, SourceState::Resolved, _) => Original::Elsewhere,
        (None, SourceState::Skipped, Some(problem)) => Original::Skipped(problem.code),
        _ => Original::Pending,
    };
    Ok((fate, invoice.filter(|invoice| invoice.state == State::Accepted)))
}

/// The invoice that has the document's number: its own, or one that a person handed in after that one
/// was rejected or cancelled. An invoice that a person has dealt with outside Kwit also counts.
pub(super) fn current_invoice(tx: &mut Tx<'_>, document: &SourceDocument) -> Result<Option<Invoice>> {
    let Some(own) = document.invoice_id.map(|id| tx.invoice(id)).transpose()?.flatten() else {
        return Ok(None);
    };
    let namesakes = tx.invoices_numbered(own.account, &own.invoice.number)?;
    let holder =
        namesakes.into_iter().find(|it| it.invoice.kind == own.invoice.kind && it.delivery.owns_number);
    Ok(holder.or(Some(own).filter(|own| own.invoice.state == State::Resolved)).map(|it| it.invoice))
}

/// An invoice that the client has handed in under the document's number.
fn namesake(tx: &mut Tx<'_>, document: &SourceDocument) -> Result<Option<Invoice>> {
    let Some(number) = document.number.clone() else { return Ok(None) };
    let filter =
        InvoiceFilter { client: Some(document.client.clone()), number: Some(number), ..Default::default() };
    let namesakes = tx.invoices(&filter, &Paging::default())?.items;
    Ok(namesakes.into_iter().find(|it| it.delivery.owns_number).map(|it| it.invoice))
}

fn falls_in_lost_time(tx: &mut Tx<'_>, document: &SourceDocument) -> Result<bool> {
    let Some(issued) = document.issue_date.and_then(|day| TimeZone::UTC.to_timestamp(day.into()).ok()) else {
        return Ok(false);
    };
    Ok(tx.has_gap_between(before(issued, ZONES), after(issued, FILED_WITHIN))?)
}
