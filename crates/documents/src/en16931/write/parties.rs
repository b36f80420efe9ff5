//! The seller, the buyer and the delivery (BG-4, BG-7, BG-13).

use kwit_core::Channel;

use super::Writer;
use crate::model::{Address, Identifier, Registration, TaxNumber, Text, Xml};

/// What ANAF takes in place of a consumer's personal number.
const UNKNOWN_PERSON: &str = "0000000000000";

/// The seller or the buyer.
pub(super) struct Side<'a> {
    pub at: &'static str,
    name: Option<&'a Text>,
    tax_id: Option<&'a TaxNumber>,
    pub address: Option<&'a Address>,
    legal_id: Option<&'a Identifier>,
    pub endpoint: Option<&'a Identifier>,
    own_id: Option<&'a Text>,
    /// With their fields' names.
    pub contact: [(&'static str, Option<&'a Text>); 3],
}

impl Side<'_> {
    /// With its country in front. `None` for a tax number that is no VAT id.
    fn vat_id(&self) -> Option<String> {
        match self.tax_id?.registration(self.address).ok()? {
            Registration::Eu { prefix, number } | Registration::Elsewhere { country: prefix, number } => {
                Some(format!("{prefix}{number}"))
            }
        }
    }

    /// From the legal id, or else the end of a French VAT id.
    pub fn siren(&self) -> Option<String> {
        let is_french = self.address.is_some_and(|address| address.country.0 == "FR");
        let stated =
            self.legal_id.filter(|id| id.scheme.as_deref().map_or(is_french, |scheme| scheme == "0002"));
        let derived = || Some(self.vat_id()?.strip_prefix("FR")?.get(2..)?.to_owned());
        stated.map(|id| id.value.replace(' ', "")).or_else(derived)
    }

    pub fn is_business(&self) -> bool {
        self.tax_id.is_some() || self.legal_id.is_some()
    }
}

impl<'a> Writer<'a> {
    pub(super) fn sides(&self) -> [Side<'a>; 2] {
        macro_rules! side {
            ($party:expr, $at:literal, $own_id:expr) => {
                Side {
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
        [side!(seller, "/seller", None), side!(buyer, "/buyer", buyer.customer_number.as_ref())]
    }

    /// The scheme and the address. On Peppol none is made up, since it decides who gets the invoice.
    pub(super) fn endpoint(&self, side: &Side<'_>) -> Option<(String, String)> {
        let mail = |address: &str| ("EM".to_owned(), address.to_owned());
        match (side.endpoint, self.channel) {
            (Some(Identifier { scheme: Some(scheme), value }), _) => Some((scheme.clone(), value.clone())),
            (Some(Identifier { scheme: None, value }), _) => value.contains('@').then(|| mail(value)),
            (None, Channel::FrPa) if side.siren().is_some() => Some(("0225".to_owned(), side.siren()?)),
            (None, Channel::FrPa | Channel::DeXrechnung) => side.contact[2].1.map(|email| mail(&email.0)),
            (None, _) => None,
        }
    }

    pub(super) fn parties(&self, xml: &mut Xml) {
        for (name, side) in
            ["cac:AccountingSupplierParty", "cac:AccountingCustomerParty"].into_iter().zip(self.sides())
        {
            xml.group_at(name, side.at, |xml| xml.group("cac:Party", |xml| self.party(xml, &side)));
        }
    }

    fn party(&self, xml: &mut Xml, side: &Side<'_>) {
        let is_seller = side.at == "/seller";
        if let Some((scheme, address)) = self.endpoint(side) {
            xml.copy_with("cbc:EndpointID", Some(("schemeID", &scheme)), "endpoint", Some(address));
        }
        // French platforms take a party's id only with a scheme; `notes` carries it there.
        let own_id = side.own_id.filter(|_| self.channel != Channel::FrPa);
        xml.group("cac:PartyIdentification", |xml| xml.copy("cbc:ID", "customer_number", own_id));
        self.address(xml, "cac:PostalAddress", side);

        // An invoice outside the scope of VAT may show no VAT id.
        let vat_id = side.vat_id().filter(|_| !self.entries.uses("O"));
        let other_id = side.tax_id.filter(|_| vat_id.is_none()).map(ToString::to_string);
        for (id, scheme) in [(vat_id, "VAT"), (other_id.clone().filter(|_| is_seller), "FC")] {
            id.into_iter().for_each(|id| {
                xml.group("cac:PartyTaxScheme", |xml| {
                    xml.copy("cbc:CompanyID", "tax_id", Some(id));
                    xml.group("cac:TaxScheme", |xml| xml.fixed("cbc:ID", scheme));
                });
            });
        }

        xml.group("cac:PartyLegalEntity", |xml| {
            xml.copy("cbc:RegistrationName", "name", side.name);
            match (side.siren().filter(|_| self.channel == Channel::FrPa), side.legal_id) {
                (Some(siren), _) => {
                    xml.copy_with("cbc:CompanyID", Some(("schemeID", "0002")), "legal_id", Some(siren))
                }
                (None, Some(id)) => xml.copy_with(
                    "cbc:CompanyID",
                    id.scheme.as_deref().map(|it| ("schemeID", it)),
                    "legal_id",
                    Some(&id.value),
                ),
                (None, None) if self.channel == Channel::RoEfactura && !side.is_business() => {
                    xml.fixed("cbc:CompanyID", UNKNOWN_PERSON)
                }
                (None, None) => xml.copy("cbc:CompanyID", "tax_id", other_id),
            }
        });
        xml.group("cac:Contact", |xml| {
            for (name, (field, value)) in
                ["cbc:Name", "cbc:Telephone", "cbc:ElectronicMail"].into_iter().zip(side.contact)
            {
                xml.copy(name, field, value);
            }
        });
    }

    /// An intra-EU supply must say when and where to; that is the day of issue and the buyer's
    /// address unless the invoice gives a day or period.
    pub(super) fn delivery(&self, xml: &mut Xml) {
        let (invoice, is_intra_eu) = (self.invoice, self.entries.uses("K"));
        let implied = (is_intra_eu && invoice.period.is_none()).then_some(invoice.issue_date);
        xml.group("cac:Delivery", |xml| {
            xml.copy("cbc:ActualDeliveryDate", "delivery_date", invoice.delivery_date.or(implied));
            if is_intra_eu {
                xml.group("cac:DeliveryLocation", |xml| self.address(xml, "cac:Address", &self.sides()[1]));
            }
        });
    }

    fn address(&self, xml: &mut Xml, name: &str, side: &Side<'_>) {
        let Some(address) = side.address else { return };
        let text = |part: &Option<Text>| part.as_ref().map(|it| it.0.clone());
        let (mut city, mut region) = (text(&address.city), text(&address.region));
        if self.channel == Channel::RoEfactura && address.country.0 == "RO" {
            // ANAF wants `RO-CJ` for `CJ`, and `SECTOR1` for `Sector 1`.
            region = region.map(|it| if it.len() <= 2 { format!("RO-{}", it.to_uppercase()) } else { it });
            let sector =
                city.as_ref().map(|it| it.to_uppercase().replace(' ', "").replace("SECTORUL", "SECTOR"));
            city = sector.filter(|it| it.starts_with("SECTOR")).or(city);
        }
        xml.group_at(name, format_args!("{}/address", side.at), |xml| {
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
