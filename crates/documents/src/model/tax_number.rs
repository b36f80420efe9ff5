//! Tax ids as people type them, and which country's they are.

use std::{fmt, ops::RangeInclusive};

use kwit_core::TaxId;
use serde_json::Value;

use super::{
    Address,
    json::{Scalar, Text},
    report::quoted,
};
use crate::content::PartyId;

/// A tax id. One from the EU is kept as prefix and number alone; any other as it was typed, since
/// its punctuation may matter. One that is repeated from a filed invoice keeps the form that it had there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TaxNumber(String, Option<PartyId>);

/// Who issued a tax id, and the number without that country.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Registration<'a> {
    Eu { prefix: &'a str, number: &'a str },
    Elsewhere { country: &'a str, number: &'a str },
}

impl Scalar for TaxNumber {
    const EXPECTED: &'static str = "a tax id in quotes";

    fn parse(text: &str) -> Result<Self, String> {
        let Text(typed) = Text::parse(text)?;
        let mut plain = plain(&typed);
        // Greece is the one member whose VAT prefix is not its country code.
        if plain.starts_with("GR") {
            plain.replace_range(..2, "EL");
        }
        Ok(Self(if eu_parts(&plain).is_some() { plain } else { typed }, None))
    }

    fn describe() -> Value {
        Text::describe()
    }
}

impl TaxNumber {
    /// A cancellation must go to the very party of its original, even if that was named wrongly.
    pub(crate) fn as_filed(id: &PartyId, is_fa: bool) -> Option<Self> {
        match id {
            // In EN 16931 this is a tax number that is no VAT id, which is what plain text is read as.
            PartyId::Other { number, .. } if !is_fa => Some(Self(number.clone(), None)),
            _ => Some(Self(id.tax_id()?.to_string(), Some(id.clone()))),
        }
    }

    /// `None` unless it has a member state's prefix and the length of that state's VAT ids.
    pub(crate) fn eu_vat_id(typed: &str) -> Option<TaxId> {
        Self::parse(typed).ok().filter(|id| eu_parts(&id.0).is_some()).map(|id| id.to_tax_id())
    }

    pub(crate) fn was_filed_as_vat_id(&self) -> bool {
        matches!(self.1, Some(PartyId::Vat { .. }))
    }

    /// Ten bare digits are a Polish NIP, unless the party is abroad.
    pub(crate) fn completed(self, address: Option<&Address>) -> Self {
        let plain = plain(&self.0);
        let is_nip = plain.len() == 10 && plain.bytes().all(|byte| byte.is_ascii_digit());
        if is_nip && address.is_none_or(|address| address.country.0 == "PL") {
            Self(format!("PL{plain}"), None)
        } else {
            self
        }
    }

    pub(crate) fn to_tax_id(&self) -> TaxId {
        TaxId::new(&self.0)
    }

    /// The error completes a sentence that starts with the field's name.
    pub(crate) fn registration<'a>(
        &'a self,
        address: Option<&'a Address>,
    ) -> Result<Registration<'a>, String> {
        match &self.1 {
            Some(PartyId::Vat { prefix, number }) => return Ok(Registration::Eu { prefix, number }),
            Some(PartyId::Other { country, number }) => {
                return Ok(Registration::Elsewhere { country, number });
            }
            _ => {}
        }
        if let Some((prefix, number)) = eu_parts(&self.0) {
            return Ok(Registration::Eu { prefix, number });
        }
        let home = address.map(|address| address.country.0.as_str());
        let prefixed = self.0.split_at_checked(2).map(|(prefix, rest)| (prefix, rest.trim_start())).filter(
            |(prefix, rest)| {
                prefix.bytes().all(|byte| byte.is_ascii_uppercase())
                    && rest.starts_with(|c: char| c.is_ascii_digit())
            },
        );
        let fault = |cause: &str| Err(format!("is {}, {cause}", quoted(&self.0)));
        match (prefixed, home) {
            (Some(("PL", _)), _) | (None, Some("PL")) => {
                fault("but a NIP has ten digits; a consumer's invoice has no `tax_id`")
            }
            (Some((prefix, _)), _) if is_member_prefix(prefix) => {
                fault(&format!("which has the wrong length for a VAT id from {prefix}"))
            }
            (Some((prefix, number)), _)
                if home.is_none_or(|home| home == prefix || is_member_prefix(home)) =>
            {
                Ok(Registration::Elsewhere { country: prefix, number })
            }
            (_, Some(home)) if !is_member_prefix(home) => {
                Ok(Registration::Elsewhere { country: home, number: &self.0 })
            }
            _ => fault(
                "which does not say whose it is; write a VAT id with its country in front, such as DE123456789",
            ),
        }
    }
}

impl fmt::Display for TaxNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Without the label and the punctuation that come along when an id is copied from a letterhead.
pub(crate) fn plain(typed: &str) -> String {
    let is_punctuation = |c: char| c.is_whitespace() || matches!(c, '-' | '‐'..='—' | '.' | ':');
    typed.replace(is_punctuation, "").to_ascii_uppercase().trim_start_matches("NIP").to_owned()
}

pub(crate) fn is_member_prefix(country: &str) -> bool {
    country == "GR" || lengths(country).is_some()
}

fn eu_parts(id: &str) -> Option<(&str, &str)> {
    let (prefix, number) = id.split_at_checked(2)?;
    let is_plain =
        number.bytes().all(|b| b.is_ascii_digit() || b.is_ascii_uppercase() || matches!(b, b'+' | b'*'));
    (is_plain && lengths(prefix)?.contains(&number.len())).then_some((prefix, number))
}

/// How long each member state's VAT numbers are. It tells a prefix from the first letters of a
/// foreign id, and catches a dropped digit.
fn lengths(prefix: &str) -> Option<RangeInclusive<usize>> {
    Some(match prefix {
        "DK" | "FI" | "HU" | "LU" | "MT" | "SI" => 8..=8,
        "AT" | "CY" | "DE" | "EE" | "EL" | "ES" | "PT" => 9..=9,
        "BE" | "PL" | "SK" => 10..=10,
        "FR" | "HR" | "IT" | "LV" => 11..=11,
        "NL" | "SE" => 12..=12,
        "BG" => 9..=10,
        "CZ" => 8..=10,
        "IE" => 8..=9,
        "LT" => 9..=12,
        "RO" => 2..=10,
        "XI" => 5..=12,
        _ => return None,
    })
}
