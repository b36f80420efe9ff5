//! The currency in which a taxpayer keeps its VAT books.

use kwit_core::{Channel, TaxId};

/// The countries that have the euro, with Bulgaria since 2026.
const EURO: &str = "AT BE BG CY DE EE ES FI FR GR HR IE IT LT LU LV MC MT NL PT SI SK";

const OTHERS: &[(&str, &str)] = &[
    ("AE", "AED"),
    ("AU", "AUD"),
    ("CH", "CHF"),
    ("CZ", "CZK"),
    ("DK", "DKK"),
    ("GB", "GBP"),
    ("HU", "HUF"),
    ("IS", "ISK"),
    ("JP", "JPY"),
    ("LI", "CHF"),
    ("MY", "MYR"),
    ("NO", "NOK"),
    ("NZ", "NZD"),
    ("PL", "PLN"),
    ("RO", "RON"),
    ("SE", "SEK"),
    ("SG", "SGD"),
    ("XI", "GBP"),
];

/// A tax office's own network takes only that country's taxpayers. On the others the tax id tells.
pub fn home_currency(channel: Option<Channel>, taxpayer: Option<&TaxId>) -> Option<&'static str> {
    let by_id = taxpayer.and_then(TaxId::country);
    let country = match channel {
        Some(Channel::PlKsef) => "PL",
        Some(Channel::RoEfactura) => "RO",
        Some(Channel::FrPa) => "FR",
        Some(Channel::DeXrechnung) => by_id.unwrap_or("DE"),
        Some(Channel::Peppol) | None => by_id?,
    };
    let other = || OTHERS.iter().find(|(code, _)| *code == country).map(|&(_, currency)| currency);
    EURO.split(' ').any(|code| code == country).then_some("EUR").or_else(other)
}
