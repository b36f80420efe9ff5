//! What a dry run remembers from one chunk to the next.
//!
//! Each chunk is stored and then undone. So that a later chunk still meets its repeats, namesakes
//! and originals, those that earlier chunks took are put back for as long as it is rehearsed.

use std::collections::{BTreeMap, BTreeSet};

use kwit_store::{InvoiceRecord, Tx};

use super::{Intake, check::Outcome};
use crate::Result;

/// By invoice number.
#[derive(Default)]
pub(super) struct Rehearsal(BTreeMap<String, Vec<InvoiceRecord>>);

impl Rehearsal {
    /// The earlier invoices whose numbers the chunk has or names.
    pub fn met_by(&self, chunk: &[Outcome]) -> Vec<InvoiceRecord> {
        let mut numbers = BTreeSet::new();
        for checked in chunk.iter().flatten() {
            numbers.insert(checked.document.facts.number.clone());
            let originals = checked.draft.iter().flat_map(|(draft, _)| draft.originals());
            numbers.extend(originals.filter_map(|original| original.number));
        }
        numbers.iter().filter_map(|number| self.0.get(number)).flatten().cloned().collect()
    }

    pub fn remember(&mut self, records: Vec<InvoiceRecord>) {
        for mut record in records {
            // The row that it waited for has been undone.
            record.delivery.awaits = None;
            self.0.entry(record.invoice.number.clone()).or_default().push(record);
        }
    }
}

/// The invoices that a chunk added.
pub(super) fn added(tx: &mut Tx<'_>, results: &[Intake]) -> Result<Vec<InvoiceRecord>> {
    let new = results.iter().flatten().filter(|taken| !taken.repeated);
    new.filter_map(|taken| tx.invoice(taken.invoice.id).transpose()).map(|record| Ok(record?)).collect()
}
