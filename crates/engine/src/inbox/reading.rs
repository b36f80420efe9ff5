//! What is made from a received document when it is asked for. Each is a stranger's file, so the work is
//! done on the validators' pool.

use kwit_core::{
    Id,
    connector::{MediaType, Receipt},
};
use kwit_documents::{
    InvoiceContent,
    received::{self, Attachment},
};
use kwit_pdf::{Language, NetworkId, Stamp};
use kwit_store::ReceivedInvoice;

use super::{Inbox, find};
use crate::{
    Error, Result, TenantScope,
    runtime::{WhenBusy, Work},
};

impl Inbox<'_> {
    pub async fn content(self, id: Id) -> Result<InvoiceContent> {
        let (invoice, bytes) = self.document(id).await?;
        let content = self.engine.on_file(&invoice.client, bytes, received::content).await?;
        let message = "Kwit does not read a document of this form. Download the document itself.";
        content.map(InvoiceContent::from).ok_or_else(|| Error::conflict("no-content", message))
    }

    /// What it came in, exactly as it came.
    pub async fn envelope(self, id: Id) -> Result<(ReceivedInvoice, Receipt)> {
        let tenant = self.tenant.clone();
        let (invoice, envelope) =
            self.engine.read(move |_, tx| Ok((find(tx, &tenant, id)?, tx.received_envelopes(id)?))).await?;
        Ok((
            invoice,
            envelope.into_iter().next().ok_or(Error::NotFound("envelope: the document came by itself"))?,
        ))
    }

    pub async fn attachments(self, id: Id) -> Result<Vec<Attachment>> {
        let ((invoice, bytes), engine) = (self.document(id).await?, self.engine);
        let envelopes = engine.read(move |_, tx| Ok(tx.received_envelopes(id)?)).await?;
        let of = TenantScope::Client(invoice.client);
        let is_mail = envelopes.iter().any(|it| it.media_type == MediaType::Mail.as_str());
        let work = if is_mail { Work::long(of) } else { Work::on_files(of, [&bytes[..]]) };
        engine.on_validator(work, WhenBusy::Wait, move || received::attachments(&bytes, &envelopes)).await
    }

    /// `number` counts from 1.
    pub async fn attachment(self, id: Id, number: usize) -> Result<Attachment> {
        self.attachments(id)
            .await?
            .into_iter()
            .nth(number.wrapping_sub(1))
            .ok_or(Error::NotFound("attachment"))
    }

    /// It is drawn from the XML even where that came inside a PDF, since the XML is the invoice.
    pub async fn pdf(self, id: Id, language: Option<Language>) -> Result<(ReceivedInvoice, Vec<u8>)> {
        let (invoice, bytes) = self.document(id).await?;
        let label = invoice
            .channel
            .map(|channel| self.engine.spec(channel))
            .transpose()?
            .map(|it| it.network_id_label);
        // A file from a mailbox has no id but its hash.
        let value = invoice.network_id.clone().filter(|id| !invoice.sha256.to_string().starts_with(id));
        let stamp = Stamp {
            network_id: label.zip(value).map(|(label, value)| NetworkId { label, value }),
            qr: invoice.particulars.qr.clone(),
            unfiled: None,
            logo: None,
            environment: Some(self.engine.config.environment),
        };
        let draw = move |file: &[u8]| {
            let xml = received::invoice_xml(file);
            received::is_readable(file, &xml).then(|| kwit_pdf::render(&xml, &stamp, language).ok())?
        };
        let pdf = self.engine.on_file(&invoice.client, bytes, draw).await?;
        let message = "Kwit cannot draw a document of this form. Download the document itself.";
        Ok((invoice, pdf.ok_or_else(|| Error::conflict("no-readable-copy", message))?))
    }
}
