//! What a dry run remembers from one chunk to the next.
//!
//! Each chunk is stored and then rolled back. A later chunk may repeat or refer to invoices of an
//! earlier one, so those invoices are stored again inside its transaction. Where they are too many or too
//! large, the comparison is made ahead, from this memory.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use kwit_core::Corrected;
use kwit_documents::OriginalRef;
use kwit_store::{AccountName, InvoiceKey, InvoiceRecord, Packed, Tx};

use super::{
    Allowance, Sales,
    admit::{Admission, Admitted, is_of},
    check::{CheckResult, Checked},
    comparison::Comparison,
    lookups::UnstoredInvoice,
    owner::Owner,
    spool::{Spool, SpoolRange},
};
use crate::Result;

/// Later than that of any stored invoice.
const FIRST_KEY: i64 = i64::MAX / 2;

/// One transaction stores at most this many again, beside those that its invoices name.
const MOST_TIED: usize = 100;

pub(super) type DryRun = Arc<tokio::sync::Mutex<DryRunMemory>>;

#[derive(Default)]
pub(super) struct DryRunMemory {
    /// In the order in which they were taken.
    taken: Vec<Remembered>,
    /// Places in `taken`, by the invoice's own number and by each that it refers to.
    by_number: BTreeMap<String, Vec<usize>>,
    spool: Spool,
    last_compared: Option<Compared>,
}

/// What the last comparison has read, so that a run of corrections to one sale reads each of them once.
struct Compared {
    with: (AccountName, Vec<OriginalRef>),
    sales: Sales,
    /// How many had been taken by then.
    taken: usize,
}

struct Remembered {
    record: InvoiceRecord,
    advances: Vec<Corrected>,
    /// Its document and its source.
    files: [Option<SpoolRange>; 2],
}

impl DryRunMemory {
    /// Gives `admission` the earlier invoices that the chunk's transaction needs.
    pub fn bring_along(
        &mut self,
        tx: &mut Tx<'_>,
        chunk: &[CheckResult],
        admission: &mut Admission,
    ) -> Result<()> {
        let numbers = numbers_of(tx, chunk.iter().flatten())?;
        let mut places = self.tied_to(&numbers);
        let is_named = |place: &usize| numbers.contains(&self.taken[*place].record.invoice.number);
        admission.lacks_corrections = places.iter().filter(|place| !is_named(place)).count() > MOST_TIED;
        places.retain(|place| !admission.lacks_corrections || is_named(place));
        admission.remembered = places.into_iter().map(|place| self.load(place)).collect::<Result<_>>()?;
        Ok(())
    }

    /// The earlier invoices that have a number which `checked` names, or that refer to one.
    pub fn named_by(&self, checked: &Checked) -> Vec<&InvoiceRecord> {
        let places = checked.references().into_iter().filter_map(|it| self.by_number.get(&it.number?));
        places.flatten().map(|&place| &self.taken[place].record).collect()
    }

    pub fn compare(&mut self, tx: &mut Tx<'_>, checked: &Checked, owner: &Owner) -> Result<Comparison> {
        let with = (owner.name.clone(), checked.references());
        let (mut sales, known) = match self.last_compared.take().filter(|last| last.with == with) {
            Some(last) => (last.sales, last.taken),
            None => (Sales::new(tx.account_key(&owner.name)?, Allowance::UNLIMITED), 0),
        };
        for place in self.tied_to(&numbers_of(tx, [checked])?).split_off(&known) {
            if is_of(&owner.name, &self.taken[place].record.invoice) {
                sales.note_unstored(tx, self.load(place)?)?;
            }
        }
        let comparison = checked.compare(tx, &mut sales, owner)?;
        self.last_compared = Some(Compared { with, sales, taken: self.taken.len() });
        Ok(comparison)
    }

    /// The places of the invoices that have or name these numbers, and of those that are tied to them in turn.
    fn tied_to(&self, named: &BTreeSet<String>) -> BTreeSet<usize> {
        let (mut open, mut seen, mut places) = (Vec::from_iter(named), BTreeSet::new(), BTreeSet::new());
        while let Some(number) = open.pop() {
            let found = self.by_number.get(number).filter(|_| seen.insert(number));
            for &place in found.into_iter().flatten().filter(|place| places.insert(**place)) {
                open.extend(numbers(&self.taken[place].record));
            }
        }
        places
    }

    fn load(&mut self, place: usize) -> Result<UnstoredInvoice> {
        let Remembered { record, advances, files } = &self.taken[place];
        let [document, source] =
            files.map(|range| range.map(|it| self.spool.get(it).map(Packed::from_frame)).transpose());
        let (record, advances) = (record.clone(), advances.clone());
        Ok(UnstoredInvoice { record, advances, document: document?, source: source? })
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

/// The numbers that new invoices have or name.
fn numbers_of<'a>(tx: &mut Tx<'_>, chunk: impl IntoIterator<Item = &'a Checked>) -> Result<BTreeSet<String>> {
    let mut numbers = BTreeSet::new();
    for checked in chunk {
        numbers.insert(checked.number().to_owned());
        for named in checked.references() {
            numbers.extend(named.number);
            numbers
                .extend(named.id.map(|id| tx.invoice(id)).transpose()?.flatten().map(|it| it.invoice.number));
        }
    }
    Ok(numbers)
}
