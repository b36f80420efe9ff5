//! Which results a dropped file is owed. Each is handed over once, and again only if it has changed.

use std::collections::BTreeMap;

use kwit_core::{Finding, Id, Invoice, Problem, Sha256, State};
use kwit_store::{FileRecord, FileState, Tx};
use serde::Serialize;

use super::FolderLedger;
use crate::{Error, Result, TenantScope, receipt_extension};

/// How many files one turn of writing results takes.
const AT_ONCE: usize = 100;

/// The results of one invoice, in the order in which they appear.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResultKind {
    Pdf,
    /// With its extension.
    Receipt(&'static str),
    Number,
    Result,
}

impl ResultKind {
    pub const ALL: [Self; 10] = [
        Self::Pdf,
        Self::Receipt("xml"),
        Self::Receipt("json"),
        Self::Receipt("zip"),
        Self::Receipt("pdf"),
        Self::Receipt("txt"),
        Self::Receipt("eml"),
        Self::Receipt("bin"),
        Self::Number,
        Self::Result,
    ];

    /// What follows the dropped file's name.
    pub fn suffix(self) -> String {
        match self {
            Self::Pdf => ".pdf".to_owned(),
            Self::Receipt(extension) => format!(".receipt.{extension}"),
            Self::Number => ".number.txt".to_owned(),
            Self::Result => ".result.json".to_owned(),
        }
    }
}

/// A file whose results may be behind.
pub struct OwedResults {
    /// Once its results are made, it is as it will be when they have been handed over.
    pub record: FileRecord,
    invoice: Option<Invoice>,
    receipt: Option<kwit_core::connector::Receipt>,
}

#[derive(Serialize)]
struct ResultFile<'a, T> {
    file: &'a str,
    entry: Option<&'a str>,
    #[serde(flatten)]
    outcome: T,
}

#[derive(Serialize)]
struct NotTaken<'a> {
    state: FileState,
    number: Option<&'a str>,
    problem: Option<&'a Problem>,
    findings: &'a [Finding],
}

impl OwedResults {
    /// Whether a number, receipt or PDF that was written before is no longer true.
    pub fn withdraws_proofs(&self) -> bool {
        self.record.written.copy.is_some()
            && self.record.written.copy != self.invoice.as_ref().and_then(copy_of)
    }
}

impl FolderLedger {
    /// Some of those after the key `after`, in the order of their keys.
    pub async fn owed_results(&self, after: i64) -> Result<Vec<OwedResults>> {
        let folder = self.folder;
        self.engine
            .read(move |_, tx| {
                let records = tx.files_owed_results(folder, after, AT_ONCE)?;
                if records.is_empty() { Ok(Vec::new()) } else { with_invoices(tx, records) }
            })
            .await
    }

    /// Makes the results that are new, and counts a turn if there are any.
    pub async fn make_results(&self, owed: &mut OwedResults) -> Result<Vec<(ResultKind, Vec<u8>)>> {
        if owed.withdraws_proofs() {
            (owed.record.written.copy, owed.record.written.has_receipt) = (None, false);
        }
        let (OwedResults { record, invoice, receipt }, mut made) = (owed, Vec::new());
        let (file, written) = (&record.file, &mut record.written);
        let (summary, body) = match invoice {
            Some(invoice) => {
                let copy = copy_of(invoice);
                if copy.is_some() && copy != written.copy {
                    made.extend(self.pdf(invoice).await?.map(|pdf| (ResultKind::Pdf, pdf)));
                    let number = invoice.network_id.clone().filter(|_| invoice.state == State::Accepted);
                    made.extend(number.map(|number| (ResultKind::Number, number.into_bytes())));
                    written.copy = copy;
                }
                if let Some(receipt) = receipt.take().filter(|_| !written.has_receipt) {
                    made.push((ResultKind::Receipt(receipt_extension(&receipt)), receipt.bytes.into()));
                    written.has_receipt = true;
                }
                // An invoice on its way has no result, unless an earlier one has to be put right.
                let is_told =
                    !invoice.state.is_under_way() || written.result.is_some() || written.copy.is_some();
                (is_told.then(|| summary_of(invoice)), json(file, &*invoice)?)
            }
            None => {
                let (number, problem) = (file.number.as_deref(), file.problem.as_ref());
                let body =
                    json(file, NotTaken { state: file.state, number, problem, findings: &file.findings })?;
                let is_told = matches!(file.state, FileState::Refused | FileState::Skipped);
                (is_told.then(|| Sha256::of(&body).to_string()), body)
            }
        };
        if summary.is_some() && summary != written.result {
            made.push((ResultKind::Result, body));
            written.result = summary;
        }
        written.turn += u32::from(!made.is_empty());
        record.seen = Some(invoice.as_ref().map_or((1, false), |it| (it.version, it.receipt_ready)));
        record.is_followed = invoice.as_ref().is_some_and(|it| !is_finished(it));
        Ok(made)
    }

