//! The seller and the buyer (BG-4, BG-7).

use kwit_core::Channel;

use super::{
    Writer,
    ids::{Id, as_registered},
};
use crate::model::{Address, Identifier, TaxNumber, Text, Xml};

/// The seller or the buyer.
pub(super) struct TradeParty<'a> {
    pub at: &'static str,
    name: Option<&'a Text>,
    pub tax_id: Option<&'a TaxNumber>,
    pub address: Option<&'a Address>,
    pub legal_id: Option<&'a Identifier>,
    pub endpoint: Option<&'a Identifier>,
    pub own_id: Option<&'a Text>,
    /// With their fields' names.
    pub contact: [(&'static str, Option<&'a Text>); 3],
}

impl TradeParty<'_> {
    pub fn is_seller(&self) -> bool {
        self.at == "/seller"
    }

    pub fn is_business(&self) -> bool {
        self.tax_id.is_some() || self.legal_id.is_some()
    }
}

impl<'a> Writer<'a> {
    pub(super) fn seller_and_buyer(&self) -> [TradeParty<'a>; 2] {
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
                    contact: [
                        ("contact_name", $party.contact_name.as_ref()),
                        ("phone", $party.phone.as_ref()),
                        ("email", $party.email.as_ref()),
                    ],
                }
            };
        }
        let (seller, buyer) = (&self.invoice.seller, &self.invoice.buyer);
        [party!(seller, "/seller", None), party!(buyer, "/buyer", buyer.customer_number.as_ref())]
    }

    /// The scheme and the address. On Peppol none is made up, since it decides who gets the invoice.
    pub(super) fn endpoint(&self, party: &TradeParty<'_>) -> Option<(String, String)> {
        let mail = |address: &str| ("EM".to_owned(), address.to_owned());
        match (party.endpoint, self.channel) {
            (Some(Identifier { scheme: Some(scheme), value }), _) => {
                Some((scheme.clone(), as_registered(scheme, value)))
            }
            (Some(Identifier { scheme: None, value }), _) => value.contains('@').then(|| mail(value)),
            (None, Channel::FrPa) if party.siren().is_some() => Some(("0225".to_owned(), party.siren()?)),
            (None, Channel::FrPa | Channel::DeXrechnung) => party.contact[2].1.map(|email| mail(&email.0)),
            (None, _) => None,
        }
    }

    pub(super) fn parties(&self, xml: &mut Xml) {
        for (name, party) in ["cac:AccountingSupplierParty", "cac:AccountingCustomerParty"]
            .into_iter()
            .zip(self.seller_and_buyer())
        {
            xml.group_at(name, party.at, |xml| xml.group("cac:Party", |xml| self.party(xml, &party)));
        }
    }

    fn party(&self, xml: &mut Xml, party: &TradeParty<'_>) {
        let ids = self.ids(party);
        if let Some((scheme, address)) = self.endpoint(party) {
            xml.copy_with("cbc:EndpointID", Some(("schemeID", &scheme)), "endpoint", Some(address));
        }
        xml.group("cac:PartyIdentification", |xml| write_id(xml, "cbc:ID", ids.other));
        self.address(xml, "cac:PostalAddress", party.at, party.address);
        for (id, scheme) in [(ids.vat, "VAT"), (ids.tax, "FC")] {
            id.into_iter().for_each(|id| {
                xml.group("cac:PartyTaxScheme", |xml| {
                    xml.copy("cbc:CompanyID", "tax_id", Some(id));
                    xml.group("cac:TaxScheme", |xml| xml.fixed("cbc:ID", scheme));
                });
            });
        }

        xml.group("cac:PartyLegalEntity", |xml| {
            xml.copy("cbc:RegistrationName", "name", party.name);
            write_id(xml, "cbc:CompanyID", ids.legal);
        });
        xml.group("cac:Contact", |xml| {
            for (name, (field, value)) in
                ["cbc:Name", "cbc:Telephone", "cbc:ElectronicMail"].into_iter().zip(party.contact)
            {
                xml.copy(name, field, value);
            }
        });
    }

    /// `party` is the path of the party whose address it is.
    pub(super) fn address(&self, xml: &mut Xml, name: &str, party: &str, address: Option<&Address>) {
        let Some(address) = address else { return };
        let text = |part: &Option<Text>| part.as_ref().map(|it| it.0.clone());
        let (mut city, mut region) = (text(&address.city), text(&address.region));
        if self.channel == Channel::RoEfactura && address.country.0 == "RO" {
            // ANAF wants `RO-CJ` for `CJ`, and `SECTOR1` for `Sector 1`.
            region = region.map(|it| if it.len() <= 2 { format!("RO-{}", it.to_uppercase()) } else { it });
            let sector =
                city.as_ref().map(|it| it.to_uppercase().replace(' ', "").replace("SECTORUL", "SECTOR"));
            city = sector.filter(|it| it.starts_with("SECTOR")).or(city);
        }
        xml.group_at(name, format_args!("{party}/address"), |xml| {
            xml.copy("cbc:StreetName", "street", address.street.as_ref());
            xml.copy("cbc:AdditionalStreetName", "street_2", address.street_2.as_ref());
            xml.copy("cbc:CityName", "city", city);
            xml.copy("cbc:PostalZone", "postal_code", address.postal_code.as_ref());
            xml.copy("cbc:CountrySubentity", "region", region);
            xml.group("cac:Country", |xml| {
                xml.copy("cbc:IdentificationCode", "country", Some(&address.country))
            });
        });
    }
}

fn write_id(xml: &mut Xml, name: &str, id: Option<Id>) {
    if let Some(Id { field, scheme, value }) = id {
        xml.copy_with(name, scheme.as_deref().map(|scheme| ("schemeID", scheme)), field, Some(value));
    }
}
