//! The received invoices that bear on one another's payment, and which of them the list has yet to take in.

use std::collections::{BTreeMap, BTreeSet};

use kwit_core::{ClientId, Id};

use crate::{
    ReceivedInvoice, Result, Tx,
    db::List,
    inbox::{ReceivedKey, bits},
};

/// Word for word the condition of the index `inbox_unlisted`.
const UNLISTED: &str =
    "(listed_roles <> roles OR listed_paid <> paid OR listed_answer <> COALESCE(answer, ''))";

/// A received invoice, with what tells its copies and what it was paid with.
#[derive(Debug, Clone)]
pub struct PayableDocument {
    key: ReceivedKey,
    pub invoice: ReceivedInvoice,
    /// The one name under which its supplier's invoices are kept together.
    pub supplier: Option<String>,
    /// Without the differences of case, accents and spacing.
    pub number: Option<String>,
    pub paid_with: Option<Id>,
    /// Whether the payment list has ever taken it in.
    pub is_listed: bool,
    /// It was received before an invoice could be marked as paid.
    pub predates_marks: bool,
}

impl Tx<'_> {
    /// A client whose inbox has changed since its payment list was worked out.
    pub fn client_with_unlisted(&mut self, only: Option<&ClientId>) -> Result<Option<ClientId>> {
        let sql = |narrowed| {
            format!("SELECT client FROM inbox WHERE {UNLISTED} {narrowed} ORDER BY client, key LIMIT 1")
        };
        match only {
            Some(client) => self.value(&sql("AND client = ?1"), params![client]),
            None => self.value(&sql(""), &[]),
        }
    }

    /// Up to `most` of those changes, with all that is related to them. The client's inbox must be locked.
    pub fn unlisted_documents(&mut self, client: &ClientId, most: usize) -> Result<Vec<PayableDocument>> {
        let sql =
            format!("SELECT key FROM inbox WHERE {UNLISTED} AND client = ?1 ORDER BY client, key LIMIT ?2");
        let keys = self.column(&sql, params![client, most])?;
        self.with_related(keys)
    }

    /// These invoices with all that is related to them. Their clients' inboxes must be locked.
    pub fn related_documents(&mut self, ids: &[Id]) -> Result<Vec<PayableDocument>> {
        let keys = self.column("SELECT key FROM inbox WHERE id {in ?1}", params![List(ids)])?;
        self.with_related(keys)
    }

    /// Follows corrections both ways, and invoices of the same supplier and number. The first to have come is first.
    fn with_related(&mut self, mut new: Vec<ReceivedKey>) -> Result<Vec<PayableDocument>> {
        let (mut seen, mut keys) = (BTreeSet::from_iter(new.iter().copied()), Vec::new());
        while !new.is_empty() {
            self.link_by_network_id(&new)?;
            keys.extend_from_slice(&new);
            new = self.column(
                "SELECT correction FROM inbox_corrections WHERE original {in ?1}
                 UNION SELECT original FROM inbox_corrections WHERE correction {in ?1} AND original + 0 IS NOT NULL
                 UNION SELECT other.key FROM (SELECT DISTINCT client, supplier, number FROM inbox WHERE key {in ?1}) own
                     CROSS JOIN inbox other
                     WHERE other.client = own.client AND other.supplier = own.supplier AND other.number = own.number",
                params![List(&new)],
            )?;
            new.retain(|key| seen.insert(*key));
        }
        let mut invoices: BTreeMap<_, _> =
            self.received_where("key {in ?1}", params![List(&keys)])?.into_iter().collect();
        let sql = "SELECT key, supplier, number, paid_with, listed_roles, predates_marks
            FROM inbox WHERE key {in ?1} ORDER BY key";
        let documents = self.rows(sql, params![List(&keys)], |row| {
            let (key, supplier, number, paid_with) = (row.take()?, row.take()?, row.take()?, row.take()?);
            let (is_listed, predates_marks) = (row.take()?, row.take()?);
            Ok(invoices.remove(&key).map(|invoice| PayableDocument {
                key,
                invoice,
                supplier,
                number,
                paid_with,
                is_listed,
                predates_marks,
            }))
        })?;
        Ok(documents.into_iter().flatten().collect())
    }

    /// A correction that comes first is tied to its original by the seller's number and date. This ties those
    /// that misstate either, and have the network's number right.
    fn link_by_network_id(&mut self, keys: &[ReceivedKey]) -> Result<()> {
        let loose = self.received_where(
            "key IN (SELECT correction FROM inbox_corrections
                 WHERE correction {in ?1} AND original + 0 IS NULL AND awaited_id IS NULL)",
            params![List(keys)],
        )?;
        for (key, correction) in loose {
            for (place, it) in correction.particulars.corrects.iter().enumerate() {
                if it.id.is_none() && it.network_id.is_some() {
                    self.run(
                        "UPDATE inbox_corrections SET awaited_id = ?3 WHERE correction = ?1 AND place = ?2",
                        params![key, place, it.network_id],
                    )?;
                }
            }
        }
        let found: Vec<(ReceivedKey, usize, ReceivedKey)> = self.rows(
            "SELECT correction, place, key FROM inbox_corrections c CROSS JOIN inbox i
                 WHERE correction {in ?1} AND original + 0 IS NULL AND network_id = awaited_id AND i.client || '' = c.client
             UNION SELECT correction, place, key FROM inbox i CROSS JOIN inbox_corrections c
                 WHERE key {in ?1} AND original + 0 IS NULL AND awaited_id = network_id AND c.client || '' = i.client",
            params![List(keys)],
            |row| Ok((row.take()?, row.take()?, row.take()?)),
        )?;
        found.into_iter().filter(|(correction, _, original)| correction != original).try_for_each(|link| {
            self.run(
                "UPDATE inbox_corrections SET original = ?3, awaited_id = NULL WHERE correction = ?1 AND place = ?2",
                params![link.0, link.1, link.2],
            )
        })
    }

    /// It stores what was read, so that an answer which a worker changes meanwhile still counts as a change.
    pub(super) fn note_listed(&mut self, documents: &[PayableDocument]) -> Result<()> {
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for PayableDocument { key, invoice: it, .. } in documents {
            let answer = it.answer.map_or("", |answer| answer.as_str());
            alike.entry((bits(&it.roles), it.marks.paid, answer)).or_default().push(*key);
        }
        alike.into_iter().try_for_each(|((roles, paid, answer), keys)| {
            self.run(
                "UPDATE inbox SET listed_roles = ?2, listed_paid = ?3, listed_answer = ?4
                 WHERE key {in ?1} AND (listed_roles <> ?2 OR listed_paid <> ?3 OR listed_answer <> ?4)",
                params![List(&keys), roles, paid, answer],
            )
        })
    }

    /// Marks it as paid by the payment of `with`. That vouches for none of its accounts.
    pub fn mark_paid_with(&mut self, id: Id, with: Id) -> Result<()> {
        self.run("UPDATE inbox SET paid = 1, paid_with = ?2 WHERE id = ?1", params![id, with])
    }
}
