//! Requests for collective identifiers, and what came of them.

use jiff::{Timestamp, civil::Date};
use kwit_core::{Amount, ClientId, Finding, Id, Party, Sha256};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Transfer;
use crate::{
    Page, Paging, Result, Tx,
    db::{Json, List},
};

/// One transfer for several invoices.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PaymentIdentifier {
    /// The network's collective identifier.
    pub identifier: String,
    pub client: ClientId,
    pub seller: Party,
    pub payee: Option<String>,
    pub account: Option<String>,
    /// The earliest of its invoices'.
    pub due_date: Option<Date>,
    #[serde(flatten)]
    pub transfer: Transfer,
    pub invoices: Vec<IdentifiedInvoice>,
    /// The received invoices that the transfer settles, with their corrections and copies.
    pub settles: Vec<Id>,
    /// Its own, and those of its invoices.
    pub warnings: Vec<Finding>,
}

/// One invoice of a collective identifier.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct IdentifiedInvoice {
    pub id: Id,
    pub number: Option<String>,
    pub network_id: String,
    /// After its corrections.
    pub amount: Amount,
}

/// How far a request has got.
#[derive(Debug, Clone)]
pub struct IdentifierRequest {
    key: i64,
    /// How many have been begun. It only grows, so it tells whether anybody has begun another.
    calls: u32,
    /// Until when the last call may still reach the network.
    pub unsettled_until: Option<Timestamp>,
    pub identifier: Option<String>,
}

impl Tx<'_> {
    /// All that have been made for the client, oldest first.
    pub fn client_identifiers(
        &mut self,
        client: &ClientId,
        paging: &Paging,
    ) -> Result<Page<PaymentIdentifier>> {
        let found: Vec<(i64, _)> = self.rows(
            "SELECT key, answer FROM payment_identifiers WHERE client = ?1 AND key > ?2 AND answer IS NOT NULL
             ORDER BY key LIMIT ?3",
            params![client, paging.key()?.unwrap_or(0), paging.rows()],
            |row| Ok((row.take()?, row.json()?)),
        )?;
        Ok(paging.page(found, |(key, _)| key.to_string()).map(|(_, identifier)| identifier))
    }

    /// Stores the request, unless it is there.
    pub fn add_identifier_request(&mut self, client: &ClientId, fingerprint: Sha256) -> Result<()> {
        self.run(
            "INSERT INTO payment_identifiers (client, fingerprint, calls) VALUES (?1, ?2, 0) ON CONFLICT DO NOTHING",
            params![client, fingerprint],
        )
    }

    pub fn identifier_request(
        &mut self,
        client: &ClientId,
        fingerprint: Sha256,
    ) -> Result<Option<IdentifierRequest>> {
        self.row(
            "SELECT key, calls, unsettled_until, identifier FROM payment_identifiers WHERE client = ?1 AND fingerprint = ?2",
            params![client, fingerprint],
            |row| {
                Ok(IdentifierRequest { key: row.take()?, calls: row.take()?, unsettled_until: row.take()?, identifier: row.take()? })
            },
        )
    }

    /// Records a call before it is made. It is refused if the request has moved on since it was `seen`.
    pub fn begin_identifier_call(
        &mut self,
        seen: &IdentifierRequest,
        unsettled_until: Timestamp,
    ) -> Result<bool> {
        self.any(
            "UPDATE payment_identifiers SET calls = calls + 1, unsettled_until = ?3
             WHERE key = ?1 AND calls = ?2 AND identifier IS NULL RETURNING key",
            params![seen.key, seen.calls, unsettled_until],
        )
    }

    /// Records that the call which was begun on `seen` has made nothing.
    pub fn end_identifier_call(&mut self, seen: &IdentifierRequest) -> Result<()> {
        self.run(
            "UPDATE payment_identifiers SET unsettled_until = NULL WHERE key = ?1 AND calls = ?2",
            params![seen.key, seen.calls + 1],
        )
    }

    /// Gives the one that stands, which is the first to be stored.
    pub fn settle_identifier(
        &mut self,
        seen: &IdentifierRequest,
        identifier: &str,
    ) -> Result<Option<String>> {
        self.value(
            "UPDATE payment_identifiers SET identifier = COALESCE(identifier, ?2), unsettled_until = NULL
             WHERE key = ?1 RETURNING identifier",
            params![seen.key, identifier],
        )
    }

    /// Other identifiers that any of these invoices was last put in.
    pub fn identifiers_of(&mut self, invoices: &[Id], but: &str) -> Result<Vec<String>> {
        self.column(
            "SELECT DISTINCT identifier FROM payment_identifier_invoices WHERE invoice {in ?1} AND identifier <> ?2 ORDER BY 1",
            params![List(invoices), but],
        )
    }

    /// Keeps the answer to a request for the ids that hash to `named`, and shows its identifier in the list.
    /// The client's inbox must be locked. Says whether the request is still there.
    pub fn save_identifier(
        &mut self,
        fingerprint: Sha256,
        named: Sha256,
        it: &PaymentIdentifier,
    ) -> Result<bool> {
        self.run("UPDATE payment_identifiers SET named = NULL WHERE named = ?1", params![named])?;
        let is_there = self.any(
            "UPDATE payment_identifiers SET named = ?3, answer = ?4 WHERE client = ?1 AND fingerprint = ?2 RETURNING key",
            params![it.client, fingerprint, named, Json(it)],
        )?;
        for invoice in it.invoices.iter().filter(|_| is_there) {
            self.run(
                "INSERT INTO payment_identifier_invoices VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT (invoice) DO UPDATE SET identifier = excluded.identifier, amount = excluded.amount",
                params![invoice.id, it.client, it.identifier, invoice.amount.to_string()],
            )?;
        }
        Ok(is_there)
    }

    /// The last answer to a request for the ids that hash to `named`.
    pub fn identifier_named(&mut self, named: Sha256) -> Result<Option<PaymentIdentifier>> {
        self.row("SELECT answer FROM payment_identifiers WHERE named = ?1", params![named], |row| row.json())
    }
}
