//! The files of sent invoices, of their sessions and of received invoices.

use bytes::Bytes;
use jiff::{Timestamp, civil::Date};
use kwit_core::{Id, InvoiceResponse, Sha256, State};
use kwit_store::{Attempt, HistoryEntry, InvoiceKey, SessionName, Tx};
use serde::Serialize;

use super::{ExportSummary, FilePart, json};
use crate::{Error, Result, document_extension, invoices::export::plain, receipt_extension};

/// A piece has at most this many invoices or sessions, and ends with the one that takes it past this many bytes.
const ITEMS_A_PIECE: u32 = 100;
const BYTES_A_PIECE: usize = 2_000_000;

/// The last thing that has been exported.
pub(super) enum Place {
    Sent(InvoiceKey),
    Session(SessionName),
    Received(i64),
}

impl Default for Place {
    fn default() -> Self {
        Self::Sent(InvoiceKey::default())
    }
}

/// An invoice as the API shows it, with all that has happened to it.
#[derive(Serialize)]
struct Record<I> {
    #[serde(flatten)]
    invoice: I,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempts: Option<Vec<Attempt>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<Vec<HistoryEntry>>,
    responses: Vec<InvoiceResponse>,
}

/// The files of one invoice, whose names all begin alike.
struct Files {
    stem: String,
    modified_at: Timestamp,
    files: Vec<FilePart>,
}

/// The files that follow `place`, and the place after them. `None` at the end.
pub(super) fn piece(
    tx: &mut Tx<'_>,
    place: Place,
    summary: &mut ExportSummary,
) -> Result<(Vec<FilePart>, Option<Place>)> {
    let client = summary.client.clone();
    Ok(match place {
        Place::Sent(after) => {
            let keys = tx.sent_after(&client, after, ITEMS_A_PIECE)?;
            tx.read_ahead(keys.iter().copied());
            let (files, last) = gather(keys, |&key| sent(tx, key, summary))?;
            (files, Some(last.map_or(Place::Session(SessionName::default()), Place::Sent)))
        }
        Place::Session(after) => {
            let (files, last) =
                gather(tx.sessions_after(&client, &after, ITEMS_A_PIECE)?, |name| session(tx, name))?;
            (files, Some(last.map_or(Place::Received(0), Place::Session)))
        }
        Place::Received(after) => {
            let (files, last) = gather(tx.received_after(&client, after, ITEMS_A_PIECE)?, |&(_, id)| {
                received(tx, id, summary)
            })?;
            (files, last.map(|(key, _)| Place::Received(key)))
        }
    })
}

/// The files of as many items as make a piece, and the last of those items.
fn gather<T>(
    items: Vec<T>,
    mut files_of: impl FnMut(&T) -> Result<Vec<FilePart>>,
) -> Result<(Vec<FilePart>, Option<T>)> {
    let (mut all, mut size, mut last) = (Vec::new(), 0, None);
    for item in items {
        let files = files_of(&item)?;
        size += files.iter().map(|file| file.bytes.len()).sum::<usize>();
        all.extend(files);
        last = Some(item);
        if size >= BYTES_A_PIECE {
            break;
        }
    }
    Ok((all, last))
}

fn sent(tx: &mut Tx<'_>, key: InvoiceKey, summary: &mut ExportSummary) -> Result<Vec<FilePart>> {
    let it = tx.invoice_at(key)?.invoice;
    // The first folder keeps what was filed apart from what was not.
    let stem = format!("sent/{}/{}", it.state, stem(Some(it.issue_date), &it.number, it.id));
    let mut files = Files { stem, modified_at: it.updated_at, files: Vec::new() };
    let ([document, source], missing) = (tx.packed_files(key)?, &mut summary.missing);
    match document.map(|packed| packed.unpack()).transpose()? {
        Some(bytes) => files.add(document_extension(&bytes), bytes),
        None => missing.documents += 1,
    }
    if let Some(source) = source {
        files.add("source.json", source.unpack()?);
    }
    match (tx.receipt(key)?, it.state) {
        (Some(receipt), _) => files.add(&format!("receipt.{}", receipt_extension(&receipt)), receipt.bytes),
        (None, State::Accepted) if tx.is_receipt_wanted(key)? => missing.receipts += 1,
        (None, State::Accepted) => missing.unobtainable_receipts += 1,
        (None, _) => {}
    }
    missing.verdicts +=
        u64::from(it.state.is_under_way() || matches!(it.state, State::Blocked | State::DeadLetter));
    let responses = files.add_responses(tx, &it.id.to_string(), summary)?;
    let (attempts, history) = (Some(tx.attempts(key)?), Some(tx.history(key)?));
    files.add("json", json(&Record { invoice: &it, attempts, history, responses })?);
    summary.exported.sent += u64::from(it.copy_of.is_none());
    Ok(files.files)
}

fn session(tx: &mut Tx<'_>, name: &SessionName) -> Result<Vec<FilePart>> {
    // A reference is the network's text, and two may look alike once they are made plain.
    let unique = Sha256::of(format!("{} {}", name.account.0, name.reference).as_bytes()).to_string();
    let stem = format!("sent/session-receipts/{}_{unique:.12}", plain(&name.reference));
    let mut files = Files { stem, modified_at: tx.now(), files: Vec::new() };
    if let Some(receipt) = tx.receipt_of_session(name)? {
        files.add(receipt_extension(&receipt), receipt.bytes);
    }
    Ok(files.files)
}

fn received(tx: &mut Tx<'_>, id: Id, summary: &mut ExportSummary) -> Result<Vec<FilePart>> {
    let it = tx.received_invoice(id)?.ok_or(Error::Internal("a listed invoice is not there"))?;
    let about = &it.particulars;
    let stem =
        format!("received/{}", stem(about.issue_date, about.number.as_deref().unwrap_or_default(), id));
    let mut files = Files { stem, modified_at: it.received_at, files: Vec::new() };
    files.add(about.media_type.extension(), tx.received_document(id)?);
    for (number, envelope) in (1..).zip(tx.received_envelopes(id)?) {
        files.add(&format!("envelope-{number}.{}", receipt_extension(&envelope)), envelope.bytes);
    }
    let responses = files.add_responses(tx, &id.to_string(), summary)?;
    files.add("json", json(&Record { invoice: &it, attempts: None, history: None, responses })?);
    summary.exported.received += 1;
    Ok(files.files)
}

/// With a folder for each month. The id makes it unique.
fn stem(day: Option<Date>, number: &str, id: impl std::fmt::Display) -> String {
    let dated = day.map_or("undated/undated".to_owned(), |day| format!("{}/{day}", day.strftime("%Y-%m")));
    format!("{dated}_{}_{id}", plain(number))
}

impl Files {
    fn add(&mut self, ending: &str, bytes: impl Into<Bytes>) {
        let (name, modified_at) = (format!("{}.{ending}", self.stem), self.modified_at);
        self.files.push(FilePart { name, modified_at, bytes: bytes.into(), ends_file: true });
    }

    /// Adds the message of each that has one, numbered by its place in the list that this gives.
    fn add_responses(
        &mut self,
        tx: &mut Tx<'_>,
        invoice: &str,
        summary: &mut ExportSummary,
    ) -> Result<Vec<InvoiceResponse>> {
        let responses = tx.responses_about(invoice)?;
        for (number, response) in (1..).zip(&responses) {
            if let Some(message) = tx.response_document(response.id)? {
                self.add(&format!("response-{number}.{}", document_extension(&message)), message);
            }
            summary.exported.responses += 1;
            summary.missing.response_outcomes += u64::from(response.state.is_under_way());
        }
        Ok(responses)
    }
}
