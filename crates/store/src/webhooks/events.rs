//! The stream of events that webhooks carry. An event commits with the change that it tells of.
//!
//! The events of an accepted invoice are stored without their data, which is made from the invoice when
//! they are read. Before the invoice changes in any way but by getting its receipt, they are frozen: their
//! data is written out.

use jiff::Timestamp;
use kwit_core::{ClientId, Invoice, words};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{
    Error, InvoiceKey, Page, Paging, Result, Tx,
    db::Row,
    invoices::{self, COLUMNS, STATES},
};

words! {
    /// What an event tells of.
    pub enum EventKind {
        InvoiceAccepted = "invoice.accepted",
        InvoiceRejected = "invoice.rejected",
        InvoiceBlocked = "invoice.blocked",
        InvoiceDeadLetter = "invoice.dead_letter",
        InvoiceCancelled = "invoice.cancelled",
        InvoiceResolved = "invoice.resolved",
        InvoiceReopened = "invoice.reopened",
        InvoiceReceiptReady = "invoice.receipt_ready",
        InvoiceStatus = "invoice.status",
        InboxReceived = "inbox.received",
        ResponseUpdated = "response.updated",
        CopyUpdated = "copy.updated",
        AlertRaised = "alert.raised",
    }
}
stored_as_text!(EventKind);

/// Something that has happened. It is also the body of a webhook.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Event {
    /// The same as the `webhook-id` header.
    pub id: String,
    #[serde(rename = "type")]
    pub kind: EventKind,
    pub timestamp: Timestamp,
    /// The invoice as it was then, the received invoice, the response, the copy or the alert.
    #[schema(value_type = Object)]
    pub data: Box<RawValue>,
}

/// Which events a list shows.
#[derive(Debug, Clone, Default)]
pub struct EventFilter {
    pub client: Option<ClientId>,
    pub kind: Option<EventKind>,
}

/// Events, oldest first.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct EventPage {
    pub items: Vec<Event>,
    /// The `cursor` for the next page, or null if there is no more for now.
    pub next: Option<String>,
    /// Where this page ends, even if it is empty. Keep it, and ask from there later.
    pub cursor: String,
}

/// What [`read`] takes, from `events e` and [`joins`].
pub(super) fn columns() -> String {
    format!("e.kind, e.at, e.version, e.id, e.data, {}", *COLUMNS)
}

/// An event and its invoice must come from one statement, or a change in between would show in its data.
pub(super) fn joins() -> String {
    format!("LEFT JOIN invoices i ON i.key = e.invoice {STATES}")
}

pub(super) fn read(row: &mut Row<'_>) -> Result<Event> {
    let (kind, timestamp, version) = (row.take()?, row.take()?, row.take()?);
    let (id, data) = match (row.take::<Option<String>>()?.zip(row.json()?), version) {
        (Some(written), _) => written,
        (None, Some(version)) => as_it_was(invoices::read(row, timestamp)?.invoice, version, timestamp)?,
        (None, None) => return Err(Error::Corrupt("an event")),
    };
    Ok(Event { id, kind, timestamp, data })
}

/// The id and data of the event of `version`. All that can have happened since is the archiving of the receipt.
fn as_it_was(mut invoice: Invoice, version: u32, at: Timestamp) -> Result<(String, Box<RawValue>)> {
    if version < invoice.version {
        (invoice.version, invoice.updated_at, invoice.receipt_ready) = (version, at, false);
    }
    Ok((format!("{}-{version}", invoice.id), json(&invoice)?))
}

fn json(data: &impl Serialize) -> Result<Box<RawValue>> {
    serde_json::value::to_raw_value(data).map_err(|_| Error::Corrupt("an event"))
}

/// The condition on the table `e` for a client given as `?1`, or for all. Two texts, so that one can use an index.
pub(crate) fn of_client(only: Option<&ClientId>) -> &'static str {
    if only.is_some() { "e.client = ?1" } else { "CAST(?1 AS TEXT) IS NULL" }
}

pub(crate) struct NewEvent {
    client: Option<ClientId>,
    kind: EventKind,
    body: Body,
}

