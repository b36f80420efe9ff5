//! Answers to received invoices, and payments for sent ones. Whoever changes one that has an account
//! locks that first.

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{BuyerAnswer, CareKind, Channel, ClientId, Id, InvoiceResponse, ResponseState, Secret};

use crate::{
    AccountKey, CareFilter, EventKind, Page, Paging, Result, Tx,
    db::{Json, Value},
};

stored_as_text!(BuyerAnswer, ResponseState);

const PROGRESS: &str = "response progress";

/// An invoice's responses go in the order in which they were given, so a refund never overtakes its payment.
const MAY_GO: &str = "account = ?1 AND due_at IS NOT NULL AND (state <> 'queued' OR NOT EXISTS (
    SELECT 1 FROM invoice_responses earlier WHERE earlier.subject = it.subject AND earlier.key < it.key
        AND earlier.state IN ('queued', 'sending', 'submitted', 'reconciling', 'blocked')))";

/// A response with its bookkeeping.
#[derive(Debug, Clone)]
pub struct ResponseRecord {
    pub key: i64,
    /// `None` if it is only recorded.
    pub account: Option<AccountKey>,
    pub response: InvoiceResponse,
    /// The connector's, of its latest attempt.
    pub progress: Option<Secret<Vec<u8>>>,
    /// Setbacks since it last made progress.
    pub faults: u32,
    /// It comes from a restored backup, so it may have had an attempt that is not on record.
    pub maybe_sent: bool,
    pub due_at: Option<Timestamp>,
}

/// Which responses a list shows.
#[derive(Debug, Clone, Default)]
pub struct ResponseFilter {
    pub client: Option<ClientId>,
    pub state: Option<ResponseState>,
}

/// The responses of one client that need a person for the same cause.
pub struct ResponseTrouble {
    pub client: ClientId,
    pub channel: Option<Channel>,
    pub code: String,
    pub count: u64,
    pub latest: Timestamp,
}

