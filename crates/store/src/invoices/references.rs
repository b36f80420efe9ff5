//! Which invoices refer to which earlier ones.

use std::collections::BTreeSet;

use kwit_core::{ClientId, Corrected, Sha256};
use serde::Deserialize;

use super::{InvoiceKey, InvoiceRecord};
use crate::{AccountKey, Result, Tx};

/// An index entry has a limit on PostgreSQL. Whoever reads the rows compares the whole name.
const NAME_LENGTH: usize = 256;

impl Tx<'_> {
    /// Those in an invoice's `corrects` are added with it.
    pub fn add_references(
        &mut self,
        account: AccountKey,
        invoice: InvoiceKey,
        named: &[Corrected],
    ) -> Result<()> {
        let names = named.iter().flat_map(|it| [Some(&it.number), it.network_id.as_ref()]).flatten();
        let names: BTreeSet<_> = names.map(|name| indexed(name)).collect();
        names.into_iter().try_for_each(|name| {
            self.run("INSERT INTO invoice_references VALUES (?1, ?2, ?3)", params![account, name, invoice])
        })
    }

    /// A technical correction refers to the file that it replaces by its hash.
    pub(super) fn add_replacement(&mut self, record: &InvoiceRecord, replaced: Sha256) -> Result<()> {
        let name = replaced.to_string();
        self.run(
            "INSERT INTO invoice_references VALUES (?1, ?2, ?3)",
            params![record.account, name, record.key],
        )
    }

    /// The account's technical corrections of a file, oldest first.
    pub fn replacements_of(&mut self, account: AccountKey, replaced: Sha256) -> Result<Vec<InvoiceRecord>> {
        let keys = self.invoices_referring_to(account, &replaced.to_string())?;
        keys.into_iter().map(|key| self.invoice_at(key)).collect()
    }

    /// The account's invoices that may refer to this number or network number, oldest first.
    pub fn invoices_referring_to(&mut self, account: AccountKey, name: &str) -> Result<Vec<InvoiceKey>> {
        self.column(
            "SELECT invoice FROM invoice_references WHERE account = ?1 AND name = ?2 ORDER BY invoice",
            params![account, indexed(name)],
        )
    }

    pub fn invoice_filed_as(
        &mut self,
        account: AccountKey,
        network_id: &str,
    ) -> Result<Option<InvoiceRecord>> {
        // `+ 0` keeps the planner on the index of network numbers.
        Ok(self.invoices_where("network_id = ?1 AND account + 0 = ?2", params![network_id, account])?.pop())
    }

    /// A client's invoices under one number, for any seller and channel, oldest first.
    pub fn client_invoices_numbered(
        &mut self,
        client: &ClientId,
        number: &str,
    ) -> Result<Vec<InvoiceRecord>> {
        // `|| ''` keeps the planner on the index of numbers.
        self.invoices_where("number = ?1 AND client || '' = ?2 ORDER BY key", params![number, client])
    }

    /// Fills `invoice_references` for the invoices that are older than that table.
    pub(crate) fn index_references(&mut self) -> Result<()> {
        #[derive(Deserialize)]
        struct Details {
            #[serde(default)]
            corrects: Vec<Corrected>,
        }
        let mut after = InvoiceKey(0);
        loop {
            let rows: Vec<(InvoiceKey, AccountKey, Details)> = self.rows(
                r#"SELECT key, account, details FROM invoices WHERE key > ?1 AND details LIKE '%"corrects":%'
                   ORDER BY key LIMIT 500"#,
                params![after],
                |row| Ok((row.take()?, row.take()?, row.json()?)),
            )?;
            let Some(&(last, ..)) = rows.last() else { return Ok(()) };
            after = last;
            rows.into_iter()
                .try_for_each(|(key, account, it)| self.add_references(account, key, &it.corrects))?;
        }
    }
}

fn indexed(name: &str) -> &str {
    &name[..name.floor_char_boundary(NAME_LENGTH)]
}
