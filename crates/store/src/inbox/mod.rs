//! Received invoices. `add` stores them, with what `suppliers` knows of their senders. `feeds` and `items`
//! say how far the fetching has got.

mod add;
mod feeds;
mod items;
mod search;
mod suppliers;

use std::collections::BTreeMap;

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    BuyerAnswer, Channel, ClientId, Id, Sha256, TaxId,
    connector::{InboxRole, Particulars},
};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::suppliers::supplier_of;
pub use self::{
    add::{Delivered, Recipient},
    feeds::{InboxFeed, InboxFeedKey, SyncPosition, SyncRequest, SyncRun},
    items::{ItemRecord, ItemState, ItemTally},
    search::InboxFilter,
};
use crate::{
    Result, Tx,
    db::{List, Row, Value, folded},
};

row_key! {
    /// A received invoice's row.
    ReceivedKey
}

/// An invoice that was fetched from a network, or added by hand.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct ReceivedInvoice {
    pub id: Id,
    pub client: ClientId,
    /// Null, like `network_id`, if it was added by hand.
    pub channel: Option<Channel>,
    /// The network's number for the invoice, such as the KSeF number. Of a mail's file, the start of its hash.
    pub network_id: Option<String>,
    /// The client's taxpayer that it first came for, if that is known.
    pub taxpayer: Option<TaxId>,
    /// The roles that it has been fetched in.
    pub roles: Vec<InboxRole>,
    #[serde(flatten)]
    pub particulars: Particulars,
    /// The received invoices that correct it.
    pub corrected_by: Vec<Id>,
    #[serde(flatten)]
    pub marks: Marks,
    /// The latest answer that has been given to it, and was not rejected or cancelled.
    pub answer: Option<BuyerAnswer>,
    /// Whether what it came in is kept too, such as its mail or its signed ZIP.
    pub has_envelope: bool,
    /// Of the document.
    pub sha256: Sha256,
    /// When Kwit stored it.
    pub received_at: Timestamp,
}

/// What the client has noted about a received invoice. None of it is sent anywhere.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Marks {
    pub booked: bool,
    pub paid: bool,
    pub note: Option<String>,
}

const COLUMNS: &str = "key, id, client, channel, network_id, taxpayer, roles, particulars, booked, paid, note, answer, envelope, sha256, received_at";

fn read(row: &mut Row<'_>) -> Result<(ReceivedKey, ReceivedInvoice)> {
    let roles = |bits: i64| InboxRole::ALL.iter().copied().filter(|&role| bits & bit(role) != 0).collect();
    let (key, id, client) = (row.take()?, row.take()?, row.take()?);
    let channel = row.take::<String>()?.parse().ok();
    let invoice = ReceivedInvoice {
        id,
        client,
        channel,
        network_id: Some(row.take()?).filter(|_| channel.is_some()),
        taxpayer: row.take()?,
        roles: roles(row.take()?),
        particulars: row.json()?,
        corrected_by: Vec::new(),
        marks: Marks { booked: row.take()?, paid: row.take()?, note: row.take()? },
        answer: row.take()?,
        has_envelope: row.take::<Option<i64>>()?.is_some(),
        sha256: row.take()?,
        received_at: row.take()?,
    };
    Ok((key, invoice))
}

pub(crate) fn bit(role: InboxRole) -> i64 {
    match role {
        InboxRole::Buyer => 1,
        InboxRole::Seller => 2,
        InboxRole::ThirdParty => 4,
        InboxRole::Authorised => 8,
    }
}

pub(crate) fn bits(roles: &[InboxRole]) -> i64 {
    roles.iter().copied().map(bit).sum()
}

impl Tx<'_> {
    /// Makes others who add to the client's inbox, or mark or answer what is in it, wait for this transaction.
    pub fn lock_inbox(&mut self, client: &ClientId) -> Result<()> {
        self.connection.exclude(&format!("inbox {client}"))?;
        self.check_not_erased(client)
    }

    pub(crate) fn received_where(
        &mut self,
        condition: &str,
        params: &[Value<'_>],
    ) -> Result<Vec<(ReceivedKey, ReceivedInvoice)>> {
        let mut found = self.rows(&format!("SELECT {COLUMNS} FROM inbox WHERE {condition}"), params, read)?;
        self.read_links(&mut found)?;
        Ok(found)
    }

    pub fn received_invoice(&mut self, id: Id) -> Result<Option<ReceivedInvoice>> {
        Ok(self.received_where("id = ?1", params![id])?.pop().map(|(_, invoice)| invoice))
    }

    /// The client's first invoice with these bytes, by whatever way it came.
    pub fn received_with_hash(
        &mut self,
        client: &ClientId,
        sha256: Sha256,
    ) -> Result<Option<ReceivedInvoice>> {
        let found = self.received_where("sha256 = ?1 AND client || '' = ?2", params![sha256, client])?;
        Ok(found.into_iter().min_by_key(|(key, _)| *key).map(|(_, invoice)| invoice))
    }

    pub fn received_document(&mut self, id: Id) -> Result<Bytes> {
        let sql = "SELECT bytes FROM inbox_documents WHERE invoice = (SELECT key FROM inbox WHERE id = ?1)";
        self.sure_value::<Vec<u8>>(sql, params![id]).map(Bytes::from)
    }

    /// The client of each of these that exists.
    pub fn owners_of_received(&mut self, ids: &[Id]) -> Result<BTreeMap<Id, ClientId>> {
        let sql = "SELECT id, client FROM inbox WHERE id {in ?1}";
        Ok(self.rows(sql, params![List(ids)], |row| Ok((row.take()?, row.take()?)))?.into_iter().collect())
    }

    /// What is `None` stays as it is, and an empty note is none.
    pub fn save_notes(&mut self, ids: &[Id], booked: Option<bool>, note: Option<&str>) -> Result<()> {
        if let Some(booked) = booked {
            self.run("UPDATE inbox SET booked = ?2 WHERE id {in ?1}", params![List(ids), booked])?;
        }
        if let Some(note) = note.map(|note| Some(note).filter(|it| !it.is_empty())) {
            let sql = "UPDATE inbox SET note = ?2, folded_note = ?3 WHERE id {in ?1}";
            self.run(sql, params![List(ids), note, note.map(folded)])?;
        }
        Ok(())
    }

    /// Paying an invoice vouches for its bank accounts, for as long as it stays marked.
    pub fn save_marks(&mut self, it: &ReceivedInvoice) -> Result<()> {
        let Marks { booked, paid, note } = &it.marks;
        let key = self.sure_value(
            "UPDATE inbox SET booked = ?2, paid = ?3, note = ?4, folded_note = ?5 WHERE id = ?1 RETURNING key",
            params![it.id, booked, paid, note, note.as_deref().map(folded)],
        )?;
        match paid {
            true => self.trust_accounts(&it.client, &it.particulars, Some(key)),
            false => self.distrust_accounts(&it.client, &it.particulars, key),
        }
    }
}
