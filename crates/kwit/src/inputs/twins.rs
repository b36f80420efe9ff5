//! Finds the XML or JSON file that holds the same invoice as a hybrid PDF.
//!
//! Billing programs often export both. The store would catch the second only on the same channel,
//! and would keep whichever came first.

use std::collections::HashMap;

use jiff::civil::Date;
use kwit_core::TaxId;
use kwit_documents::{Draft, is_pdf, routing, skim_fa};
use kwit_engine::{Entry, Format, Submission, WatchedFile};
use serde_json::Value;

/// The invoices that are not PDFs, with their files' names.
pub struct Twins(HashMap<Key, Vec<(Traits, String)>>);

/// An invoice's number and issue date.
type Key = (String, Date);

/// What can tell two invoices with one key apart, where both have it.
struct Traits {
    seller_ids: Vec<TaxId>,
    type_code: Option<String>,
}

impl Twins {
    /// An invalid file counts too: its PDF must not go now, and the mended file after it.
    pub fn among(entries: impl Iterator<Item = Entry>) -> Self {
        let mut twins = HashMap::<_, Vec<_>>::new();
        for Entry { name, submission } in entries {
            if let Some((key, traits)) = submission.iter().filter(|it| !is_pdf(&it.bytes)).find_map(identify)
            {
                twins.entry(key).or_default().push((traits, name));
            }
        }
        Self(twins)
    }

    /// Adds an invoice that came through a watched folder earlier.
    pub fn add(&mut self, earlier: WatchedFile) {
        let Some(key) = earlier.number.zip(earlier.issue_date) else { return };
        let traits = Traits { seller_ids: Vec::from_iter(earlier.seller), type_code: None };
        self.0.entry(key).or_default().push((traits, earlier.name));
    }

    pub fn of(&self, pdf: &Submission) -> Option<&str> {
        let (key, traits) = identify(pdf)?;
        self.0.get(&key)?.iter().find(|(other, _)| other.fit(&traits)).map(|(_, name)| name.as_str())
    }
}

impl Traits {
    fn fit(&self, other: &Self) -> bool {
        // A French VAT id ends in the SIREN, which a SIRET starts with.
        let is_same = |a: &TaxId, b: &TaxId| a.national().contains(b.national());
        let same_seller = self.seller_ids.is_empty()
            || other.seller_ids.is_empty()
            || self
                .seller_ids
                .iter()
                .any(|a| other.seller_ids.iter().any(|b| is_same(a, b) || is_same(b, a)));
        same_seller && self.type_code.as_ref().zip(other.type_code.as_ref()).is_none_or(|(a, b)| a == b)
    }
}

fn identify(Submission { bytes, format, .. }: &Submission) -> Option<(Key, Traits)> {
    let sold_by = |seller: Option<TaxId>| Traits { seller_ids: Vec::from_iter(seller), type_code: None };
    if *format == Format::Json {
        let json: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0).ok()?;
        let key = (json["number"].as_str()?.trim().to_owned(), json["issue_date"].as_str()?.parse().ok()?);
        return Some((key, sold_by(Draft::parse(bytes).ok().and_then(|draft| draft.seller_tax_id()))));
    }
    if let Ok(it) = routing(bytes) {
        let ids = [it.seller.vat_id, it.seller.legal_id.map(|id| id.value)];
        let seller_ids = ids.into_iter().flatten().map(TaxId::from).collect();
        return Some(((it.number, it.issue_date), Traits { seller_ids, type_code: Some(it.type_code) }));
    }
    let it = skim_fa(bytes);
    Some(((it.number?, it.issue_date?), sold_by(it.seller.tax_id)))
}
