//! Stored invoices in a form to read: their content, and their PDF.

use bytes::Bytes;
use kwit_core::{ClientId, Environment, Invoice, InvoiceId, State};
use kwit_documents::{Content, Document, InvoiceContent};
use kwit_pdf::{Language, Logo, NetworkId, Stamp, Unfiled};
use kwit_store::Tx;

use super::Invoices;
use crate::{Engine, Error, Result};

impl Invoices<'_> {
    /// What the invoice's document says.
    pub async fn content(self, id: InvoiceId) -> Result<InvoiceContent> {
        let (invoice, file) = self.document(id).await?;
        let content = self.engine.on_file(&invoice.client, file, Content::read).await?;
        content.map(Into::into).ok_or(Error::Internal("a stored document could not be read"))
    }

    /// The invoice and its PDF, which is made on the validators' pool. The default language depends on the
    /// document's format and on its buyer.
    pub async fn pdf(self, id: InvoiceId, language: Option<Language>) -> Result<(Invoice, Vec<u8>)> {
        let (invoice, file) = self.document(id).await?;
        let client = invoice.client.clone();
        let logo = self.engine.read(move |_, tx| Ok(tx.logo(&client)?)).await?;
        let letterhead = self.engine.letterhead(&invoice.client, logo).await?;
        let pdf = self.engine.draw(&invoice, file, language, letterhead).await?;
        Ok((invoice, pdf))
    }
}

/// What all of a client's PDFs bear.
#[derive(Clone)]
pub(crate) struct Letterhead {
    logo: Option<Logo>,
    environment: Environment,
}

impl Letterhead {
    /// It may decode a large image, so it belongs in no write transaction.
    pub fn read(tx: &mut Tx<'_>, client: &ClientId) -> Result<Self> {
        Ok(Self {
            logo: tx.logo(client)?.as_deref().map(stored_logo).transpose()?,
            environment: tx.environment()?,
        })
    }

    /// Puts a CII invoice inside a PDF that is drawn from it.
    pub fn hybrid(
        &self,
        Document { bytes, facts }: Document,
        language: Option<Language>,
    ) -> Result<Document> {
        let pdf = kwit_pdf::hybrid(&bytes, language, self.logo.as_ref(), Some(self.environment));
        Ok(Document { bytes: pdf.map_err(|_| UNDRAWABLE)?, facts })
    }
}

impl Engine {
    pub(crate) async fn letterhead(&self, client: &ClientId, logo: Option<Vec<u8>>) -> Result<Letterhead> {
        let logo = match logo {
            Some(bytes) => Some(self.on_file(client, bytes.into(), stored_logo).await??),
            None => None,
        };
        Ok(Letterhead { logo, environment: self.config.environment })
    }

    pub(crate) async fn draw(
        &self,
        invoice: &Invoice,
        file: Bytes,
        language: Option<Language>,
        Letterhead { logo, environment }: Letterhead,
    ) -> Result<Vec<u8>> {
        let (label, unfiled) = (self.spec(invoice.channel)?.network_id_label, unfiled(invoice));
        let network_id = invoice.network_id.clone().filter(|_| unfiled.is_none());
        let stamp = Stamp {
            network_id: network_id.map(|value| NetworkId { label, value }),
            qr: invoice.live_codes(),
            unfiled,
            environment: Some(environment),
            logo,
        };
        let draw = move |file: &[u8]| kwit_pdf::render(file, &stamp, language);
        self.on_file(&invoice.client, file, draw).await?.map_err(|_| UNDRAWABLE)
    }
}

/// The document was checked at intake, and the renderer's message may quote it.
const UNDRAWABLE: Error = Error::Internal("a PDF could not be made");

fn stored_logo(bytes: &[u8]) -> Result<Logo> {
    Logo::read(bytes).map_err(|_| Error::Internal("a stored logo cannot be read"))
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