    /// From here on, the results that were made count as handed over.
    pub async fn note_results(&self, owed: Vec<OwedResults>) -> Result<()> {
        self.write(move |_, tx| Ok(owed.iter().try_for_each(|it| tx.save_written(&it.record))?)).await
    }

    /// Follows those again that had all their results, and that the network or the buyer has since objected to.
    pub async fn follow_late_news(&self) -> Result<()> {
        let folder = self.folder;
        let keys = self.engine.read(move |_, tx| Ok(tx.files_with_late_news(folder)?)).await?;
        if keys.is_empty() { Ok(()) } else { self.write(move |_, tx| Ok(tx.follow_files(&keys)?)).await }
    }

    /// Those that exist, in no particular order.
    pub async fn records(&self, ids: Vec<Id>) -> Result<Vec<FileRecord>> {
        self.engine.read(move |_, tx| Ok(tx.watched_files_with_ids(&ids)?)).await
    }

    /// A document that cannot be drawn must not keep its number and receipt back.
    async fn pdf(&self, invoice: &Invoice) -> Result<Option<Vec<u8>>> {
        match self.engine.invoices(&TenantScope::Operator).pdf(invoice.id, None).await {
            Ok((_, pdf)) => Ok(Some(pdf)),
            Err(error @ Error::Store(_)) => Err(error),
            Err(error) => {
                tracing::warn!(invoice = %invoice.id, cause = error.slug(), "a watched folder gets no PDF for an invoice");
                Ok(None)
            }
        }
    }
}

fn with_invoices(tx: &mut Tx<'_>, records: Vec<FileRecord>) -> Result<Vec<OwedResults>> {
    let ids: Vec<_> = records.iter().filter_map(|it| it.file.invoice_id).collect();
    let invoices: BTreeMap<_, _> =
        tx.invoices_with_ids(&ids)?.into_iter().map(|it| (it.invoice.id, it)).collect();
    let owed = |record: FileRecord| {
        let found = record.file.invoice_id.and_then(|id| invoices.get(&id));
        let proven = found.filter(|it| it.invoice.state == State::Accepted && it.invoice.receipt_ready);
        let receipt = proven.map(|it| tx.receipt(it.key)).transpose()?.flatten();
        Ok(OwedResults { record, invoice: found.map(|it| it.invoice.clone()), receipt })
    };
    records.into_iter().map(owed).collect()
}

/// What its number and PDF stand for, if it has any. An offline invoice goes to the buyer before its verdict.
fn copy_of(invoice: &Invoice) -> Option<String> {
    match invoice.state {
        State::Accepted => Some(format!("accepted {}", invoice.network_id.as_deref().unwrap_or_default())),
        _ => invoice.live_codes().invoice.map(|_| "offline".to_owned()),
    }
}

/// A result is written again when this changes.
fn summary_of(invoice: &Invoice) -> String {
    if invoice.state.is_under_way() {
        return "under way".to_owned();
    }
    let code = invoice.problem.as_ref().map_or("", |problem| &problem.code);
    format!("{} {} {code}", invoice.state, invoice.network_id.as_deref().unwrap_or_default())
}

/// Whether nothing is to come but, rarely, a later objection.
fn is_finished(invoice: &Invoice) -> bool {
    match invoice.state {
        State::Accepted => invoice.receipt_ready && invoice.problem.is_none() && !invoice.rests_on_a_person(),
        state => state == State::Cancelled,
    }
}

fn json(file: &kwit_store::WatchedFile, outcome: impl Serialize) -> Result<Vec<u8>> {
    let result = ResultFile { file: &file.name, entry: file.entry.as_deref(), outcome };
    let mut bytes =
        serde_json::to_vec_pretty(&result).map_err(|_| Error::Internal("a result could not be written"))?;
    bytes.push(b'\n');
    Ok(bytes)
}
