//! Identifiers, each with its own type so that one cannot be passed for another.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::Random;

/// Text that cannot be the identifier asked for.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadId(&'static str);

macro_rules! uuid_id {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
        )]
        #[schema(value_type = String, format = "uuid")]
        pub struct $name(Uuid);

        impl $name {
            /// A version 7 UUID: it sorts by time, so new rows land together in an index.
            pub fn new(now: Timestamp, random: &dyn Random) -> Self {
                let mut bytes = [0; 10];
                random.fill(&mut bytes);
                let millis = now.as_millisecond().unsigned_abs();
                Self(uuid::Builder::from_unix_timestamp_millis(millis, &bytes).into_uuid())
            }

            pub fn made_at(self) -> Timestamp {
                Timestamp::from_millisecond((self.0.as_u128() >> 80) as i64).unwrap_or(Timestamp::MAX)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                text.parse().map(Self).map_err(|_| BadId("an id is a UUID"))
            }
        }
    };
}

uuid_id! {
    /// An invoice's public id.
    InvoiceId
}

uuid_id! {
    /// The public id of a credential, key, upload, webhook, event, alert, received invoice or response.
    Id
}

impl Id {
    /// The same for the same `name`, in any store.
    pub fn named(name: &str) -> Self {
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&Sha256::of(name.as_bytes()).0[..16]);
        Self(uuid::Builder::from_custom_bytes(bytes).into_uuid())
    }

    /// A response travels as an invoice does, under its own id.
    pub fn as_shipped(self) -> InvoiceId {
        InvoiceId(self.0)
    }
}

/// A client's name, which is also its id: 1 to 64 letters, digits, `.`, `_` or `-`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(pattern = "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")]
pub struct ClientId(String);

impl ClientId {
    /// The client that always exists.
    pub fn local() -> Self {
        Self("local".to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ClientId {
    type Error = BadId;

    fn try_from(name: String) -> Result<Self, BadId> {
        // The name appears in URLs, file names and metric labels, so it is kept plain.
        let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
        let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
        if starts_well && name.len() <= 64 && name.chars().all(plain) {
            Ok(Self(name))
        } else {
            Err(BadId(
                "a client's name is 1 to 64 ASCII letters, digits, `.`, `_` or `-`, and starts with a letter or digit",
            ))
        }
    }
}

impl FromStr for ClientId {
    type Err = BadId;

    fn from_str(name: &str) -> Result<Self, BadId> {
        name.to_owned().try_into()
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A tax id with its country in front, such as `PL9999999999`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(from = "String")]
pub struct TaxId(String);

impl TaxId {
    /// Drops the spaces and hyphens that people type, and folds case.
    pub fn new(text: &str) -> Self {
        let kept = text.chars().filter(|c| !c.is_whitespace() && !c.is_control() && *c != '-');
        Self(kept.map(|c| c.to_ascii_uppercase()).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id without its two-letter country.
    pub fn national(&self) -> &str {
        match self.0.split_at_checked(2) {
            Some((country, rest)) if country.bytes().all(|b| b.is_ascii_uppercase()) => rest,
            _ => &self.0,
        }
    }

    /// The ISO code of the country that it begins with. Greek VAT ids begin with `EL` instead.
    pub fn country(&self) -> Option<&str> {
        match self.0.strip_suffix(self.national())? {
            "" => None,
            "EL" => Some("GR"),
            country => Some(country),
        }
    }

    /// The part that all spellings of a taxpayer's id share. A French VAT id ends in its SIREN.
    pub fn essence(&self) -> String {
        let national = self.national().replace('.', "");
        let siren = national.get(2..).filter(|it| self.0.starts_with("FR") && it.len() == 9);
        siren.map_or(national.clone(), str::to_owned)
    }

    pub fn is_same_taxpayer(&self, other: &Self) -> bool {
        self.essence() == other.essence()
    }
}

impl From<String> for TaxId {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl fmt::Display for TaxId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A SHA-256 digest, written as lower-case hex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String)]
pub struct Sha256(#[serde(with = "hex")] pub [u8; 32]);

impl Sha256 {
    pub fn of(bytes: &[u8]) -> Self {
        let mut digest = [0; 32];
        digest.copy_from_slice(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes).as_ref());
        Self(digest)
    }
}

impl fmt::Display for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Sha256 {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        hex::FromHex::from_hex(text).map(Self).map_err(|_| BadId("a SHA-256 hash is 64 hex digits"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tax_ids_are_read_as_people_type_them() {
        assert_eq!(TaxId::new(" pl 999-999-99-99").as_str(), "PL9999999999");
        assert_eq!(TaxId::new("PL9999999999").national(), "9999999999");
        assert_eq!(TaxId::new("9999999999").national(), "9999999999");
        assert_eq!(TaxId::new("aż1").national(), "Aż1");
    }

    #[test]
    fn client_names_cannot_leave_a_folder_or_a_url() {
        assert!("acme-2.pl".parse::<ClientId>().is_ok());
        for bad in ["", "..", "a/b", "a b", "*", &"x".repeat(65)] {
            assert!(bad.parse::<ClientId>().is_err(), "{bad}");
        }
    }
}
