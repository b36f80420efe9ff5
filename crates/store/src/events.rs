//! The stream of events that webhooks carry. An event commits with the change that it tells of.

use kwit_core::{ClientId, words};
use serde::Serialize;

use crate::{Error, Result, Tx};

words! {
    /// What an event tells of.
    pub enum EventKind {
        InvoiceAccepted = "invoice.accepted",
        InvoiceRejected = "invoice.rejected",
        InvoiceBlocked = "invoice.blocked",
        InvoiceDeadLetter = "invoice.dead_letter",
        InvoiceCancelled = "invoice.cancelled",
        InvoiceResolved = "invoice.resolved",
        InvoiceReceiptReady = "invoice.receipt_ready",
        AlertRaised = "alert.raised",
    }
}
stored_as_text!(EventKind);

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
}