enum Body {
    /// Its id and its data.
    Written(String, Box<RawValue>),
    /// That of this version of the invoice.
    Invoice(InvoiceKey, u32),
}

impl Tx<'_> {
    /// An event with no client is for the operator alone.
    pub(crate) fn publish(
        &mut self,
        id: String,
        client: Option<&ClientId>,
        kind: EventKind,
        data: &impl Serialize,
    ) -> Result<()> {
        self.events.push(NewEvent { client: client.cloned(), kind, body: Body::Written(id, json(data)?) });
        Ok(())
    }

    pub(crate) fn publish_invoice(&mut self, kind: EventKind, it: &Invoice) -> Result<()> {
        self.publish(format!("{}-{}", it.id, it.version), Some(&it.client), kind, it)
    }

    /// Publishes an event of an accepted invoice, whose present version is saved.
    pub(crate) fn publish_accepted(
        &mut self,
        client: &ClientId,
        kind: EventKind,
        invoice: InvoiceKey,
        version: u32,
    ) {
        self.events.push(NewEvent {
            client: Some(client.clone()),
            kind,
            body: Body::Invoice(invoice, version),
        });
    }

    /// Writes out the data of those of the invoice's events that have none.
    pub(crate) fn freeze_events(&mut self, invoice: InvoiceKey) -> Result<()> {
        let sql = format!(
            "SELECT e.key, {} FROM events e {} WHERE e.invoice = ?1 ORDER BY e.key",
            columns(),
            joins()
        );
        for (key, event) in self.rows(&sql, params![invoice], |row| Ok((row.take::<i64>()?, read(row)?)))? {
            self.run(
                "UPDATE events SET id = ?2, data = ?3, invoice = NULL, version = NULL WHERE key = ?1",
                params![key, event.id, event.data.get()],
            )?;
        }
        for place in 0..self.events.len() {
            if let Body::Invoice(key, version) = self.events[place].body
                && key == invoice
            {
                let (id, data) = as_it_was(self.invoice_at(invoice)?.invoice, version, self.now())?;
                self.events[place].body = Body::Written(id, data);
            }
        }
        Ok(())
    }

    pub(crate) fn write_events(&mut self) -> Result<()> {
        if !self.events.is_empty() {
            // Held until the commit, so no event with a lower key can appear later.
            self.connection.exclude("events")?;
        }
        std::mem::take(&mut self.events).iter().try_for_each(|event| {
            let (written, of_invoice) = match &event.body {
                Body::Written(id, data) => (Some((id, data.get())), None),
                Body::Invoice(invoice, version) => (None, Some((invoice, version))),
            };
            let ((id, data), (invoice, version)) = (written.unzip(), of_invoice.unzip());
            self.append(
                "INSERT INTO events (client, kind, at, id, data, invoice, version) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
                params![event.client, event.kind, self.now(), id, data, invoice, version],
            )
        })
    }

    /// It must run on one snapshot, or the cursor could pass an event that the page lacks.
    pub fn events(&mut self, filter: &EventFilter, paging: &Paging) -> Result<EventPage> {
        let after = paging.key()?.unwrap_or(0);
        let client = of_client(filter.client.as_ref());
        let found = self.rows(
            &format!(
                "SELECT e.key, {} FROM events e {} WHERE {client} AND e.kind = COALESCE(?2, e.kind) AND e.key > ?3
                 ORDER BY e.key LIMIT ?4", columns(), joins()
            ),
            params![filter.client, filter.kind, after, paging.rows()],
            |row| Ok((row.take::<i64>()?, read(row)?)),
        )?;
        let Page { items, next } = paging.page(found, |(key, _)| key.to_string()).map(|(_, event)| event);
        // Past what the filter left out, so that it is not searched again.
        let end = self.last_event()?.max(after);
        Ok(EventPage { items, cursor: next.clone().unwrap_or_else(|| end.to_string()), next })
    }

    pub(crate) fn last_event(&mut self) -> Result<i64> {
        Ok(self.value("SELECT MAX(key) FROM events", &[])?.unwrap_or(0))
    }
}
