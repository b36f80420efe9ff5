//! Mail addresses.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MAX_BYTES: usize = 254;

/// One bare address, with its domain in ASCII. It is safe as it is in a header and in SMTP's commands.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, example = "invoices@example.com")]
pub struct EmailAddress(String);

/// It does not quote the text, which may be a buyer's data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a mail address is one address with no name around it, such as invoices@example.com")]
pub struct BadEmailAddress;

impl EmailAddress {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The standard lets case matter before the `@`, but no common mail system does.
    pub fn is_same_mailbox(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }

    /// Whether a stranger's address can look like this. `name@gmail` is a slip, whose bounce Kwit would never see.
    pub fn has_full_domain(&self) -> bool {
        self.domain().contains('.')
    }

    /// In lower case.
    pub fn domain(&self) -> &str {
        self.0.rsplit('@').next().unwrap_or_default()
    }
}

impl FromStr for EmailAddress {
    type Err = BadEmailAddress;

    fn from_str(text: &str) -> Result<Self, BadEmailAddress> {
        let text = text.trim();
        let (local, domain) =
            text.strip_prefix("mailto:").unwrap_or(text).split_once('@').ok_or(BadEmailAddress)?;
        let is_atom = |atom: &str| {
            !atom.is_empty()
                && atom.chars().all(|c| c.is_ascii_alphanumeric() || "#$&'*+-/=?^_`{|}~".contains(c))
        };
        let is_label =
            |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-');
        // A domain that ends in digits is an IP address.
        let is_name =
            domain.rsplit('.').next().is_some_and(|last| !last.bytes().all(|it| it.is_ascii_digit()));
        if !(local.split('.').all(is_atom) && domain.split('.').all(is_label) && is_name) {
            return Err(BadEmailAddress);
        }
        let domain = idna::domain_to_ascii(domain).map_err(|_| BadEmailAddress)?;
        Some(format!("{local}@{domain}")).filter(|it| it.len() <= MAX_BYTES).map(Self).ok_or(BadEmailAddress)
    }
}

impl TryFrom<String> for EmailAddress {
    type Error = BadEmailAddress;

    fn try_from(text: String) -> Result<Self, BadEmailAddress> {
        text.parse()
    }
}

impl fmt::Display for EmailAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Whom a copy is mailed to.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum CopyRecipient {
    /// The buyer's address as the invoice gives it.
    Buyer,
    Address(EmailAddress),
}

impl FromStr for CopyRecipient {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("buyer") {
            return Ok(Self::Buyer);
        }
        let address = text.parse().ok().filter(EmailAddress::has_full_domain);
        address
            .map(Self::Address)
            .ok_or_else(|| format!("{BadEmailAddress}, or `buyer` for the one on the invoice"))
    }
}

impl TryFrom<String> for CopyRecipient {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for CopyRecipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Buyer => f.pad("buyer"),
            Self::Address(address) => address.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_bare_address_is_an_address() {
        let read = |text: &str| text.parse::<EmailAddress>().map(|it| it.0);
        assert_eq!(read(" mailto:A.b+c@Buyer.Example ").unwrap(), "A.b+c@buyer.example");
        assert_eq!(read("post@bücher.example").unwrap(), "post@xn--bcher-kva.example");
        for text in [
            "buyer.example",
            "a@b@c.example",
            "a@b.example>\r\nRCPT TO:<c@d.example",
            "a@b.example, c@d.example",
            "Name <a@b.example>",
            "a%c.example@b.example",
            ".a@b.example",
            "jörg@b.example",
            "a@b.example/x",
            "a@10.0.0.1",
            "a@",
        ] {
            assert_eq!(read(text), Err(BadEmailAddress), "{text}");
        }
    }
}
