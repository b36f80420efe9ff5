//! The number, date and seller of an invoice that may be invalid or cut short, as far as it can be read.

use std::fmt;

use kwit_core::{Channel, TaxId};
use kwit_documents::{routing, skim_fa};
use kwit_engine::{FileFacts, Format};
use serde::{
    Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::Value;

const LONGEST_TAX_ID: usize = 64;

pub fn facts(bytes: &[u8], format: Format) -> FileFacts {
    let mut facts = FileFacts::default();
    if format == Format::Json {
        // What was read before a fault is kept.
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let _ = serde_json::Deserializer::from_str(&text).deserialize_map(JsonFacts(&mut facts));
    } else if let Ok(it) = routing(bytes) {
        facts.seller = it.seller.vat_id.or(it.seller.legal_id.map(|id| id.value)).map(TaxId::from);
        (facts.number, facts.issue_date) = (Some(it.number), Some(it.issue_date));
    } else {
        let it = skim_fa(bytes);
        facts.channel = it.issue_date.map(|_| Channel::PlKsef);
        (facts.seller, facts.number, facts.issue_date) = (it.seller.tax_id, it.number, it.issue_date);
    }
    facts.number = facts.number.filter(|number| !number.is_empty());
    facts.seller = facts.seller.filter(|id| (1..=LONGEST_TAX_ID).contains(&id.as_str().len()));
    facts
}

struct JsonFacts<'a>(&'a mut FileFacts);

impl<'de> Visitor<'de> for JsonFacts<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an invoice")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut members: M) -> Result<(), M::Error> {
        fn parsed<T: std::str::FromStr>(value: &Value) -> Option<T> {
            value.as_str()?.trim().parse().ok()
        }
        while let Some(name) = members.next_key::<String>()? {
            match name.as_str() {
                "channel" => self.0.channel = parsed(&members.next_value()?),
                "number" => self.0.number = parsed(&members.next_value()?),
                "issue_date" => self.0.issue_date = parsed(&members.next_value()?),
                "seller" => self.0.seller = seller(&members.next_value()?),
                _ => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

fn seller(party: &Value) -> Option<TaxId> {
    let id = TaxId::new(party["tax_id"].as_str()?);
    let country = party["address"]["country"].as_str().filter(|_| id.country().is_none());
    Some(TaxId::new(&format!("{}{id}", country.unwrap_or_default())))
}
