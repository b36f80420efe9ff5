//! The stream of events that webhooks carry. An event commits with the change that it tells of.

use jiff::Timestamp;
use kwit_core::{ClientId, words};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{Error, Page, Paging, Result, Tx, db::Row};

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
        InboxReceived = "inbox.received",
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
    /// The invoice as it was then, the received invoice, or the alert.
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

pub(crate) fn read(row: &mut Row<'_>) -> Result<Event> {
    Ok(Event { id: row.take()?, kind: row.take()?, timestamp: row.take()?, data: row.json()? })
}

/// The condition for a client given as `?1`, or for all. Two texts, so that one can use an index.
pub(crate) fn of_client(only: Option<&ClientId>) -> &'static str {
    if only.is_some() { "client = ?1" } else { "CAST(?1 AS TEXT) IS NULL" }
}

pub(crate) struct NewEvent {
    id: String,
    client: Option<ClientId>,
    kind: EventKind,
    data: Box<str>,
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
        let data = serde_json::to_string(data).map_err(|_| Error::Corrupt("an event"))?.into();
        self.events.push(NewEvent { id, client: client.cloned(), kind, data });
        Ok(())
    }

    pub(crate) fn write_events(&mut self) -> Result<()> {
        if !self.events.is_empty() {
            // Held until the commit, so no event with a lower key can appear later.
            self.connection.exclude("events")?;
        }
        std::mem::take(&mut self.events).iter().try_for_each(|event| {
            self.run(
                "INSERT INTO events (id, client, kind, at, data) VALUES (?1, ?2, ?3, ?4, ?5)",
                params![event.id, event.client, event.kind, self.now(), &*event.data],
            )
        })
    }

    /// It must run on one snapshot, or the cursor could pass an event that the page lacks.
    pub fn events(&mut self, filter: &EventFilter, paging: &Paging) -> Result<EventPage> {
        let after = paging.key()?.unwrap_or(0);
        let client = of_client(filter.client.as_ref());
        let found = self.rows(
            &format!(
                "SELECT key, id, kind, at, data FROM events WHERE {client} AND kind = COALESCE(?2, kind) AND key > ?3
                 ORDER BY key LIMIT ?4"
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
