//! The customer as the buyer. Stripe freezes their details on a final invoice, so the metadata can
//! stand in for those that matter.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::text;
use crate::{Result, person, stripe::objects::Document};

const EU: &str = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK";
const NIP_DIGITS: usize = 10;

#[derive(Serialize, Deserialize)]
pub(in crate::stripe) struct Buyer {
    pub name: Option<String>,
    /// A consumer has none.
    pub tax_id: Option<String>,
    pub address: Option<Address>,
    pub is_reverse_charged: bool,
    pub is_exempt: bool,
}

#[derive(Serialize, Deserialize)]
pub(in crate::stripe) struct Address {
    street: Option<String>,
    street_2: Option<String>,
    postal_code: Option<String>,
    city: Option<String>,
    region: Option<String>,
    country: String,
}

/// Where a buyer is, as far as VAT cares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Poland,
    EuBusiness,
    EuConsumer,
    OutsideEu,
}

impl Buyer {
    pub fn of(document: &Document) -> Result<Self> {
        let own = |field: &Option<String>| text(field.as_deref()).map(str::to_owned);
        let given = |key| document.label(key).map(str::to_owned);
        let known = document.customer_address.as_ref();
        let country = given("kwit_buyer_country").or_else(|| own(&known?.country));
        let address = country.map(|country| Address {
            street: known.and_then(|it| own(&it.line1)),
            street_2: known.and_then(|it| own(&it.line2)),
            postal_code: known.and_then(|it| own(&it.postal_code)),
            city: known.and_then(|it| own(&it.city)),
            region: known.and_then(|it| own(&it.state)),
            country: country.to_ascii_uppercase(),
        });
        let tax_id = match given("kwit_buyer_tax_id") {
            Some(id) => Some(id),
            None => sole_tax_id(document, address.as_ref())?,
        };
        let exempt = document.customer_tax_exempt.as_deref();
        Ok(Self {
            name: given("kwit_buyer_name").or_else(|| own(&document.customer_name)),
            tax_id,
            address,
            is_reverse_charged: exempt == Some("reverse"),
            is_exempt: exempt == Some("exempt"),
        })
    }

    /// By the prefix of an EU VAT id, or else by the address. A buyer outside the EU who gives a
    /// NIP could be either, and is written as a Polish one.
    pub(super) fn place(&self) -> Option<Place> {
        let (prefix, home) = (self.vat_country(), self.home().map(|(country, _)| country));
        let digits = self.tax_id.iter().flat_map(|id| id.bytes()).filter(u8::is_ascii_digit).count();
        if prefix.as_deref() == Some("PL") && digits == NIP_DIGITS && !home.is_none_or(is_in_eu) {
            return None;
        }
        // Outside the EU an id may open with any two letters.
        let country = prefix.as_deref().filter(|_| home.is_none_or(is_in_eu)).or(home)?;
        Some(match country {
            "PL" => Place::Poland,
            _ if !is_in_eu(country) => Place::OutsideEu,
            _ if self.tax_id.is_some() => Place::EuBusiness,
            _ => Place::EuConsumer,
        })
    }

    /// The EU country whose prefix its tax id has.
    pub(super) fn vat_country(&self) -> Option<String> {
        let prefix = self.tax_id.as_deref()?.get(..2)?.to_ascii_uppercase();
        Some(if prefix == "EL" { "GR".to_owned() } else { prefix }).filter(|it| is_in_eu(it))
    }

    /// The country and the postal code of its address.
    pub(super) fn home(&self) -> Option<(&str, Option<&str>)> {
        self.address.as_ref().map(|it| (it.country.as_str(), it.postal_code.as_deref()))
    }
}

pub(super) fn is_in_eu(country: &str) -> bool {
    EU.split(' ').any(|member| member == country)
}

/// A VAT id comes before a national one.
fn sole_tax_id(document: &Document, address: Option<&Address>) -> Result<Option<String>> {
    let (mut vat, mut others) = (BTreeSet::new(), BTreeSet::new());
    for id in &document.customer_tax_ids {
        let Some(value) = text(id.value.as_deref()) else { continue };
        let plain = || value.replace([' ', '-', '.'], "").to_ascii_uppercase();
        match id.kind.as_str() {
            "eu_vat" => vat.insert(plain()),
            "pl_nip" => vat.insert(format!("PL{}", plain().trim_start_matches("PL"))),
            _ => others.insert(value.to_owned()),
        };
    }
    // Ten digits would be read as a NIP, and the invoice would go to whoever has that.
    if vat.is_empty() && !others.is_empty() && address.is_none_or(|it| it.country == "PL") {
        return Err(person(
            "tax-unclear",
            "The customer has a foreign tax id, but no address abroad.",
            "Give `kwit_buyer_country` or `kwit_buyer_tax_id` in the invoice's metadata, and run it again.",
        ));
    }
    let mut ids = if vat.is_empty() { others } else { vat };
    if ids.len() > 1 {
        let next_step =
            "Give the right one in the invoice's metadata as `kwit_buyer_tax_id`, and run it again.";
        return Err(person("tax-unclear", "The customer has several tax ids.", next_step));
    }
    Ok(ids.pop_first())
}
