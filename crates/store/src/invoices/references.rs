//! Which invoices refer to which earlier ones.

use std::collections::BTreeSet;

use kwit_core::{ClientId, Corrected, Sha256};

use super::{InvoiceKey, InvoiceRecord};
use crate::{AccountKey, Result, Tx, db::List};

/// An index entry has a limit on PostgreSQL. Whoever reads the rows compares the whole name.
const NAME_LENGTH: usize = 256;

const ADD: &str = "INSERT INTO invoice_references VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";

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
        names.into_iter().try_for_each(|name| self.append(ADD, params![account, name, invoice]))
    }

    /// A technical correction refers to the file that it replaces by its hash.
    pub(super) fn add_replacement(&mut self, record: &InvoiceRecord, replaced: Sha256) -> Result<()> {
        self.append(ADD, params![record.account, replaced.to_string(), record.key])
    }

    /// Those of `files` that no invoice of the account has ever replaced.
    pub fn never_replaced(&mut self, account: AccountKey, files: &[Sha256]) -> Result<BTreeSet<Sha256>> {
        let names: Vec<_> = files.iter().map(Sha256::to_string).collect();
        let sql = "SELECT name FROM invoice_references WHERE account = ?1 AND name {in ?2}";
        let replaced: BTreeSet<String> =
            self.column(sql, params![account, List(&names)])?.into_iter().collect();
        Ok(files
            .iter()
            .zip(&names)
            .filter(|(_, name)| !replaced.contains(*name))
            .map(|(file, _)| *file)
            .collect())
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

    /// One of `named` that `most` of the account's invoices refer to already. A number that none of its invoices
    /// has does not count, since some programs write the same word into every invoice's reference.
    pub fn much_referred_to(
        &mut self,
        account: AccountKey,
        named: &[&Corrected],
        most: usize,
    ) -> Result<Option<String>> {
        let numbers: Vec<_> = named.iter().map(|it| it.number.as_str()).collect();
        let in_use = self.numbers_in_use(account, &numbers)?;
        let names = in_use.iter().chain(named.iter().filter_map(|it| it.network_id.as_ref()));
        let names: Vec<_> = names.map(|name| indexed(name)).collect();
        self.value(
            "SELECT name FROM invoice_references WHERE account = ?1 AND name {in ?2}
             GROUP BY name HAVING COUNT(*) >= CAST(?3 AS BIGINT) ORDER BY name LIMIT 1",
            params![account, List(&names), most],
        )
    }

    pub fn invoice_filed_as(
        &mut self,
        account: AccountKey,
        network_id: &str,
    ) -> Result<Option<InvoiceRecord>> {
        let condition = format!(
            "i.key IN ({}) AND COALESCE(o.network_id, v.network_id) = ?1 AND i.account + 0 = ?2 ORDER BY i.key",
            filed_as("?1")
        );
        Ok(self.invoices_where(&condition, params![network_id, account])?.pop())
    }

    /// A client's invoices under one number, for any seller and channel, oldest first.
    pub fn client_invoices_numbered(
        &mut self,
        client: &ClientId,
        number: &str,
    ) -> Result<Vec<InvoiceRecord>> {
        // `|| ''` keeps the planner on the index of numbers.
        let condition =
            format!("i.number = ?1 AND i.client || '' = ?2 AND {} ORDER BY i.key", super::is_no_copy("i"));
        self.invoices_where(&condition, params![number, client])
    }
}

/// A query for the keys of the invoices that have the network number in `parameter`, in any case.
pub(super) fn filed_as(parameter: &str) -> String {
    let found = format!("WHERE network_id IS NOT NULL AND LOWER(network_id) = LOWER({parameter})");
    format!("SELECT invoice FROM outbox {found} UNION ALL SELECT invoice FROM verdicts {found}")
}

fn indexed(name: &str) -> &str {
    &name[..name.floor_char_boundary(NAME_LENGTH)]
}
