//! Many invoices as one file, made a piece at a time.

use std::collections::{HashSet, VecDeque};

use bytes::Bytes;
use futures_util::{
    Stream, StreamExt,
    stream::{self, BoxStream},
};
use jiff::Timestamp;
use kwit_core::{InvoiceId, words};
use kwit_store::{InvoiceFilter, InvoiceRecord, Paging, Tx};

use super::{
    Coverage,
    columns::COLUMNS,
    document_extension, plain, receipt_extension,
    zip::{File, Zip},
};
use crate::{
    Engine, Invoices, Result, TableFile, TableFormat, TablePart, TenantScope,
    runtime::{WhenBusy, Work, offload},
};

const INVOICES_A_PAGE: u32 = 500;

/// A piece of a ZIP ends with the invoice that takes it past this.
const BYTES_A_PIECE: usize = 2_000_000;

/// The file in a ZIP that says what the ZIP lacks. A whole export has none.
const NOTES_FILE: &str = "LEFT-OUT.txt";

words! {
    /// What an export holds.
    #[derive(Default)]
    pub enum ExportFormat {
        /// The documents and their receipts.
        #[default]
        Zip = "zip",
        /// A table of the invoices.
        Csv = "csv",
        /// The same with semicolons, decimal commas and local times, for a spreadsheet with Polish settings.
        PolishCsv = "csv-pl",
        /// The same table as a workbook.
        Xlsx = "xlsx",
    }
}

/// An export under way. It holds no transaction open, so a slow reader costs the store nothing.
pub struct Export {
    /// Plain ASCII, with its extension.
    pub file_name: String,
    pub media_type: &'static str,
    pub coverage: Coverage,
    pieces: BoxStream<'static, Result<Bytes>>,
}

/// The invoices that are still to be written.
struct Listing {
    engine: Engine,
    filter: InvoiceFilter,
    /// The next page, if there is one.
    paging: Option<Paging>,
    waiting: VecDeque<InvoiceRecord>,
    /// Only with `updated_since`, where an invoice that changes meanwhile comes round again.
    seen: HashSet<InvoiceId>,
}

impl Invoices<'_> {
    /// Reads the first page, so that most faults show before anything has been sent.
    pub async fn export(self, mut filter: InvoiceFilter, format: ExportFormat) -> Result<Export> {
        filter.client = self.tenant.narrow(filter.client)?;
        let counted = filter.clone();
        let of = self.tenant.acting_for(filter.client.as_ref());
        let coverage =
            self.engine.long_read(of.clone(), move |_, tx| Coverage::of_sent(tx, &counted, format)).await?;
        let parts = [
            Some("invoices".to_owned()),
            filter.client.as_ref().map(ToString::to_string),
            filter.issued_from.map(|date| date.to_string()),
            filter.issued_to.map(|date| date.to_string()),
        ];
        let stem = parts.into_iter().flatten().collect::<Vec<_>>().join("_");
        let mut listing = Listing {
            engine: self.engine.clone(),
            filter,
            paging: Some(Paging::first(INVOICES_A_PAGE)),
            waiting: VecDeque::new(),
            seen: HashSet::new(),
        };
        listing.refill().await?;
        let table = match format {
            ExportFormat::Csv => TableFormat::Csv,
            ExportFormat::PolishCsv => TableFormat::PolishCsv,
            ExportFormat::Xlsx => TableFormat::Xlsx,
            ExportFormat::Zip => {
                let pieces = listing.into_zip(of, notes_file(&coverage, self.engine.now())).boxed();
                return Ok(Export {
                    file_name: format!("{stem}.zip"),
                    media_type: "application/zip",
                    coverage,
                    pieces,
                });
            }
        };
        let TableFile { file_name, media_type, pieces } =
            self.engine.table_file(of, (&stem, table), listing.into_table())?;
        Ok(Export { file_name, media_type, coverage, pieces })
    }
}

