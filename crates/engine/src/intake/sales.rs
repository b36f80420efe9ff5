//! Finds an account's invoices by how others name them, and adds up each with its corrections so far.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use kwit_core::{Corrected, State};
use kwit_documents::{Balance, Filed, OriginalRef, OutputFormat, Relation, Sale};
use kwit_store::{AccountKey, InvoiceKey, InvoiceRecord, Tx};

use super::{
    Allowance, StoredJson,
    lookups::{Lookup, Lookups, UnstoredInvoice},
};
use crate::{Error, Result};

/// What has been read of an account, so that a run of corrections reads each document once.
///
/// Once its allowance has run out, it is of no more use.
pub(crate) struct Sales {
    pub allowance: Allowance,
    lookups: Lookups,
    /// Corrections from this one on are left out, to judge it again as it was when it came.
    before: Option<InvoiceKey>,
    entries: BTreeMap<InvoiceKey, Arc<Entry>>,
    roots: BTreeMap<InvoiceKey, Arc<[Root]>>,
    balances: BTreeMap<InvoiceKey, Balance>,
    families: BTreeMap<InvoiceKey, Family>,
}

/// A stored invoice, with the earlier ones that it corrects or follows.
struct Entry {
    record: InvoiceRecord,
    corrects: Vec<Corrected>,
    follows: Vec<Corrected>,
    is_settlement: bool,
}

/// An invoice that corrections lead back to, and is no correction itself.
#[derive(Clone)]
pub(super) struct Root {
    pub named: Corrected,
    /// `None` if Kwit does not have it.
    pub record: Option<Arc<InvoiceRecord>>,
}

/// An invoice and those that refer to it.
pub(super) struct Family {
    /// `None` if the invoice's document cannot be read.
    pub sale: Option<Sale>,
    /// The corrections that it shares with other invoices.
    pub shared: Vec<InvoiceKey>,
    /// The latest of its own corrections that may yet be rejected or cancelled.
    pub undecided: Option<InvoiceRecord>,
    /// How many invoices refer to it.
    pub size: usize,
    /// Those that may belong to it and have not been added to `sale`, oldest first.
    pending: VecDeque<InvoiceKey>,
}

impl Sales {
    /// `account` is `None` if it has no invoices yet.
    pub fn new(account: Option<AccountKey>, allowance: Allowance) -> Self {
        Self {
            allowance,
            lookups: Lookups::new(account),
            before: None,
            entries: BTreeMap::new(),
            roots: BTreeMap::new(),
            balances: BTreeMap::new(),
            families: BTreeMap::new(),
        }
    }

    /// Notes an invoice that a dry run has taken in, and that is in no store.
    pub(super) fn note_unstored(&mut self, tx: &mut Tx<'_>, invoice: UnstoredInvoice) -> Result<()> {
        let record = invoice.record.clone();
        self.lookups.unstored.insert(record.key, invoice);
        self.note(tx, &record)
    }

    /// Whether what an earlier transaction read is still true in this one, which has locked `account`.
    pub fn still_hold(&self, tx: &mut Tx<'_>, account: AccountKey) -> Result<bool> {
        self.lookups.still_hold(tx, account)
    }

    /// Goes back to when `correction` came. Successive calls must give ever later ones.
    pub fn as_before(&mut self, correction: InvoiceKey) {
        self.before = Some(correction);
    }

    pub(super) fn is_for_a_new_invoice(&self) -> bool {
        self.before.is_none()
    }

