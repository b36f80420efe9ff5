//! Stripe's events, and their signatures.

use aws_lc_rs::{constant_time::verify_slices_are_equal, hmac};
use jiff::Timestamp;
use kwit_core::billing::{BadEvent, DocumentNotice, SourceKind};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    api::VERSION,
    objects::{Document, Head, is_id},
};

const TOLERANCE_SECONDS: u64 = 300;

/// The oldest API version whose objects are known.
const OLDEST_VERSION: &str = "2023-08-16";

/// Each type that matters, with its kind of document and whether it voids that.
pub(super) const TYPES: [(&str, SourceKind, bool); 4] = [
    ("invoice.finalized", SourceKind::Invoice, false),
    ("invoice.voided", SourceKind::Invoice, true),
    ("credit_note.created", SourceKind::CreditNote, false),
    ("credit_note.voided", SourceKind::CreditNote, true),
];

#[derive(Deserialize)]
pub(super) struct Event {
    pub id: String,
    #[serde(rename = "type")]
    kind: String,
    pub livemode: bool,
    /// Set if it is about a connected account.
    pub account: Option<String>,
    api_version: Option<String>,
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    object: Box<RawValue>,
}

impl Event {
    pub fn notice(&self) -> Result<Option<DocumentNotice>, BadEvent> {
        let Some(&(_, kind, voided)) = TYPES.iter().find(|(name, ..)| *name == self.kind) else {
            return Ok(None);
        };
        let head = serde_json::from_str::<Head>(self.data.object.get()).ok().filter(|_| is_id(&self.id));
        let notice = head.and_then(|head| head.notice(kind)).ok_or(BadEvent::Unreadable)?;
        Ok(Some(DocumentNotice { voided, ..notice }))
    }

    /// The document as it was finalised, if the event's version is one whose shape is known.
    pub fn snapshot(&self) -> Option<Document> {
        let day = self.api_version.as_deref()?.split('.').next()?;
        (OLDEST_VERSION..=VERSION)
            .contains(&day)
            .then(|| serde_json::from_str(self.data.object.get()).ok())?
    }
}

/// The header is `t=<seconds>,v1=<hex>`, with one `v1` for each secret while they are being rolled.
pub(super) fn verify(secret: &str, header: &str, body: &[u8], now: Timestamp) -> Result<(), BadEvent> {
    let values = |name| header.split(',').filter_map(move |part| part.trim().strip_prefix(name));
    let sent_at: i64 = values("t=").next().and_then(|text| text.parse().ok()).ok_or(BadEvent::Signature)?;
    let mut signer = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()));
    signer.update(format!("{sent_at}.").as_bytes());
    signer.update(body);
    let expected = signer.sign();
    let matches = |given| {
        hex::decode(given).is_ok_and(|given| verify_slices_are_equal(&given, expected.as_ref()).is_ok())
    };
    if secret.is_empty() || !values("v1=").any(matches) {
        return Err(BadEvent::Signature);
    }
    if now.as_second().abs_diff(sent_at) > TOLERANCE_SECONDS { Err(BadEvent::Stale) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `printf '1800000000.{}' | openssl dgst -sha256 -hmac whsec_a`
    const GOOD: &str = "f66ebcd4d4dfd6f204ad83d004ebfc0312e82e8dfe7df5110714cbc58099a9c8";

    fn check(header: &str, body: &str, seconds_later: i64) -> Result<(), BadEvent> {
        verify(
            "whsec_a",
            header,
            body.as_bytes(),
            Timestamp::from_second(1_800_000_000 + seconds_later).unwrap(),
        )
    }

    #[test]
    fn one_good_signature_within_five_minutes_is_enough() {
        let header = format!("t=1800000000,v0=zz,v1=00,v1={GOOD}");
        assert_eq!([-300, 0, 300].map(|later| check(&header, "{}", later)), [Ok(()); 3]);
        assert_eq!([-301, 301].map(|later| check(&header, "{}", later)), [Err(BadEvent::Stale); 2]);
        assert_eq!(check(&header, "{} ", 0), Err(BadEvent::Signature));
    }

    #[test]
    fn no_other_header_passes() {
        for header in [
            "",
            "t=1800000000",
            "t=1800000000,v1=",
            "v1=@",
            "t=1800000001,v1=@",
            "t=1800000000,v0=@",
            "t=x,v1=@",
        ] {
            assert_eq!(check(&header.replace('@', GOOD), "{}", 0), Err(BadEvent::Signature), "{header}");
        }
    }
}