impl Export {
    /// The file, in pieces. After an error it ends, and what came before is not the whole.
    pub fn into_stream(self) -> BoxStream<'static, Result<Bytes>> {
        self.pieces
    }
}

impl Listing {
    fn into_table(self) -> impl Stream<Item = Result<TablePart>> {
        let rows = stream::try_unfold(self, |mut listing| async move {
            listing.refill().await?;
            let records = std::mem::take(&mut listing.waiting);
            let invoices = records.iter().map(|record| &record.invoice);
            let rows = TablePart::rows(COLUMNS, invoices, |it| listing.engine.time_zone(Some(it.channel)));
            Ok((!records.is_empty()).then_some((rows, listing)))
        });
        stream::iter([Ok(TablePart::sheet("Invoices", COLUMNS))]).chain(rows)
    }

    fn into_zip(self, of: TenantScope, notes: Option<File>) -> impl Stream<Item = Result<Bytes>> {
        stream::try_unfold(Some((self, Box::new(Zip::new()), of, notes)), |state| async move {
            let Some((mut listing, mut zip, of, notes)) = state else { return Ok(None) };
            listing.refill().await?;
            let mut records = std::mem::take(&mut listing.waiting);
            if records.is_empty() {
                let end =
                    offload(move || Result::<_>::Ok([zip.add(notes.as_slice())?, zip.finish()?].concat()));
                return Ok(Some((end.await??.into(), None)));
            }
            let engine = &listing.engine;
            let (files, rest) = engine.read(move |_, tx| Ok((files(tx, &mut records)?, records))).await?;
            let work = Work { of: of.clone(), bytes: files.iter().map(|file| file.bytes.len()).sum() };
            let (piece, zip) =
                engine.on_validator(work, WhenBusy::Wait, move || (zip.add(&files), zip)).await?;
            listing.waiting = rest;
            Ok(Some((piece?.into(), Some((listing, zip, of, notes)))))
        })
    }

    /// Leaves nothing waiting only at the end of the list.
    async fn refill(&mut self) -> Result<()> {
        while self.waiting.is_empty()
            && let Some(paging) = self.paging.take()
        {
            let page = self.engine.page_of_invoices(self.filter.clone(), paging).await?;
            self.paging =
                page.next.map(|cursor| Paging { cursor: Some(cursor), limit: Some(INVOICES_A_PAGE) });
            self.waiting = page.items.into();
            if self.filter.updated_since.is_some() {
                self.waiting.retain(|record| self.seen.insert(record.invoice.id));
            }
        }
        Ok(())
    }
}

fn notes_file(coverage: &Coverage, now: Timestamp) -> Option<File> {
    let text: String = coverage.notes().into_iter().map(|note| note + "\r\n").collect();
    (!text.is_empty()).then(|| File { name: NOTES_FILE.to_owned(), modified_at: now, bytes: text.into() })
}

/// The files of as many of `records` as make one piece.
fn files(tx: &mut Tx<'_>, records: &mut VecDeque<InvoiceRecord>) -> Result<Vec<File>> {
    let (mut files, mut size) = (Vec::new(), 0);
    while size < BYTES_A_PIECE
        && let Some(InvoiceRecord { key, invoice: it, .. }) = records.pop_front()
    {
        // The folder keeps what was filed apart from what was not; the id makes the name unique.
        let stem = format!("{}/{}/{}_{}_{}", it.client, it.state, it.issue_date, plain(&it.number), it.id);
        let document =
            tx.document(it.id)?.map(|bytes| (format!("{stem}.{}", document_extension(&bytes)), bytes));
        let receipt = tx
            .receipt(key)?
            .map(|proof| (format!("{stem}.receipt.{}", receipt_extension(&proof)), proof.bytes));
        for (name, bytes) in document.into_iter().chain(receipt) {
            size += bytes.len();
            files.push(File { name, modified_at: it.updated_at, bytes });
        }
    }
    Ok(files)
}