impl Tx<'_> {
    /// `outgoing` is the account that sends it, and the message.
    pub fn add_response(
        &mut self,
        it: &InvoiceResponse,
        outgoing: Option<(AccountKey, &[u8])>,
    ) -> Result<()> {
        let (account, document) = outgoing.unzip();
        self.run(
            "INSERT INTO invoice_responses (id, client, subject, account, document, response, faults, maybe_sent, due_at,
                 channel, status, state, care_at, care_code)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, 0, ?7, ?8, ?9, ?10, ?11, ?12)",
            params![
                it.id, it.client, it.subject(), account, document, Json(it), account.map(|_| self.now()), it.channel, it.status,
                it.state, it.care_at(), it.care_code()
            ],
        )?;
        self.announce_response(it)
    }

    /// Saves a change as a new version. It is published if the state is new, and is not a step on the way.
    pub fn change_response(&mut self, record: &mut ResponseRecord, state: ResponseState) -> Result<()> {
        let (is_new, it) = (record.response.state != state, &mut record.response);
        (it.state, it.version, it.updated_at) = (state, it.version + 1, self.now());
        record.due_at = record.due_at.filter(|_| state.is_under_way());
        let kept = record.progress.as_ref().filter(|_| it.is_unsettled());
        let progress = kept.map(|it| self.vault.seal(PROGRESS, it.expose())).transpose()?;
        self.run(
            "UPDATE invoice_responses SET response = ?2, progress = ?3, faults = ?4, maybe_sent = ?5, due_at = ?6, state = ?7,
                 care_at = ?8, care_code = ?9
             WHERE key = ?1",
            params![record.key, Json(&*it), progress, record.faults, record.maybe_sent, record.due_at, state, it.care_at(), it.care_code()],
        )?;
        if is_new { self.announce_response(it) } else { Ok(()) }
    }

    /// For a look that found nothing new.
    pub fn postpone_response(&mut self, key: i64, due_at: Timestamp, faults: u32) -> Result<()> {
        self.run(
            "UPDATE invoice_responses SET due_at = ?2, faults = ?3 WHERE key = ?1",
            params![key, due_at, faults],
        )
    }

    fn announce_response(&mut self, it: &InvoiceResponse) -> Result<()> {
        if let Some(invoice) = it.received_invoice {
            self.run(
                "UPDATE inbox SET answer = (
                     SELECT status FROM invoice_responses WHERE subject = ?1 AND state NOT IN ('rejected', 'cancelled')
                     ORDER BY key DESC LIMIT 1)
                 WHERE id = ?1",
                params![invoice],
            )?;
        }
        if it.state.is_under_way() {
            return Ok(());
        }
        self.publish(format!("{}-{}", it.id, it.version), Some(&it.client), EventKind::ResponseUpdated, it)
    }

    pub fn response(&mut self, id: Id) -> Result<Option<ResponseRecord>> {
        Ok(self.responses_where("id = ?1", params![id])?.pop())
    }

    pub fn response_document(&mut self, id: Id) -> Result<Option<Bytes>> {
        Ok(self
            .value::<Vec<u8>>("SELECT document FROM invoice_responses WHERE id = ?1", params![id])?
            .map(Bytes::from))
    }

    /// Those about the sent or received invoice with this id, oldest first.
    pub fn responses_about(&mut self, invoice: &str) -> Result<Vec<InvoiceResponse>> {
        self.rows(
            "SELECT response FROM invoice_responses WHERE subject = ?1 ORDER BY key",
            params![invoice],
            |row| row.json(),
        )
    }

    /// Newest first.
    pub fn responses(&mut self, filter: &ResponseFilter, paging: &Paging) -> Result<Page<InvoiceResponse>> {
        let client = if filter.client.is_some() { "client = ?1" } else { "CAST(?1 AS TEXT) IS NULL" };
        let found = self.responses_where(
            &format!("{client} AND state = COALESCE(?2, state) AND key < ?3 ORDER BY key DESC LIMIT ?4"),
            params![filter.client, filter.state, paging.key()?.unwrap_or(i64::MAX), paging.rows()],
        )?;
        Ok(paging.page(found, |it| it.key.to_string()).map(|it| it.response))
    }

    pub fn due_responses(&mut self, account: AccountKey, limit: usize) -> Result<Vec<ResponseRecord>> {
        self.responses_where(
            &format!("{MAY_GO} AND due_at <= ?2 ORDER BY due_at LIMIT ?3"),
            params![account, self.now(), limit],
        )
    }

    pub fn next_response_due(&mut self, account: AccountKey) -> Result<Option<Timestamp>> {
        self.value(
            &format!("SELECT due_at FROM invoice_responses it WHERE {MAY_GO} ORDER BY due_at LIMIT 1"),
            params![account],
        )
    }

    /// In the order of their keys, from after `key` on.
    pub fn responses_in_care(
        &mut self,
        filter: &CareFilter,
        key: i64,
        limit: usize,
    ) -> Result<Vec<ResponseRecord>> {
        if filter.kind.is_some_and(|kind| kind != CareKind::Response) {
            return Ok(Vec::new());
        }
        self.responses_where(
            "care_at <= ?1 AND client = COALESCE(?2, client) AND care_code = COALESCE(?3, care_code) AND key + 0 > ?4
             ORDER BY key + 0 LIMIT ?5",
            params![self.now(), filter.client, filter.code, key, limit],
        )
    }

    pub fn response_troubles(&mut self, only: Option<&ClientId>) -> Result<Vec<ResponseTrouble>> {
        self.rows(
            "SELECT client, channel, care_code, COUNT(*), MAX(care_at) FROM invoice_responses
             WHERE care_at <= ?1 AND client = COALESCE(?2, client) GROUP BY 1, 2, 3",
            params![self.now(), only],
            |row| {
                Ok(ResponseTrouble {
                    client: row.take()?,
                    channel: row.take()?,
                    code: row.take()?,
                    count: row.take()?,
                    latest: row.take()?,
                })
            },
        )
    }

    fn responses_where(&mut self, condition: &str, params: &[Value<'_>]) -> Result<Vec<ResponseRecord>> {
        let vault = self.vault;
        let sql = format!(
            "SELECT key, account, response, progress, faults, maybe_sent, due_at FROM invoice_responses it WHERE {condition}"
        );
        self.rows(&sql, params, |row| {
            Ok(ResponseRecord {
                key: row.take()?,
                account: row.take()?,
                response: row.json()?,
                progress: row.take::<Option<_>>()?.map(|sealed| vault.open(PROGRESS, sealed)).transpose()?,
                faults: row.take()?,
                maybe_sent: row.take()?,
                due_at: row.take()?,
            })
        })
    }
}
