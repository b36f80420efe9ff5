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
    feeds::{SyncStanding, SyncState},
    table::received_file_stem,
};
use crate::{Engine, Error, Reach, Result, intake::Pool};

impl Engine {
    /// The last to be received is first.
    pub async fn inbox(
        &self,
        reach: &Reach,
        mut filter: InboxFilter,
        paging: Paging,
    ) -> Result<Page<ReceivedInvoice>> {
        filter.client = reach.narrow(filter.client)?;
        self.read(move |_, tx| Ok(tx.inbox(&filter, &paging)?)).await
    }

    pub async fn received_invoice(&self, reach: &Reach, id: Id) -> Result<ReceivedInvoice> {
        let reach = reach.clone();
        self.read(move |_, tx| find(tx, &reach, id)).await
    }

    /// The invoice and its bytes, as they came.
    pub async fn received_document(&self, reach: &Reach, id: Id) -> Result<(ReceivedInvoice, Bytes)> {
        let reach = reach.clone();
        self.read(move |_, tx| Ok((find(tx, &reach, id)?, tx.received_document(id)?))).await
    }

    pub async fn received_pdf(
        &self,
        reach: &Reach,
        id: Id,
        language: Option<Language>,
    ) -> Result<(ReceivedInvoice, Vec<u8>)> {
        let (invoice, bytes) = self.received_document(reach, id).await?;
        let label = self.spec(invoice.channel)?.network_id_label;
        let stamp = Stamp {
            network_id: Some(NetworkId { label, value: invoice.network_id.clone() }),
            qr: invoice.particulars.qr.clone(),
            environment: Some(self.config.environment),
        };
        let pdf = self.on_validator(Pool::Wait, move || kwit_pdf::render(&bytes, &stamp, language)).await?;
        let message = "Kwit cannot draw a document of this form. Download the document itself.";
        Ok((invoice, pdf.map_err(|_| Error::conflict("no-readable-copy", message))?))
    }
}

fn find(tx: &mut Tx<'_>, reach: &Reach, id: Id) -> Result<ReceivedInvoice> {
    tx.received_invoice(id)?.filter(|it| reach.covers(&it.client)).ok_or(Error::NotFound("invoice"))
}
