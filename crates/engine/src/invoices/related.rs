//! What else belongs to an invoice, for a page that shows all of it.

use kwit_core::{Invoice, InvoiceId, State};
use kwit_documents::Addressee;
use kwit_store::{InvoiceRecord, SourceDocument, Tx};

use super::{Invoices, within};
use crate::Result;

#[derive(Debug, Clone)]
pub struct Related {
    /// The invoice that has taken its place, such as the corrected copy of a rejected one.
    pub successor: Option<Invoice>,
    /// The billing system's document that it was made from.
    pub source: Option<SourceDocument>,
    pub has_session_receipt: bool,
}

impl Invoices<'_> {
    pub async fn related(self, id: InvoiceId) -> Result<Related> {
        let tenant = self.tenant.clone();
        let related = self.engine.read(move |_, tx| {
            let record = within(&tenant, tx.invoice(id)?)?;
            Ok(Related {
                successor: successor(tx, &record)?,
                source: tx.source_document_of(id)?,
                has_session_receipt: record.invoice.state == State::Accepted
                    && tx.has_session_receipt(&record)?,
            })
        });
        related.await
    }

    /// The address that the document gives for its own delivery by mail.
    pub async fn mailbox(self, id: InvoiceId) -> Result<Option<String>> {
        let (invoice, file) = self.document(id).await?;
        self.engine.on_file(&invoice.client, file, |file| Addressee::read(file)?.mailbox).await
    }
}

fn successor(tx: &mut Tx<'_>, record: &InvoiceRecord) -> Result<Option<Invoice>> {
    let it = &record.invoice;
    // A buyer's copy needs a person even then.
    if !record.delivery.superseded || it.copy_of.is_some() {
        return Ok(None);
    }
    let mut later = tx.invoices_numbered(record.account, &it.number)?;
    later.retain(|other| other.invoice.kind == it.kind);
    later.extend(
        it.sha256.map(|hash| tx.replacements_of(record.account, hash)).transpose()?.into_iter().flatten(),
    );
    let later =
        later.into_iter().filter(|other| other.key > record.key && other.invoice.state != State::Cancelled);
    Ok(later.max_by_key(|other| other.key).map(|other| other.invoice))
}
