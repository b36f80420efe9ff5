//! What a dry run remembers from one chunk to the next.
//!
//! Each chunk is stored and then rolled back. A later chunk may repeat or refer to invoices of an
//! earlier one, so those invoices are stored again inside its transaction.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use kwit_core::Corrected;
use kwit_store::{InvoiceKey, InvoiceRecord, Packed, Tx};

use super::{
    admit::Admitted,
    check::Checked,
    lookups::UnstoredInvoice,
    spool::{Spool, SpoolRange},
};
use crate::Result;

/// Later than that of any stored invoice.
const FIRST_KEY: i64 = i64::MAX / 2;

pub(super) type DryRun = Arc<tokio::sync::Mutex<DryRunMemory>>;

#[derive(Default)]
pub(super) struct DryRunMemory {
    /// In the order in which they were taken.
    taken: Vec<Remembered>,
    /// Places in `taken`, by the invoice's own number and by each that it refers to.
    by_number: BTreeMap<String, Vec<usize>>,
    spool: Spool,
}

struct Remembered {
    record: InvoiceRecord,
    advances: Vec<Corrected>,
    /// Its document and its source.
    files: [Option<SpoolRange>; 2],
}

impl DryRunMemory {
    /// The earlier invoices whose numbers the chunk has or names, and those that are tied to them in turn.
    pub fn met_by<'a>(
        &mut self,
        tx: &mut Tx<'_>,
        chunk: impl IntoIterator<Item = &'a Checked>,
    ) -> Result<Vec<UnstoredInvoice>> {
        let mut numbers = Vec::new();
        for checked in chunk {
            numbers.push(checked.number().to_owned());
            for named in checked.references() {
                numbers.extend(named.number);
                numbers.extend(
                    named.id.map(|id| tx.invoice(id)).transpose()?.flatten().map(|it| it.invoice.number),
                );
            }
        }
        let (mut seen, mut places) = (BTreeSet::new(), BTreeSet::new());
        while let Some(number) = numbers.pop() {
            let found = self.by_number.get(&number).filter(|_| seen.insert(number.clone()));
            for &place in found.into_iter().flatten().filter(|place| places.insert(**place)) {
                numbers.extend(self::numbers(&self.taken[place].record).cloned());
            }
        }
        let mut met = Vec::new();
        for place in places {
            let Remembered { record, advances, files } = &self.taken[place];
            let [document, source] =
                files.map(|range| range.map(|it| self.spool.get(it).map(Packed::from_frame)).transpose());
            let (record, advances) = (record.clone(), advances.clone());
            met.push(UnstoredInvoice { record, advances, document: document?, source: source? });
        }
        Ok(met)
    }

    /// Remembers the invoices that a chunk added.
    pub fn remember(&mut self, tx: &mut Tx<'_>, admitted: &Admitted) -> Result<()> {
        for taken in admitted.results.iter().flatten().filter(|taken| !taken.repeated) {
            let Some(mut record) = tx.invoice(taken.invoice.id)? else { continue };
            let [document, source] = tx
                .packed_files(record.key)?
                .map(|file| file.map(|it| self.spool.put(it.frame())).transpose());
            // Its row, and the one that it waited for, are about to be undone.
            (record.key, record.delivery.awaits) = (InvoiceKey(FIRST_KEY + self.taken.len() as i64), None);
            let advances = admitted.advances.get(&taken.invoice.id).cloned().unwrap_or_default();
            for number in numbers(&record).chain(advances.iter().map(|it| &it.number)) {
                self.by_number.entry(number.clone()).or_default().push(self.taken.len());
            }
            self.taken.push(Remembered { record, advances, files: [document?, source?] });
        }
        Ok(())
    }
}

fn numbers(record: &InvoiceRecord) -> impl Iterator<Item = &String> {
    record.invoice.corrects.iter().map(|named| &named.number).chain([&record.invoice.number])
}
