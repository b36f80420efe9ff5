//! Invoices received from a network.
//!
//! Reading them never calls the network. `feeds` says what is to be fetched, and `sync` fetches it.

mod feeds;
pub(crate) mod sync;
mod table;

use bytes::Bytes;
use kwit_core::Id;
use kwit_pdf::{Language, NetworkId, Stamp};
use kwit_store::{InboxFilter, Page, Paging, ReceivedInvoice, Tx};

pub(crate) use self::feeds::follow_roles;
pub use self::{
    feeds::{SyncState, SyncStatus},
    table::received_file_stem,
};
use crate::{Engine, Error, Result, TenantScope};

/// The invoices that a tenant has received.
#[derive(Clone, Copy)]
pub struct Inbox<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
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

    pub async fn get(self, id: Id) -> Result<ReceivedInvoice> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| find(tx, &tenant, id)).await
    }

    /// The invoice and its bytes, as they came.
    pub async fn document(self, id: Id) -> Result<(ReceivedInvoice, Bytes)> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| Ok((find(tx, &tenant, id)?, tx.received_document(id)?))).await
    }

    pub async fn pdf(self, id: Id, language: Option<Language>) -> Result<(ReceivedInvoice, Vec<u8>)> {
        let (invoice, bytes) = self.document(id).await?;
        let label = self.engine.spec(invoice.channel)?.network_id_label;
        let stamp = Stamp {
            network_id: Some(NetworkId { label, value: invoice.network_id.clone() }),
            qr: invoice.particulars.qr.clone(),
            unfiled: None,
            environment: Some(self.engine.config.environment),
        };
        let pdf = self.engine.draw(invoice.client.clone(), bytes, stamp, language).await?;
        let message = "Kwit cannot draw a document of this form. Download the document itself.";
        Ok((invoice, pdf.map_err(|_| Error::conflict("no-readable-copy", message))?))
    }
}

fn find(tx: &mut Tx<'_>, tenant: &TenantScope, id: Id) -> Result<ReceivedInvoice> {
    tx.received_invoice(id)?.filter(|it| tenant.covers(&it.client)).ok_or(Error::NotFound("invoice"))
}
