//! Invoices fetched from a network, and in `feeds` how far the fetching has got.

mod feeds;
mod search;

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId, Id, Sha256,
    connector::{Arrival, InboxRole, Particulars},
};
use serde::Serialize;
use utoipa::ToSchema;

pub use self::{
    feeds::{InboxFeed, InboxFeedKey, SyncPosition, SyncRequest, SyncRun},
    search::InboxFilter,
};
use crate::{
    AccountName, EventKind, Result, Tx,
    db::{Json, Row, SearchedId, folded},
};

/// An invoice that was fetched from a network.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct ReceivedInvoice {
    pub id: Id,
    pub client: ClientId,
    pub channel: Channel,
    /// The network's number for the invoice, such as the KSeF number.
    pub network_id: String,
    /// The roles that it has been fetched in.
    pub roles: Vec<InboxRole>,
    #[serde(flatten)]
    pub particulars: Particulars,
    /// Of the document.
    pub sha256: Sha256,
    /// When Kwit stored it.
    pub received_at: Timestamp,
}

const COLUMNS: &str = "id, client, channel, network_id, roles, particulars, sha256, received_at";

fn read(row: &mut Row<'_>) -> Result<ReceivedInvoice> {
    let roles = |bits: i64| InboxRole::ALL.iter().copied().filter(|&role| bits & bit(role) != 0).collect();
    Ok(ReceivedInvoice {
        id: row.take()?,
        client: row.take()?,
        channel: row.take()?,
        network_id: row.take()?,
        roles: roles(row.take()?),
        particulars: row.json()?,
        sha256: row.take()?,
        received_at: row.take()?,
    })
}

fn bit(role: InboxRole) -> i64 {
    match role {
        InboxRole::Buyer => 1,
        InboxRole::Seller => 2,
        InboxRole::ThirdParty => 4,
        InboxRole::Authorised => 8,
    }
}

impl Tx<'_> {
    /// Stores those that the client does not have yet, each with its event, and counts them.
    pub fn receive(
        &mut self,
        account: &AccountName,
        role: InboxRole,
        arrivals: Vec<Arrival>,
        new_id: impl Fn() -> Id,
    ) -> Result<u64> {
        let AccountName { client, channel, .. } = account;
        // Two of a client's taxpayers can be parties to one invoice.
        self.connection.exclude(&format!("inbox {client}"))?;
        let mut new = 0;
        for Arrival { network_id, bytes, sha256, particulars } in arrivals {
            let known: Option<(i64, i64)> = self.row(
                "SELECT key, roles FROM inbox WHERE network_id = ?1 AND channel = ?2 AND client = ?3",
                params![network_id, channel, client],
                |row| Ok((row.take()?, row.take()?)),
            )?;
            match known {
                Some((_, roles)) if roles & bit(role) != 0 => {}
                Some((key, roles)) => {
                    self.run("UPDATE inbox SET roles = ?2 WHERE key = ?1", params![key, roles | bit(role)])?;
                }
                None => {
                    let invoice = ReceivedInvoice {
                        id: new_id(),
                        client: client.clone(),
                        channel: *channel,
                        network_id,
                        roles: vec![role],
                        particulars,
                        sha256,
                        received_at: self.now(),
                    };
                    self.add_received(&invoice, role, &bytes)?;
                    new += 1;
                }
            }
        }
        Ok(new)
    }

    fn add_received(&mut self, it: &ReceivedInvoice, role: InboxRole, bytes: &[u8]) -> Result<()> {
        let Particulars { number, issue_date, seller, buyer, total, .. } = &it.particulars;
        let buyer = SearchedId::of(buyer.tax_id.as_ref());
        let key = self.connection.insert(
            "INSERT INTO inbox (id, client, channel, network_id, roles, particulars, sha256, received_at,
                 number, issue_date, seller, seller_name, hundredths, buyer, buyer_country)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)",
            params![
                it.id,
                it.client,
                it.channel,
                it.network_id,
                bit(role),
                Json(&it.particulars),
                it.sha256,
                it.received_at,
                number.as_deref().map(folded),
                issue_date,
                seller.tax_id.as_ref().map(|id| id.national()),
                seller.name.as_deref().map(folded),
                total.map(search::hundredths),
                buyer.national,
                buyer.country,
            ],
        )?;
        self.run("INSERT INTO inbox_documents VALUES (?1, ?2)", params![key, bytes])?;
        self.publish(it.id.to_string(), Some(&it.client), EventKind::InboxReceived, it)
    }

    pub fn received_invoice(&mut self, id: Id) -> Result<Option<ReceivedInvoice>> {
        self.row(&format!("SELECT {COLUMNS} FROM inbox WHERE id = ?1"), params![id], read)
    }

    pub fn received_document(&mut self, id: Id) -> Result<Bytes> {
        let sql = "SELECT bytes FROM inbox_documents WHERE invoice = (SELECT key FROM inbox WHERE id = ?1)";
        self.sure_value::<Vec<u8>>(sql, params![id]).map(Bytes::from)
    }
}
