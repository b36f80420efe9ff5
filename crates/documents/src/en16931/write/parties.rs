//! The seller and the buyer (BG-4, BG-7).

use super::{Writer, ids::as_registered};
use crate::model::{Address, Identifier, TaxNumber, Text};

/// The seller or the buyer.
pub(in crate::en16931) struct TradeParty<'a> {
    /// The party's path in the JSON.
    pub at: &'static str,
    pub name: Option<&'a Text>,
    pub tax_id: Option<&'a TaxNumber>,
    pub address: Option<&'a Address>,
    pub legal_id: Option<&'a Identifier>,
    pub endpoint: Option<&'a Identifier>,
    pub own_id: Option<&'a Text>,
    contact_name: Option<&'a Text>,
    phone: Option<&'a Text>,
    email: Option<&'a Text>,
}

/// An electronic address (BT-34, BT-49).
pub(in crate::en16931) struct Endpoint {
    pub scheme: String,
    pub address: String,
}

/// The parts of a postal address that a profile may respell.
pub(in crate::en16931) struct Locality {
    pub city: Option<String>,
    pub region: Option<String>,
}

/// An address as it is written.
pub(super) struct PostalAddress<'a> {
    pub at: String,
    pub given: &'a Address,
    /// Stands in for the given city and region.
    pub locality: Locality,
}

impl TradeParty<'_> {
    /// The field of the JSON invoice that `endpoint` has come from.
    pub(super) fn field_of(&self, endpoint: &Endpoint) -> &'static str {
        if self.endpoint.is_none() && endpoint.scheme == "EM" { "email" } else { "endpoint" }
    }
}

impl Endpoint {
    /// The party's email address, if it gives one.
    pub fn email_of(party: &TradeParty<'_>) -> Option<Self> {
        party.email.map(|email| Self::email(&email.0))
    }

    fn email(address: &str) -> Self {
        Self { scheme: "EM".to_owned(), address: address.to_owned() }
    }
}

impl TradeParty<'_> {
    /// The JSON path of one of the party's fields.
    pub fn path(&self, field: &str) -> String {
        format!("{}/{field}", self.at)
    }

    /// The contact details, each with the name of its JSON field.
    pub fn contact(&self) -> [(&'static str, Option<&Text>); 3] {
        [("contact_name", self.contact_name), ("phone", self.phone), ("email", self.email)]
    }

    pub fn is_seller(&self) -> bool {
        self.at == "/seller"
    }

    pub fn is_business(&self) -> bool {
        self.tax_id.is_some() || self.legal_id.is_some()
    }
}

impl<'a> Writer<'a> {
    pub fn seller_and_buyer(&self) -> [TradeParty<'a>; 2] {
        macro_rules! party {
            ($party:expr, $at:literal, $own_id:expr) => {
                TradeParty {
                    at: $at,
                    name: $party.name.as_ref(),
                    tax_id: $party.tax_id.as_ref(),
                    address: $party.address.as_ref(),
                    legal_id: $party.legal_id.as_ref(),
                    endpoint: $party.endpoint.as_ref(),
                    own_id: $own_id,
                    contact_name: $party.contact_name.as_ref(),
                    phone: $party.phone.as_ref(),
                    email: $party.email.as_ref(),
                }
            };
        }
        let (seller, buyer) = (&self.invoice.seller, &self.invoice.buyer);
        [party!(seller, "/seller", None), party!(buyer, "/buyer", buyer.customer_number.as_ref())]
    }

    /// The electronic address that the party gives, or else the profile's default for it.
    pub fn endpoint(&self, party: &TradeParty<'_>) -> Option<Endpoint> {
        match party.endpoint {
            Some(Identifier { scheme: Some(scheme), value }) => {
                Some(Endpoint { scheme: scheme.clone(), address: as_registered(scheme, value) })
            }
            Some(Identifier { scheme: None, value }) => value.contains('@').then(|| Endpoint::email(value)),
            None => (self.choices.default_endpoint)(party),
        }
    }

    /// `party` is the path of the party whose address it is.
    pub(super) fn address(&self, party: &str, given: Option<&'a Address>) -> Option<PostalAddress<'a>> {
        let given = given?;
        let text = |part: &Option<Text>| part.as_ref().map(|it| it.0.clone());
        let typed = Locality { city: text(&given.city), region: text(&given.region) };
        let locality = (self.choices.respell_locality)(&given.country.0, typed);
        Some(PostalAddress { at: format!("{party}/address"), given, locality })
    }
}
