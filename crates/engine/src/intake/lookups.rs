//! The queries behind a sale, with their answers. A later transaction can ask them again, and so find out
//! cheaply whether what was worked out from them still holds.

use std::collections::BTreeMap;

use kwit_core::{InvoiceId, Sha256, State};
use kwit_store::{AccountKey, InvoiceKey, InvoiceRecord, Tx};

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
    found: BTreeMap<Lookup, Vec<Standing>>,
    referring: BTreeMap<String, Vec<InvoiceKey>>,
}

/// What can change about an invoice, and matters to those that refer to it.
#[derive(PartialEq)]
struct Standing {
    key: InvoiceKey,
    state: State,
    owns_number: bool,
    can_be_quoted: bool,
    network_id: Option<String>,
    file: Option<Sha256>,
}

impl Lookups {
    pub fn new(account: Option<AccountKey>) -> Self {
        Self { account, found: BTreeMap::new(), referring: BTreeMap::new() }
    }

    pub fn invoices(&mut self, tx: &mut Tx<'_>, lookup: Lookup) -> Result<Vec<InvoiceRecord>> {
        let records = self.ask(tx, &lookup)?;
        self.found.entry(lookup).or_insert_with(|| records.iter().map(Standing::of).collect());
        Ok(records)
    }

    /// The invoices that name this number.
    pub fn referring_to(&mut self, tx: &mut Tx<'_>, name: String) -> Result<Vec<InvoiceKey>> {
        let Some(account) = self.account else { return Ok(Vec::new()) };
        let keys = tx.invoices_referring_to(account, &name)?;
        self.referring.entry(name).or_insert_with(|| keys.clone());
        Ok(keys)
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
            state: it.state,
            owns_number: record.delivery.owns_number,
            can_be_quoted: it.can_be_quoted(),
            network_id: it.network_id.clone(),
            file: it.sha256,
        }
    }
}
