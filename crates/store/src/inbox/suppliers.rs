//! What a client's inbox knows of each supplier: its invoices, its bank accounts, and which invoice corrects which.
//!
//! The upgrade from release 0.1 uses the writes here, so they may name only what migration 13 has.

use std::collections::BTreeMap;

use kwit_core::{ClientId, Id, SupplierHistory, connector::Particulars, plain_account};

use super::{ReceivedInvoice, ReceivedKey};
use crate::{
    Result, Tx,
    db::{List, folded},
};

/// Enough to find a twin among a number that is used anew each year.
const MOST_NAMESAKES: u32 = 20;

/// It shares an index entry with the number, and PostgreSQL limits the size of those.
const LONGEST_NAME: usize = 100;

/// The one name under which a supplier's invoices are kept together.
pub(crate) fn supplier_of(it: &Particulars) -> Option<String> {
    it.seller
        .tax_id
        .as_ref()
        .map(|id| id.essence())
        .or_else(|| Some(folded(it.seller.name.as_ref()?).chars().take(LONGEST_NAME).collect()))
}

impl Tx<'_> {
    /// `None` if the document names no supplier.
    pub(super) fn supplier_history(
        &mut self,
        client: &ClientId,
        new: &Particulars,
    ) -> Result<Option<SupplierHistory>> {
        let Some(own) = supplier_of(new) else { return Ok(None) };
        let by_id = "SELECT supplier FROM inbox WHERE client = ?1 AND supplier = ?2 ORDER BY number LIMIT 1";
        let mut known: Vec<String> = self.column(by_id, params![client, own])?;
        // A forger need only leave the tax id out, or change it.
        if known.is_empty() {
            let by_name = "SELECT supplier FROM inbox WHERE client = ?1 AND seller_name = ?2 LIMIT 1";
            known = self.column(by_name, params![client, new.seller.name.as_deref().map(folded)])?;
        }
        let Some(supplier) = known.pop() else { return Ok(Some(SupplierHistory::default())) };
        let named: Vec<_> = new.accounts.iter().map(|it| plain_account(it)).collect();
        // A supplier may give each invoice an account of its own, so only those that matter are read.
        let trusted_accounts: Vec<Option<String>> = self.column(
            "SELECT MIN(account) FROM supplier_accounts WHERE client = ?1 AND supplier = ?2
             UNION SELECT account FROM supplier_accounts WHERE client = ?1 AND supplier = ?2 AND account {in ?3}",
            params![client, supplier, List(&named)],
        )?;
        let namesakes = self.rows(
            "SELECT id, particulars FROM inbox WHERE client = ?1 AND supplier = ?2 AND number = ?3 LIMIT ?4",
            params![client, supplier, new.number.as_deref().map(folded), MOST_NAMESAKES],
            |row| Ok((row.take()?, row.json()?)),
        )?;
        let trusted_accounts = trusted_accounts.into_iter().flatten().collect();
        Ok(Some(SupplierHistory { is_known: true, is_by_name: supplier != own, trusted_accounts, namesakes }))
    }

    /// The account on a credit note is often the buyer's own, so it vouches for nothing.
    pub(crate) fn trust_accounts(
        &mut self,
        client: &ClientId,
        it: &Particulars,
        paid: Option<ReceivedKey>,
    ) -> Result<()> {
        let Some(supplier) = supplier_of(it).filter(|_| !it.is_credit()) else { return Ok(()) };
        it.accounts.iter().try_for_each(|account| {
            self.run(
                "INSERT INTO supplier_accounts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
                params![client, supplier, plain_account(account), paid],
            )
        })
    }

    pub(super) fn distrust_accounts(
        &mut self,
        client: &ClientId,
        it: &Particulars,
        unpaid: ReceivedKey,
    ) -> Result<()> {
        self.run(
            "DELETE FROM supplier_accounts WHERE client = ?1 AND supplier = ?2 AND paid_invoice = ?3",
            params![client, supplier_of(it), unpaid],
        )
    }

    /// Ties a new invoice to those that it corrects, and to corrections that came before it. Says whether
    /// it has anything to do with either.
    pub(crate) fn link_corrections(
        &mut self,
        key: ReceivedKey,
        client: &ClientId,
        it: &Particulars,
    ) -> Result<bool> {
        let supplier = supplier_of(it);
        for (place, original) in it.corrects.iter().enumerate() {
            self.run(
                "INSERT INTO inbox_corrections (correction, place, client, supplier, number, issue_date, original)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, COALESCE(
                     (SELECT MIN(key + 0) FROM inbox WHERE network_id = ?7 AND client || '' = ?3 AND key <> ?1),
                     (SELECT key FROM inbox WHERE client = ?3 AND supplier = ?4 AND number = ?5 AND key <> ?1
                     AND issue_date IS NOT DISTINCT FROM COALESCE(?6, issue_date)
                     ORDER BY COALESCE(issue_date, '') DESC, key + 0 LIMIT 1)))",
                params![key, place, client, supplier, folded(&original.number), original.issue_date, original.network_id],
            )?;
        }
        let is_corrected = self.any(
            "UPDATE inbox_corrections SET original = ?1
             WHERE client = ?2 AND supplier = ?3 AND number = ?4 AND original IS NULL AND correction <> ?1
                 AND (issue_date IS NULL OR issue_date = ?5)
             RETURNING correction",
            params![key, client, supplier, it.number.as_deref().map(folded), it.issue_date],
        )?;
        Ok(is_corrected || !it.corrects.is_empty())
    }

    /// Fills in `corrected_by`, and the ids in `corrects`.
    pub(super) fn read_links(&mut self, invoices: &mut [(ReceivedKey, ReceivedInvoice)]) -> Result<()> {
        let keys: Vec<_> = invoices.iter().map(|(key, _)| *key).collect();
        let links: Vec<(ReceivedKey, usize, ReceivedKey, Id, Id)> = self.rows(
            "SELECT correction, place, original,
                 (SELECT id FROM inbox WHERE key = correction), (SELECT id FROM inbox WHERE key = original)
             FROM (SELECT correction, place, original FROM inbox_corrections WHERE correction {in ?1} AND original IS NOT NULL
                 UNION SELECT correction, place, original FROM inbox_corrections WHERE original {in ?1}) links
             ORDER BY correction",
            params![List(&keys)],
            |row| Ok((row.take()?, row.take()?, row.take()?, row.take()?, row.take()?)),
        )?;
        let mut by_key: BTreeMap<_, _> = invoices.iter_mut().map(|(key, invoice)| (*key, invoice)).collect();
        for (correction, place, original, correction_id, original_id) in links {
            if let Some(named) =
                by_key.get_mut(&correction).and_then(|it| it.particulars.corrects.get_mut(place))
            {
                named.id = Some(original_id);
            }
            if let Some(it) =
                by_key.get_mut(&original).filter(|it| it.corrected_by.last() != Some(&correction_id))
            {
                it.corrected_by.push(correction_id);
            }
        }
        Ok(())
    }
}
