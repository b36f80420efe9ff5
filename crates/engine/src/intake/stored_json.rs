//! What is kept of a JSON invoice beside its XML.

use jiff::Timestamp;
use kwit_core::{Channel, Language};
use kwit_documents::{Draft, OutputFormat, Outputs, SellerDefaults};
use kwit_store::Packed;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, Result};

const UNREADABLE: Error = Error::Internal("an invoice's source cannot be read");

/// All that a JSON invoice's XML is made from, kept so that a later change of the client's
/// defaults cannot alter an invoice that has been acknowledged.
pub(crate) struct StoredJson {
    pub draft: Draft,
    pub seller_defaults: Option<SellerDefaults>,
    /// Its XML as it was acknowledged, if it then had to wait for its original's number. Later
    /// corrections are checked against this meanwhile.
    pub provisional: Option<String>,
    pub outputs: Outputs,
    /// Of its pages, if it is written as a hybrid PDF.
    pub language: Option<Language>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    invoice: Box<RawValue>,
    seller_defaults: Option<SellerDefaults>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    provisional: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    format: Option<OutputFormat>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    copy_to: Option<Channel>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    language: Option<Language>,
}

impl Stored {
    fn parse(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).map_err(|_| UNREADABLE)
    }
}

impl StoredJson {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let Stored { invoice, seller_defaults, provisional, format, copy_to, language } =
            Stored::parse(bytes)?;
        let draft = Draft::parse_stored(invoice.get().as_bytes()).map_err(|_| UNREADABLE)?;
        Ok(Self { draft, seller_defaults, provisional, outputs: Outputs { format, copy_to }, language })
    }

    /// Much cheaper than [`Self::parse`].
    pub fn format_in(bytes: &[u8]) -> Result<Option<OutputFormat>> {
        Ok(Stored::parse(bytes)?.format)
    }

    /// Likewise.
    pub fn language_in(bytes: &[u8]) -> Result<Option<Language>> {
        Ok(Stored::parse(bytes)?.language)
    }

    /// As it is stored: with the outputs that it is written with, which a correction may have from its original, and
    /// with the XML that it is acknowledged with if that is `provisional`.
    pub fn packed(&self, Outputs { format, copy_to }: Outputs, provisional: Option<&str>) -> Result<Packed> {
        let (seller_defaults, provisional) = (self.seller_defaults.clone(), provisional.map(str::to_owned));
        let bytes = serde_json::from_slice(&self.draft.stored())
            .and_then(|invoice| {
                serde_json::to_vec(&Stored {
                    invoice,
                    seller_defaults,
                    provisional,
                    format,
                    copy_to,
                    language: self.language,
                })
            })
            .map_err(|_| Error::Internal("an invoice's source cannot be written"))?;
        Ok(Packed::of(&bytes)?)
    }

    /// The XML of an invoice that has no final bytes yet. Release 0.1 stored none, so there it is written anew.
    pub fn provisional_bytes(&self, channel: Channel, now: Timestamp) -> Option<Vec<u8>> {
        self.provisional.clone().map(String::into_bytes).or_else(|| {
            let reading = self.draft.preview(now, Some(channel), self.seller_defaults.as_ref(), self.outputs);
            Some(reading.document?.bytes)
        })
    }
}
