//! What a dry run remembers from one chunk to the next.
//!
//! Each chunk is stored and then rolled back. A later chunk may repeat or refer to invoices of an
//! earlier one, so those invoices are stored again inside its transaction.

use std::collections::{BTreeMap, BTreeSet};

use kwit_store::{InvoiceRecord, Tx};

use super::{
    Intake,
    check::CheckResult,
    spool::{Spool, SpoolRange},
};
use crate::Result;

/// An invoice to put back.
pub(super) struct RememberedInvoice {
    pub record: InvoiceRecord,
    pub bytes: Option<Vec<u8>>,
    pub source: Option<Vec<u8>>,
}

#[derive(Default)]
pub(super) struct DryRunMemory {
    /// In the order in which they were taken, each with its bytes and its source.
    taken: Vec<(InvoiceRecord, [Option<SpoolRange>; 2])>,
    /// Places in `taken`, by the invoice's own number and by each that it refers to.
    by_number: BTreeMap<String, Vec<usize>>,
    spool: Spool,
}

impl DryRunMemory {
    /// The earlier invoices whose numbers the chunk has or names, and those that are tied to them in turn.
    pub fn met_by(&mut self, tx: &mut Tx<'_>, chunk: &[CheckResult]) -> Result<Vec<RememberedInvoice>> {
        let mut numbers = Vec::new();
        for checked in chunk.iter().flatten() {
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
                numbers.extend(self::numbers(&self.taken[place].0).cloned());
            }
        }
        let mut remembered = Vec::new();
        for place in places {
            let (record, extents) = &self.taken[place];
            let [bytes, source] = extents.map(|extent| extent.map(|it| self.spool.get(it)).transpose());
            remembered.push(RememberedInvoice { record: record.clone(), bytes: bytes?, source: source? });
        }
        Ok(remembered)
    }

    /// Remembers the invoices that a chunk added.
    pub fn remember(&mut self, tx: &mut Tx<'_>, results: &[Intake]) -> Result<()> {
        for taken in results.iter().flatten().filter(|taken| !taken.repeated) {
            let Some(mut record) = tx.invoice(taken.invoice.id)? else { continue };
            // The row that it waited for is about to be undone.
            record.delivery.awaits = None;
            let bytes = tx.document(taken.invoice.id)?.map(|bytes| self.spool.put(&bytes)).transpose()?;
            let source = tx.json_source(record.key)?.map(|source| self.spool.put(&source)).transpose()?;
            let advances = super::sales::advances(tx, &record)?;
            for number in numbers(&record).chain(advances.iter().map(|it| &it.number)) {
                self.by_number.entry(number.clone()).or_default().push(self.taken.len());
            }
            self.taken.push((record, [bytes, source]));
        }
        Ok(())
    }
}

fn numbers(record: &InvoiceRecord) -> impl Iterator<Item = &String> {
    record.invoice.corrects.iter().map(|named| &named.number).chain([&record.invoice.number])
}
