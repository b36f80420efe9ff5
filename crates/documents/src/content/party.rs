//! Who takes part in an invoice, and where it is paid.

use kwit_core::TaxId;
use serde::Serialize;
use utoipa::ToSchema;

use crate::model::Role;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Party {
    pub name: Option<String>,
    pub tax_id: Option<TaxId>,
    /// Each with its scheme in front, if it has one.
    pub legal_id: Option<String>,
    pub endpoint: Option<String>,
    /// Any further id: BT-29 or BT-46, or FA's `NrKlienta`.
    pub other_id: Option<String>,
    pub address: Option<Address>,
    pub contact_name: Option<String>,
    pub email: Option<String>,
    pub phone: Option<String>,
    /// Of a third party.
    pub role: Option<Role>,
    pub role_description: Option<String>,
    pub share_percent: Option<rust_decimal::Decimal>,
    /// Its tax id exactly as the document has it.
    pub(crate) id: PartyId,
}

/// FA has an address as two lines of text, which are `street` and `city` here.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = ContentAddress)]
pub struct Address {
    pub street: Option<String>,
    pub street_2: Option<String>,
    pub postal_code: Option<String>,
    pub city: Option<String>,
    pub region: Option<String>,
    pub country: String,
}

/// A bank account.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = ContentAccount)]
pub struct Account {
    /// Without spaces.
    pub number: String,
    pub bic: Option<String>,
    /// Whether it is a factor's and not the seller's.
    pub factor: bool,
}

/// How a document names a party. KSeF shows an invoice only to those named by a NIP or an internal id.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum PartyId {
    #[default]
    None,
    Nip(String),
    Internal(String),
    Vat {
        prefix: String,
        number: String,
    },
    /// The country may be empty.
    Other {
        country: String,
        number: String,
    },
}

impl PartyId {
    pub fn tax_id(&self) -> Option<TaxId> {
        let (country, number) = match self {
            Self::None | Self::Internal(_) => return None,
            Self::Nip(number) => ("PL", number),
            // Free text, which may well have its country in front already.
            Self::Other { country, number } if number.starts_with(country.as_str()) => ("", number),
            Self::Vat { prefix: country, number } | Self::Other { country, number } => (&**country, number),
        };
        Some(TaxId::new(&[country, number].concat())).filter(|id| !id.national().is_empty())
    }
}

impl Account {
    pub(crate) fn new(number: &str, factor: bool) -> Self {
        Self { number: number.split_whitespace().collect(), bic: None, factor }
    }
}