    /// `None` for an invoice that came as XML.
    pub fn source(&self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Option<StoredJson>> {
        let parse =
            |bytes: Vec<u8>| self.allowance.spend(bytes.len()).and_then(|()| StoredJson::parse(&bytes));
        self.lookups.json_source(tx, record.key)?.map(parse).transpose()
    }

    /// The format that its JSON named. A PDF that was mailed counts too, since its buyer may take nothing else.
    pub(super) fn format_of(&self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Option<OutputFormat>> {
        let Some(bytes) = self.lookups.json_source(tx, record.key)? else {
            let is_mailed = record.invoice.proof == Some(kwit_core::Proof::MailRelay);
            let is_hybrid =
                is_mailed && self.lookups.document(tx, record)?.is_some_and(|it| kwit_documents::is_pdf(&it));
            return Ok(is_hybrid.then_some(OutputFormat::FacturX));
        };
        self.allowance.spend(bytes.len())?;
        StoredJson::format_in(&bytes)
    }

    /// The language that was asked for its pages.
    pub(super) fn language_of(
        &self,
        tx: &mut Tx<'_>,
        record: &InvoiceRecord,
    ) -> Result<Option<kwit_core::Language>> {
        self.lookups.json_source(tx, record.key)?.map_or(Ok(None), |bytes| StoredJson::language_in(&bytes))
    }

    /// Notes an invoice that has just been stored.
    pub(super) fn note(&mut self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<()> {
        if self.families.is_empty() && self.roots.is_empty() {
            return Ok(());
        }
        let roots = self.entry(tx, record.key).and_then(|entry| {
            (!entry.corrects.is_empty()).then(|| self.roots_of(tx, record.key)).transpose()
        });
        let roots = match roots {
            Ok(Some(roots)) => roots,
            // One that corrects nothing may be the one that an earlier correction names.
            Ok(None) | Err(Error::TooMuchToParse) => {
                let unstored = std::mem::take(&mut self.lookups.unstored);
                *self = Self::new(self.lookups.account, self.allowance.clone());
                self.lookups.unstored = unstored;
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        for root in roots.iter().filter_map(|root| root.record.as_ref()) {
            self.families.entry(root.key).and_modify(|family| family.pending.push_back(record.key));
        }
        Ok(())
    }

    /// `from` is the invoice that has the reference, which may share its original's number.
    pub(super) fn find(
        &mut self,
        tx: &mut Tx<'_>,
        named: &OriginalRef,
        from: Option<InvoiceKey>,
    ) -> Result<Option<InvoiceRecord>> {
        let mut look_up = |lookup| self.lookups.invoices(tx, lookup);
        let filed = named.network_id.clone().map(|id| look_up(Lookup::FiledAs(id))).transpose()?;
        let filed = filed.and_then(|mut found| found.pop());
        let mut candidates = match (named.id, filed, &named.number) {
            (Some(id), ..) => {
                let Some(record) = look_up(Lookup::Id(id))?.pop() else {
                    return Ok(None);
                };
                // If it was rejected, the one that took its place is meant.
                let mut namesakes = look_up(Lookup::Numbered(record.invoice.number.clone()))?;
                namesakes.retain(|other| other.invoice.kind == record.invoice.kind);
                namesakes
            }
            (None, Some(filed), _) => vec![filed],
            (None, None, Some(number)) => {
                let mut namesakes = look_up(Lookup::Numbered(number.clone()))?;
                // Numbers begin anew each year, and last year's invoice may have gone another way.
                let year = named.issue_date.filter(|_| !named.is_required).map(|date| date.year());
                namesakes.retain(|other| year.is_none_or(|year| year == other.invoice.issue_date.year()));
                namesakes
            }
            (None, None, None) => Vec::new(),
        };
        candidates.retain(|record| Some(record.key) != from.or(self.before));
        // The first that still holds the number, or else the last that did.
        let is_of_another_day =
            |it: &InvoiceRecord| named.issue_date.is_some_and(|day| day != it.invoice.issue_date);
        let holders = candidates.iter().enumerate().filter(|(_, record)| record.delivery.owns_number);
        let holder = holders.min_by_key(|(_, it)| (is_of_another_day(it), !it.invoice.corrects.is_empty()));
        Ok(holder.map(|(at, _)| at).map(|at| candidates.remove(at)).or_else(|| candidates.pop()))
    }

    /// The invoice itself, unless it is a correction.
    pub(super) fn roots_of(&mut self, tx: &mut Tx<'_>, key: InvoiceKey) -> Result<Arc<[Root]>> {
        if let Some(known) = self.roots.get(&key) {
            return Ok(Arc::clone(known));
        }
        let (mut roots, mut seen, mut open) = (Vec::new(), BTreeSet::from([key]), VecDeque::from([key]));
        while let Some(next) = open.pop_front() {
            if let Some(known) = self.roots.get(&next) {
                roots.extend(known.iter().cloned());
                continue;
            }
            let entry = self.entry(tx, next)?;
            if entry.corrects.is_empty() {
                roots.push(Root::of(entry.record.clone()));
            }
            for named in &entry.corrects {
                match self.find(tx, &reference(named), Some(next))? {
                    Some(found) => open.extend(seen.insert(found.key).then_some(found.key)),
                    None => roots.push(Root { named: named.clone(), record: None }),
                }
            }
        }
        let mut listed = BTreeSet::new();
        roots
            .retain(|root| listed.insert((root.named.number.clone(), root.record.as_ref().map(|it| it.key))));
        Ok(Arc::clone(self.roots.entry(key).or_insert(roots.into())))
    }

    /// Brings an invoice's family up to date, for [`Sales::family`] to give.
    pub(super) fn load(&mut self, tx: &mut Tx<'_>, root: &InvoiceRecord) -> Result<()> {
        let mut family = match self.families.remove(&root.key) {
            Some(family) => family,
            None => Family {
                sale: self.read(tx, root, Sale::new)?.flatten(),
                shared: Vec::new(),
                undecided: None,
                size: 0,
                pending: self.referring_to(tx, root)?,
            },
        };
        while let Some(key) =
            family.pending.pop_front_if(|key| self.before.is_none_or(|before| *key < before))
        {
            self.add(tx, root, &mut family, key)?;
            family.size += 1;
        }
        self.families.insert(root.key, family);
        Ok(())
    }

    pub(super) fn family(&self, root: InvoiceKey) -> Option<&Family> {
        self.families.get(&root)
    }

    pub(super) fn balance(&mut self, tx: &mut Tx<'_>, key: InvoiceKey) -> Result<&Balance> {
        if !self.balances.contains_key(&key) {
            let entry = self.entry(tx, key)?;
            let balance = self.read(tx, &entry.record, |filed| filed.balance());
            self.balances.insert(key, balance?.unwrap_or_default());
        }
        Ok(&self.balances[&key])
    }

    /// Adds an invoice that refers to the root's number, if it does mean the root.
    fn add(
        &mut self,
        tx: &mut Tx<'_>,
        root: &InvoiceRecord,
        family: &mut Family,
        key: InvoiceKey,
    ) -> Result<()> {
        let entry = self.entry(tx, key)?;
        let (record, number) = (&entry.record, &entry.record.invoice.number);
        let Some(sale) = family.sale.as_mut().filter(|_| record.delivery.owns_number) else { return Ok(()) };
        let names_root = |it: &Corrected| {
            it.number == root.invoice.number || Some(&it.number) == root.invoice.network_id.as_ref()
        };
        if entry.follows.iter().any(names_root) && !self.is_undone(tx, record)? {
            if entry.is_settlement {
                sale.note_settled(number);
            } else {
                sale.note_related(number, self.balance(tx, key)?);
            }
        }
        let roots = self.roots_of(tx, key)?;
        if !roots.iter().any(|it| it.record.as_ref().is_some_and(|it| it.key == root.key)) {
            return Ok(());
        }
        if roots.len() > 1 {
            sale.note_related(number, self.balance(tx, key)?);
            family.shared.push(key);
            return Ok(());
        }
        let is_read = self.read(tx, record, |filed| sale.correct(filed))?.is_some();
        match record.invoice.state {
            State::Accepted if is_read => {}
            State::Accepted | State::Resolved => sale.note_unclear(number),
            _ => family.undecided = Some(record.clone()),
        }
        Ok(())
    }

    /// Whether corrections have taken an invoice to zero.
    fn is_undone(&mut self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<bool> {
        let (mut left, mut is_corrected) = (self.balance(tx, record.key)?.clone(), false);
        for key in self.referring_to(tx, record)? {
            let entry = self.entry(tx, key)?;
            if entry.record.delivery.owns_number && !entry.corrects.is_empty() {
                left.add(self.balance(tx, key)?);
                is_corrected = true;
            }
        }
        Ok(is_corrected && left.is_zero())
    }

    /// The invoices that name the root or, as a correction of a correction does, one that names it.
    fn referring_to(&mut self, tx: &mut Tx<'_>, root: &InvoiceRecord) -> Result<VecDeque<InvoiceKey>> {
        let names = |it: &InvoiceRecord| [Some(it.invoice.number.clone()), it.invoice.network_id.clone()];
        let (mut found, mut open) = (BTreeSet::new(), Vec::from(names(root)));
        while let Some(name) = open.pop() {
            let keys = name.map(|name| self.lookups.referring_to(tx, name)).transpose()?;
            for key in keys.into_iter().flatten().filter(|key| *key != root.key && found.insert(*key)) {
                let entry = self.entry(tx, key)?;
                open.extend(names(&entry.record).into_iter().filter(|_| !entry.corrects.is_empty()));
            }
        }
        Ok(found.into_iter().collect())
    }

    fn entry(&mut self, tx: &mut Tx<'_>, key: InvoiceKey) -> Result<Arc<Entry>> {
        if let Some(known) = self.entries.get(&key) {
            return Ok(Arc::clone(known));
        }
        let record = self.lookups.invoices(tx, Lookup::At(key))?.pop();
        let record = record.ok_or(Error::Internal("an invoice has no account"))?;
        let it = &record.invoice;
        let source = if it.corrects.is_empty() { None } else { self.source(tx, &record)? };
        let is_settlement =
            Filed::has_advances(&it.kind) || source.as_ref().is_some_and(|it| it.draft.is_settlement());
        let (corrects, follows) =
            match Relation::of(&it.kind, it.total, &it.corrects, source.as_ref().map(|it| &it.draft)) {
                Relation::None if Filed::has_advances(&it.kind) => {
                    (Vec::new(), self.read(tx, &record, |filed| filed.advances())?.unwrap_or_default())
                }
                // A JSON settlement in UBL has its advances as its references.
                Relation::None => {
                    (Vec::new(), it.corrects.iter().filter(|_| is_settlement).cloned().collect())
                }
                Relation::Corrects(named) => (named.to_vec(), Vec::new()),
                Relation::Follows(named) => (Vec::new(), named.to_vec()),
            };
        let entry = Entry { record, corrects, follows, is_settlement };
        Ok(Arc::clone(self.entries.entry(key).or_insert(Arc::new(entry))))
    }

    /// `None` if the invoice has no document to read.
    fn read<T>(
        &self,
        tx: &mut Tx<'_>,
        record: &InvoiceRecord,
        read: impl FnOnce(&Filed<'_>) -> T,
    ) -> Result<Option<T>> {
        self.allowance.spend(record.size as usize)?;
        let source = self.source(tx, record)?;
        let provisional = |now| source.as_ref()?.provisional_bytes(record.invoice.channel, now);
        let bytes = self.lookups.document(tx, record)?.or_else(|| provisional(tx.now()));
        let draft = source.as_ref().map(|source| &source.draft);
        Ok(bytes.map(|bytes| read(&Filed { number: &record.invoice.number, bytes: &bytes, draft })))
    }
}

impl Root {
    fn of(record: InvoiceRecord) -> Self {
        let it = &record.invoice;
        let named = Corrected {
            number: it.number.clone(),
            issue_date: Some(it.issue_date),
            network_id: it.network_id.clone(),
        };
        Self { named, record: Some(Arc::new(record)) }
    }
}

/// How to look up an invoice that a document names.
pub(super) fn reference(named: &Corrected) -> OriginalRef {
    OriginalRef {
        number: Some(named.number.clone()),
        issue_date: named.issue_date,
        network_id: named.network_id.clone(),
        is_corrected: true,
        ..OriginalRef::default()
    }
}
