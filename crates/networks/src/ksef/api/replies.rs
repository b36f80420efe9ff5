//! The parts of KSeF's replies that Kwit reads. Other fields are ignored, and an optional one may
//! be absent or null.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kwit_core::{Secret, Sha256};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::ksef::crypto;

#[derive(Debug, Clone, Deserialize)]
pub struct Status {
    pub code: i64,
    description: Option<String>,
    details: Option<Vec<String>>,
    extensions: Option<BTreeMap<String, Value>>,
}

impl Status {
    pub fn words(&self) -> String {
        let words: Vec<_> = self.description.iter().chain(self.details.iter().flatten()).cloned().collect();
        words.join(" | ")
    }

    pub fn extension(&self, name: &str) -> Option<String> {
        self.extensions.as_ref()?.get(name)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Referenced {
    pub reference_number: String,
    #[serde(default, deserialize_with = "instant")]
    pub valid_until: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenedBatch {
    pub reference_number: String,
    pub part_upload_requests: Vec<UploadLink>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UploadLink {
    pub ordinal_number: usize,
    pub method: String,
    pub url: Secret<String>,
    pub headers: Option<BTreeMap<String, Option<String>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub status: Status,
    upo: Option<UpoPages>,
    invoice_count: Option<usize>,
    successful_invoice_count: Option<usize>,
    failed_invoice_count: Option<usize>,
}

impl Session {
    pub const OPEN: i64 = 100;
    pub const PROCESSED: i64 = 200;
    pub const BAD_KEY: i64 = 415;
    pub const TOO_MANY: i64 = 420;
    pub const CANCELLED: i64 = 440;
    pub const NONE_VALID: i64 = 445;
    pub const UNKNOWN_ERROR: i64 = 500;

    /// An unlisted code is not final, so it is never a reason to send again.
    pub fn is_final(&self) -> bool {
        matches!(self.status.code, 200 | 405 | 415 | 420 | 430 | 435 | 440 | 445 | 500)
    }

    /// How many invoices it has taken in, by its own count.
    pub fn taken(&self) -> usize {
        self.invoice_count.unwrap_or(0).max(self.accepted().saturating_add(self.failed()))
    }

    pub fn accepted(&self) -> usize {
        self.successful_invoice_count.unwrap_or(0)
    }

    pub fn failed(&self) -> usize {
        self.failed_invoice_count.unwrap_or(0)
    }

    pub fn upo_pages(&self) -> &[UpoPage] {
        self.upo.as_ref().map_or(&[], |upo| &upo.pages)
    }
}

#[derive(Deserialize)]
struct UpoPages {
    pages: Vec<UpoPage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UpoPage {
    pub reference_number: String,
    pub download_url: Option<Secret<String>>,
}

/// One invoice in a session.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub reference_number: String,
    pub status: Status,
    pub ksef_number: Option<String>,
    invoice_hash: Option<String>,
    #[serde(default, deserialize_with = "instant")]
    pub acquisition_date: Option<Timestamp>,
    #[serde(default, deserialize_with = "instant")]
    pub invoicing_date: Option<Timestamp>,
    pub invoicing_mode: Option<String>,
    pub upo_download_url: Option<Secret<String>>,
}

impl Row {
    pub fn hash(&self) -> Option<Sha256> {
        crypto::read_hash(self.invoice_hash.as_deref()?)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub invoices: Vec<Row>,
    pub continuation_token: Option<String>,
}

/// A time that cannot be read is no reason to lose the verdict beside it.
pub fn instant<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Option::<String>::deserialize(from)?.and_then(|text| text.parse().ok()))
}
