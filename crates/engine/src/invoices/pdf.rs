//! Stored invoices in a form to read: their content, and their PDF.

use kwit_core::{Invoice, InvoiceId, State};
use kwit_documents::{Content, InvoiceContent};
use kwit_pdf::{Language, NetworkId, Stamp, Unfiled};

use super::Invoices;
use crate::{Error, Result};

impl Invoices<'_> {
    /// What the invoice's document says.
    pub async fn content(self, id: InvoiceId) -> Result<InvoiceContent> {
        let (invoice, file) = self.document(id).await?;
        let content = self.engine.on_file(&invoice.client, file, Content::read).await?;
        content.map(Into::into).ok_or(Error::Internal("a stored document could not be read"))
    }

    /// The invoice and its PDF, which is made on the validators' pool. The default language depends on the
    /// document's format.
    pub async fn pdf(self, id: InvoiceId, language: Option<Language>) -> Result<(Invoice, Vec<u8>)> {
        let (invoice, file) = self.document(id).await?;
        let (label, unfiled) = (self.engine.spec(invoice.channel)?.network_id_label, unfiled(&invoice));
        let network_id = invoice.network_id.clone().filter(|_| unfiled.is_none());
        let stamp = Stamp {
            network_id: network_id.map(|value| NetworkId { label, value }),
            qr: invoice.live_codes(),
            unfiled,
            environment: Some(self.engine.config.environment),
        };
        let draw = move |file: &[u8]| kwit_pdf::render(file, &stamp, language);
        let rendered = self.engine.on_file(&invoice.client, file, draw).await?;
        // The document was checked at intake, and the renderer's message may quote it.
        Ok((invoice, rendered.map_err(|_| Error::Internal("a PDF could not be made"))?))
    }
}

fn unfiled(invoice: &Invoice) -> Option<Unfiled> {
    Some(match invoice.state {
        State::Accepted => return None,
        State::Rejected => Unfiled::Rejected,
        State::Cancelled => Unfiled::Cancelled,
        State::Resolved => Unfiled::DealtWithElsewhere,
        _ if invoice.has_number_clash() => Unfiled::Rejected,
        _ if invoice.issued_offline && invoice.qr.invoice.is_some() => Unfiled::Offline,
        _ => Unfiled::NotYet,
    })
}
