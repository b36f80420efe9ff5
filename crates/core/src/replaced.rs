//! What a technical correction replaces.

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::Deserialize;

use crate::{InvoiceId, Sha256};

/// An offline invoice that could not be filed: Kwit's id for it, or the SHA-256 hash of its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Replaced {
    Invoice(InvoiceId),
    /// For a file that Kwit refused at intake, or that other software sent.
    File(Sha256),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "it must be Kwit's id for an invoice, the SHA-256 hash of a file in hex or Base64, or the link of that \
     file's first QR code"
)]
pub struct BadReplaced;

impl FromStr for Replaced {
    type Err = BadReplaced;

    fn from_str(text: &str) -> Result<Self, BadReplaced> {
        let text = text.trim_matches(['\t', '\r', '\n']);
        if let Ok(id) = text.trim().parse() {
            return Ok(Self::Invoice(id));
        }
        let hash = match text.split_once("/invoice/") {
            Some((_, path)) => path.trim().trim_end_matches('/').rsplit('/').next().unwrap_or_default(),
            None => text,
        };
        // A plus at the start of a hash arrives from a query as a space, so trimming is tried last.
        let hash = hash.trim().parse().ok().or_else(|| base64(hash)).or_else(|| base64(hash.trim()));
        hash.map(Self::File).ok_or(BadReplaced)
    }
}

/// KSeF's API writes a hash in plain Base64, and its QR codes in the URL-safe kind.
fn base64(text: &str) -> Option<Sha256> {
    let url_safe = text.trim_end_matches('=').replace(['+', ' '], "-").replace('/', "_");
    BASE64_URL_SAFE_NO_PAD.decode(url_safe).ok()?.try_into().ok().map(Sha256)
}

impl TryFrom<String> for Replaced {
    type Error = BadReplaced;

    fn try_from(text: String) -> Result<Self, BadReplaced> {
        text.parse()
    }
}

impl fmt::Display for Replaced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invoice(id) => id.fmt(f),
            Self::File(hash) => hash.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_read_in_each_form_that_a_user_meets() {
        for text in [
            "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
            " E3B0C44298FC1C149AFBF4C8996FB92427AE41E4649B934CA495991B7852B855\n",
            "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=",
            "47DEQpj8HBSa /TImW 5JCeuQeRkm5NMpJWZG3hSuFU=",
            " 47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU ",
            "https://qr.ksef.mf.gov.pl/invoice/9999999999/01-02-2026/47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU",
        ] {
            assert_eq!(text.parse(), Ok(Replaced::File(Sha256::of(b""))), "{text}");
        }
        for text in ["", "FV/1", "e3b0c44298fc1c14", "9999999999-20261201-0123456789AB-CD"] {
            assert_eq!(text.parse::<Replaced>(), Err(BadReplaced), "{text}");
        }
    }
}
