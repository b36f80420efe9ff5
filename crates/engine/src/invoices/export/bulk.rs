//! Many invoices as one file, made a piece at a time.

use std::collections::{HashSet, VecDeque};

use bytes::Bytes;
use futures_util::{Stream, stream};
use kwit_core::{InvoiceId, words};
use kwit_store::{InvoiceFilter, InvoiceRecord, Paging, Tx};

use super::{
    Coverage, document_extension, plain, receipt_extension, table,
    zip::{File, Zip},
};
use crate::{
    Engine, Invoices, Result, TenantScope,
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
    }
}

/// An export under way. It holds no transaction open, so a slow reader costs the store nothing.
pub struct Export {
    /// Plain ASCII, with its extension.
    pub file_name: String,
    pub media_type: &'static str,
    pub coverage: Coverage,
    engine: Engine,
    filter: InvoiceFilter,
    /// The next page, if there is one.
    paging: Option<Paging>,
    waiting: VecDeque<InvoiceRecord>,
    /// Only with `updated_since`, where an invoice that changes meanwhile comes round again.
    seen: HashSet<InvoiceId>,
    output: Output,
}

enum Output {
    Zip(Box<Zip>),
    Csv { begun: bool },
    Ended,
}

impl Invoices<'_> {
    /// Reads the first page, so that most faults show before anything has been sent.
    pub async fn export(self, mut filter: InvoiceFilter, format: ExportFormat) -> Result<Export> {
        filter.client = self.tenant.narrow(filter.client)?;
        let counted = filter.clone();
        let of = self.tenant.acting_for(filter.client.as_ref());
        let coverage =
            self.engine.long_read(of, move |_, tx| Coverage::of_sent(tx, &counted, format)).await?;
        let parts = [
            Some("invoices".to_owned()),
            filter.client.as_ref().map(ToString::to_string),
            filter.issued_from.map(|date| date.to_string()),
            filter.issued_to.map(|date| date.to_string()),
        ];
        let (media_type, output) = match format {
            ExportFormat::Zip => ("application/zip", Output::Zip(Box::new(Zip::new()))),
            ExportFormat::Csv => ("text/csv; charset=utf-8", Output::Csv { begun: false }),
        };
        let mut export = Export {
            file_name: format!("{}.{format}", parts.into_iter().flatten().collect::<Vec<_>>().join("_")),
            media_type,
            coverage,
            engine: self.engine.clone(),
            filter,
            paging: Some(Paging::first(INVOICES_A_PAGE)),
            waiting: VecDeque::new(),
            seen: HashSet::new(),
            output,
        };
        export.refill().await?;
        Ok(export)
    }
}

impl Export {
    /// The file, in pieces. After an error it ends, and what came before is not the whole.
    pub fn into_stream(self) -> impl Stream<Item = Result<Bytes>> + Send + 'static {
        stream::try_unfold(self, |mut export| async move {
            Ok(export.next_piece().await?.map(|piece| (piece.into(), export)))
        })
    }

    async fn next_piece(&mut self) -> Result<Option<Vec<u8>>> {
        self.refill().await?;
        let mut records = std::mem::take(&mut self.waiting);
        match std::mem::replace(&mut self.output, Output::Ended) {
            Output::Ended => Ok(None),
            Output::Csv { begun: true } if records.is_empty() => Ok(None),
            Output::Csv { begun } => {
                self.output = Output::Csv { begun: true };
                table::rows(records.iter().map(|record| &record.invoice), !begun).map(Some)
            }
            Output::Zip(mut zip) if records.is_empty() => {
                let notes = self.notes_file();
                offload(move || Ok(Some([zip.add(notes.as_slice())?, zip.finish()?].concat()))).await?
            }
            Output::Zip(mut zip) => {
                let (files, rest) =
                    self.engine.read(move |_, tx| Ok((files(tx, &mut records)?, records))).await?;
                let of = TenantScope::Operator.acting_for(self.filter.client.as_ref());
                let work = Work { of, bytes: files.iter().map(|file| file.bytes.len()).sum() };
                let pack = move || (zip.add(&files), zip);
                let (piece, zip) = self.engine.on_validator(work, WhenBusy::Wait, pack).await?;
                (self.output, self.waiting) = (Output::Zip(zip), rest);
                piece.map(Some)
            }
        }
    }

    fn notes_file(&self) -> Option<File> {
        let text: String = self.coverage.notes().into_iter().map(|note| note + "\r\n").collect();
        let name = NOTES_FILE.to_owned();
        (!text.is_empty()).then(|| File { name, modified_at: self.engine.now(), bytes: text.into() })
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
