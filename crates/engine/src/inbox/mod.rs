//! Received invoices.
//!
//! `feeds` says what is to be fetched, `sync` fetches it, and `status` says how far that has got. Others are
//! added by hand or `forwarded`. All go through `intake`. `reading` them never calls the network.

mod feeds;
mod forwarded;
mod intake;
mod reading;
mod status;
pub(crate) mod sync;
mod table;

use bytes::Bytes;
use kwit_core::Id;
use kwit_store::{InboxFilter, ListTotals, Page, Paging, ReceivedInvoice, Tx};
use serde::Deserialize;
use utoipa::ToSchema;

pub(crate) use self::feeds::activate_feeds;
pub(crate) use self::status::failing_before;
pub use self::{
    feeds::SyncOptions,
    forwarded::Forwarded,
    intake::Added,
    status::{SyncGap, SyncState, SyncStatus},
    table::received_file_stem,
};
use crate::{Engine, Error, Result, TenantScope, null_as_default, payments, responses::checked_text};

const LONGEST_NOTE: usize = 500;

/// The invoices that a tenant has received.
#[derive(Clone, Copy)]
pub struct Inbox<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

/// A change to what is noted about a received invoice. What is left out stays, and `null` clears.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMarks {
    #[serde(default, deserialize_with = "null_as_default")]
    pub booked: Option<bool>,
    /// It also settles the corrections that the payment list nets into the invoice, and says that the
    /// invoice's bank accounts are the supplier's.
    #[serde(default, deserialize_with = "null_as_default")]
    pub paid: Option<bool>,
    /// At most 500 characters.
    #[serde(default, deserialize_with = "null_as_default")]
    pub note: Option<String>,
}

impl NewMarks {
    /// With its note trimmed. An empty one clears.
    pub(crate) fn checked(self) -> Result<Self> {
        let note = self.note.map(|note| checked_text("note", Some(note), LONGEST_NOTE)).transpose()?;
        Ok(Self { note: note.map(Option::unwrap_or_default), ..self })
    }
}

impl Engine {
    pub fn inbox<'a>(&'a self, tenant: &'a TenantScope) -> Inbox<'a> {
        Inbox { engine: self, tenant }
    }
}

impl Inbox<'_> {
    /// The last to be received is first.
    pub async fn list(self, mut filter: InboxFilter, paging: Paging) -> Result<Page<ReceivedInvoice>> {
        filter.client = self.tenant.narrow(filter.client)?;
        let of = self.tenant.acting_for(filter.client.as_ref());
        self.engine.long_read(of, move |_, tx| Ok(tx.inbox(&filter, &paging)?)).await
    }

    /// `None` for a list that is too long to add up.
    pub async fn totals(self, mut filter: InboxFilter) -> Result<Option<ListTotals>> {
        filter.client = self.tenant.narrow(filter.client)?;
        let of = self.tenant.acting_for(filter.client.as_ref());
        self.engine.long_read(of, move |_, tx| Ok(tx.inbox_totals(&filter)?)).await
    }

    pub async fn get(self, id: Id) -> Result<ReceivedInvoice> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| find(tx, &tenant, id)).await
    }

    /// The invoice and its bytes, as they came.
    pub async fn document(self, id: Id) -> Result<(ReceivedInvoice, Bytes)> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| Ok((find(tx, &tenant, id)?, tx.received_document(id)?))).await
    }

    pub async fn mark(self, id: Id, new: NewMarks) -> Result<ReceivedInvoice> {
        let (tenant, new) = (self.tenant.clone(), new.checked()?);
        let marked = self.engine.write(move |_, tx| {
            payments::mark(tx, &tenant, vec![id], &new, false)?;
            find(tx, &tenant, id)
        });
        marked.await
    }
}

pub(crate) fn find(tx: &mut Tx<'_>, tenant: &TenantScope, id: Id) -> Result<ReceivedInvoice> {
    tx.received_invoice(id)?.filter(|it| tenant.covers(&it.client)).ok_or(Error::NotFound("invoice"))
}
