//! Readable copies of stored invoices.

use kwit_core::{Invoice, InvoiceId};
use kwit_pdf::{Language, NetworkId, Stamp};

use super::Invoices;
use crate::{Error, Result, intake::WhenBusy};

impl Invoices<'_> {
    /// The invoice and its PDF, which is made on the validators' pool unless the user handed one in.
    /// The default language depends on the document's format.
    pub async fn pdf(self, id: InvoiceId, language: Option<Language>) -> Result<(Invoice, Vec<u8>)> {
        let (invoice, xml) = self.document(id).await?;
        if kwit_documents::is_pdf(&xml) {
            return Ok((invoice, xml.into()));
        }
        // An online invoice's code would lead to "not found" until the network has accepted it.
        let verifiable = invoice.network_id.is_some() || invoice.issued_offline;
        let label = self.engine.spec(invoice.channel)?.network_id_label;
        let stamp = Stamp {
            network_id: invoice.network_id.clone().map(|value| NetworkId { label, value }),
            qr: if verifiable { invoice.qr.clone() } else { Default::default() },
            environment: Some(self.engine.config.environment),
        };
        let rendered = self
            .engine
            .on_validator(WhenBusy::Wait, move || kwit_pdf::render(&xml, &stamp, language))
            .await?;
        // The document was checked at intake, and the renderer's message may quote it.
        Ok((invoice, rendered.map_err(|_| Error::Internal("a PDF could not be made"))?))
    }
}
