//! The queries behind a sale, with their answers. A later transaction can ask them again, and so find out
//! cheaply whether what was worked out from them still holds.

use std::collections::BTreeMap;

use kwit_core::{Corrected, InvoiceId, Sha256, State};
use kwit_store::{AccountKey, InvoiceKey, InvoiceRecord, Packed, Tx};

use crate::Result;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lookup {
    At(InvoiceKey),
    Id(InvoiceId),
    FiledAs(String),
    Numbered(String),
}

pub(super) struct Lookups {
    /// `None` for an account that has no invoices yet.
    pub account: Option<AccountKey>,
    /// They are found as if they had been stored after all others.
    pub unstored: BTreeMap<InvoiceKey, UnstoredInvoice>,
    found: BTreeMap<Lookup, Vec<Standing>>,
    referring: BTreeMap<String, Vec<InvoiceKey>>,
}

/// An invoice that only a dry run has taken in.
pub(super) struct UnstoredInvoice {
    pub record: InvoiceRecord,
    pub advances: Vec<Corrected>,
    pub document: Option<Packed>,
    pub source: Option<Packed>,
}

/// What can change about an invoice, and matters to those that refer to it.
#[derive(PartialEq)]
struct Standing {
    key: InvoiceKey,
    /// `None` until it has a verdict or a person has settled it.
    outcome: Option<State>,
    owns_number: bool,
    can_be_quoted: bool,
    network_id: Option<String>,
    file: Option<Sha256>,
}

impl Lookups {
    pub fn new(account: Option<AccountKey>) -> Self {
        Self { account, unstored: BTreeMap::new(), found: BTreeMap::new(), referring: BTreeMap::new() }
    }

    pub fn invoices(&mut self, tx: &mut Tx<'_>, lookup: Lookup) -> Result<Vec<InvoiceRecord>> {
        if let Lookup::At(key) = &lookup
            && let Some(it) = self.unstored.get(key)
        {
            return Ok(vec![it.record.clone()]);
        }
        let mut records = self.ask(tx, &lookup)?;
        if let Lookup::Numbered(number) = &lookup {
            let unstored = self.unstored.values().map(|it| &it.record);
            records.extend(unstored.filter(|it| it.invoice.number == *number).cloned());
        }
        self.found.entry(lookup).or_insert_with(|| records.iter().map(Standing::of).collect());
        Ok(records)
    }

    /// The invoices that name this number.
    pub fn referring_to(&mut self, tx: &mut Tx<'_>, name: String) -> Result<Vec<InvoiceKey>> {
        let stored = self.account.map(|account| tx.invoices_referring_to(account, &name)).transpose()?;
        let mut keys = stored.unwrap_or_default();
        let names_it = |it: &Corrected| it.number == name || it.network_id.as_ref() == Some(&name);
        let refers =
            |it: &&UnstoredInvoice| it.record.invoice.corrects.iter().chain(&it.advances).any(names_it);
        keys.extend(self.unstored.values().filter(refers).map(|it| it.record.key));
        self.referring.entry(name).or_insert_with(|| keys.clone());
        Ok(keys)
    }

    pub fn document(&self, tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Option<Vec<u8>>> {
        Ok(match self.unstored.get(&record.key) {
            Some(it) => it.document.as_ref().map(Packed::unpack).transpose()?,
            None => tx.document(record.invoice.id)?.map(Vec::from),
        })
    }

    pub fn json_source(&self, tx: &mut Tx<'_>, key: InvoiceKey) -> Result<Option<Vec<u8>>> {
        Ok(match self.unstored.get(&key) {
            Some(it) => it.source.as_ref().map(Packed::unpack).transpose()?,
            None => tx.json_source(key)?,
        })
    }

    /// Whether every query still has the answer that it first had.
    pub fn still_hold(&self, tx: &mut Tx<'_>, account: AccountKey) -> Result<bool> {
        for (name, keys) in &self.referring {
            if tx.invoices_referring_to(account, name)? != *keys {
                return Ok(false);
            }
        }
        for (lookup, standings) in &self.found {
            if self.ask(tx, lookup)?.iter().map(Standing::of).collect::<Vec<_>>() != *standings {
                return Ok(false);
            }
        }
        Ok(self.account == Some(account))
    }

    fn ask(&self, tx: &mut Tx<'_>, lookup: &Lookup) -> Result<Vec<InvoiceRecord>> {
        let Some(account) = self.account else { return Ok(Vec::new()) };
        Ok(match lookup {
            Lookup::At(key) => vec![tx.invoice_at(*key)?],
            Lookup::Id(id) => tx.invoice(*id)?.into_iter().filter(|it| it.account == account).collect(),
            Lookup::FiledAs(id) => tx.invoice_filed_as(account, id)?.into_iter().collect(),
            Lookup::Numbered(number) => tx.invoices_numbered(account, number)?,
        })
    }
}

impl Standing {
    fn of(record: &InvoiceRecord) -> Self {
        let it = &record.invoice;
        Self {
            key: record.key,
            outcome: Some(it.state).filter(|state| {
                matches!(state, State::Accepted | State::Rejected | State::Cancelled | State::Resolved)
            }),
            owns_number: record.delivery.owns_number,
            can_be_quoted: it.can_be_quoted(),
            network_id: it.network_id.clone(),
            file: it.sha256,
        }
    }
}
