//! Storing new invoices. A run of them with no query in between reaches PostgreSQL as one statement for
//! each table.

use std::sync::LazyLock;

use kwit_core::{Party, TaxId};

use super::{Action, InvoiceRecord, record::Details};
use crate::{
    Error, Packed, Result, Tx,
    db::{Json, SearchedId, folded, insert_sql},
};

static ADD: LazyLock<String> = LazyLock::new(|| {
    insert_sql(
        "invoices",
        "key, id, account, client, channel, seller, kind, number, issue_date, external_id, upload_id, lot, \
         content_hash, deadline_at, created_at, sha256, size, folded_external_id, buyer, buyer_country, details",
    )
});

/// What `q` finds a part of. Folded text has no line break, so no match runs from one into the other.
pub(crate) fn searched_words(number: &str, buyer: &Party) -> String {
    format!("{}\n{}", folded(number), folded(buyer.name.as_deref().unwrap_or_default()))
}

impl Tx<'_> {
    /// Sets keys aside for up to `count` new invoices, which would otherwise each cost a query.
    pub fn expect_new_invoices(&mut self, count: usize) -> Result<()> {
        self.spare_keys = self.connection.next_keys("invoices", count)?.into();
        Ok(())
    }

    /// Stores a new invoice and gives `record` its key. Its account must be locked.
    pub fn add_invoice(
        &mut self,
        record: &mut InvoiceRecord,
        document: Option<&Packed>,
        source: Option<&Packed>,
    ) -> Result<()> {
        if self.spare_keys.is_empty() {
            self.expect_new_invoices(1)?;
        }
        record.key.0 = self.spare_keys.pop_front().ok_or(Error::Corrupt("a new invoice's key"))?;
        let InvoiceRecord { key, account, invoice: it, .. } = &*record;
        let seller = it.seller.tax_id.as_ref().map_or("", TaxId::as_str);
        let (buyer, external) =
            (SearchedId::of(it.buyer.tax_id.as_ref()), it.external_id.as_deref().map(folded));
        self.append(
            &ADD,
            params![
                key,
                it.id,
                account,
                it.client,
                it.channel,
                seller,
                it.kind,
                it.number,
                it.issue_date,
                it.external_id,
                it.upload_id,
                record.lot,
                record.content_hash,
                it.deadline_at,
                it.created_at,
                it.sha256,
                record.size,
                external,
                buyer.national,
                buyer.country,
                Json(Details::of(record)),
            ],
        )?;
        let words = searched_words(&it.number, &it.buyer);
        self.append("INSERT INTO invoice_words VALUES (?1, ?2, ?3)", params![key, account, words])?;
        self.append("INSERT INTO documents VALUES (?1, ?2, ?3)", params![key, document, source])?;
        self.add_references(*account, *key, &it.corrects)?;
        it.replaces_sha256.map_or(Ok(()), |hash| self.add_replacement(record, hash))?;
        self.tally(*account, record.lot, it.state, 1);
        self.add_state(record)?;
        self.record_change(record, &Action::Received.into(), true)
    }
}
