//! An account that is locked for a set of new invoices, with what is looked up once for them all.
//!
//! The usual invoice has a new number and names no other. It is then stored without a query of its own.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use kwit_core::{Corrected, InvoiceId, Problem, Sha256, deadline::Announcement};
use kwit_store::{AccountKey, AccountName, InvoiceKey, InvoiceRecord, Tx};

use super::{Allowance, Sales, check::Checked, replacements};
use crate::{Engine, Result};

pub(super) struct LockedAccount {
    pub key: AccountKey,
    pub name: AccountName,
    pub credential_problem: Option<Problem>,
    pub announcements: Vec<Announcement>,
    /// An invoice that was issued by this day may have been sent by the store that this one replaces.
    pub last_lost_day: Option<Date>,
    pub sales: Sales,
    pub has_news: bool,
    /// Those that each new settlement deducts.
    pub advances: BTreeMap<InvoiceId, Vec<Corrected>>,
    /// Those of the set's numbers that no invoice has.
    unused_numbers: BTreeSet<String>,
    /// Those of the set's files that no technical correction names.
    never_replaced: BTreeSet<Sha256>,
}

/// The content and the invoice that each of a client's idempotency keys was first used for.
pub(super) type FirstUses = BTreeMap<String, (Sha256, InvoiceKey)>;

impl LockedAccount {
    pub fn lock(engine: &Engine, tx: &mut Tx<'_>, name: &AccountName, set: &[&Checked]) -> Result<Self> {
        let key = tx.lock_account(name)?;
        let numbers: Vec<_> = set.iter().map(|it| it.number()).collect();
        let in_use = tx.numbers_in_use(key, &numbers)?;
        let files: Vec<_> = set.iter().filter_map(|it| Some(it.file.as_ref()?.sha256)).collect();
        Ok(Self {
            key,
            name: name.clone(),
            credential_problem: engine.credential_problem(tx, name)?,
            announcements: tx.binding_announcements(name.channel)?,
            last_lost_day: engine.last_lost_day(tx, name.channel)?,
            sales: Sales::new(Some(key), Allowance::for_one_transaction()),
            has_news: false,
            advances: BTreeMap::new(),
            unused_numbers: numbers
                .into_iter()
                .filter(|it| !in_use.contains(*it))
                .map(str::to_owned)
                .collect(),
            never_replaced: tx.never_replaced(key, &files)?,
        })
    }

    /// Its invoices under one number, of any type, oldest first.
    pub fn namesakes(&self, tx: &mut Tx<'_>, number: &str) -> Result<Vec<InvoiceRecord>> {
        if self.unused_numbers.contains(number) {
            Ok(Vec::new())
        } else {
            Ok(tx.invoices_numbered(self.key, number)?)
        }
    }

    pub fn check_not_replaced(&self, tx: &mut Tx<'_>, file: Sha256) -> Result<()> {
        if self.never_replaced.contains(&file) {
            Ok(())
        } else {
            replacements::check_not_replaced(tx, self.key, file)
        }
    }

    /// Must follow the storing of each invoice, since a later one of the set may repeat it or be replaced by it.
    pub fn note(&mut self, record: &InvoiceRecord) {
        self.unused_numbers.remove(&record.invoice.number);
        if let Some(replaced) = &record.invoice.replaces_sha256 {
            self.never_replaced.remove(replaced);
        }
    }
}
