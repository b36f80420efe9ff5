//! Whom an invoice is for, as far as a copy for its buyer needs to know.

use kwit_core::{EmailAddress, Language};

use crate::{
    Routing, Syntax,
    en16931::routing,
    fa3::{self, Step},
    xml::decode_xml,
};

/// The buyer of an invoice.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Addressee {
    /// The contact's mail address, or else an electronic address that is one. It is not checked.
    pub email: Option<String>,
    /// Where the invoice itself goes if it goes by mail. It is not checked.
    pub mailbox: Option<String>,
    /// The same, if the invoice is a hybrid PDF.
    pub pdf_mailbox: Option<EmailAddress>,
    /// Of the address, or else of the tax id.
    pub country: Option<String>,
    /// Whether an FA(3) names the buyer by a NIP, so that KSeF itself delivers to it.
    pub can_fetch: bool,
    /// Whether the invoice has no id of a business or a public body for the buyer.
    pub is_consumer: bool,
    /// The country whose network knows it as a business. An FA(3) says that only of Poland.
    pub taxpayer_of: Option<String>,
    pub seller_country: Option<String>,
}

impl Addressee {
    /// Reads FA(3), UBL, CII or a hybrid PDF, and checks nothing.
    pub fn read(file: &[u8]) -> Option<Self> {
        Self::of_fa(file).or_else(|| routing(file).ok().map(Self::of_routing))
    }

    /// The language of the buyer's country, or of the seller's if the invoice names none for the buyer.
    /// Where a country has several, or one that Kwit lacks, it is English.
    pub fn language(&self) -> Language {
        match self.country.as_deref().or(self.seller_country.as_deref()) {
            Some("PL") => Language::Polish,
            Some("DE" | "AT" | "LI") => Language::German,
            Some("FR" | "MC" | "LU") => Language::French,
            Some("RO" | "MD") => Language::Romanian,
            _ => Language::English,
        }
    }

    /// A hybrid PDF is its own copy, so if it goes by mail, a copy to that mailbox is the same file twice.
    pub fn gets_pdf_at(&self, address: &EmailAddress) -> bool {
        self.pdf_mailbox.as_ref().is_some_and(|own| own.is_same_mailbox(address))
    }

    fn of_fa(file: &[u8]) -> Option<Self> {
        if crate::is_pdf(file) {
            return None;
        }
        let mut found = Self { is_consumer: true, seller_country: Some("PL".to_owned()), ..Self::default() };
        let (mut has_buyer, mut country_of_id) = (false, None);
        fa3::walk(&decode_xml(file).ok()?, |step| match step {
            Step::Open(path) => has_buyer |= path == ["Podmiot2"],
            Step::Value(["Podmiot1", "Adres", "KodKraju"], code) => {
                found.seller_country = Some(code.to_owned())
            }
            Step::Value(["Podmiot2", path @ ..], value) => match path {
                ["Adres", "KodKraju"] => found.country = Some(value.to_owned()),
                ["DaneKontaktowe", "Email"] if found.email.is_none() => found.email = Some(value.to_owned()),
                ["DaneIdentyfikacyjne", "NIP"] => {
                    (found.can_fetch, found.is_consumer, country_of_id) =
                        (true, false, Some("PL".to_owned()));
                }
                ["DaneIdentyfikacyjne", "NrVatUE" | "NrID"] => found.is_consumer = false,
                // Greece is the one member whose VAT prefix is not its country code.
                ["DaneIdentyfikacyjne", "KodUE" | "KodKraju"] => {
                    country_of_id = Some(value.replace("EL", "GR"))
                }
                _ => {}
            },
            Step::Value(..) => {}
        });
        let taxpayer_of = found.can_fetch.then(|| "PL".to_owned());
        has_buyer.then(|| Self { country: found.country.or(country_of_id), taxpayer_of, ..found })
    }

    /// For a caller that has read the invoice already.
    pub fn of_routing(routing: Routing) -> Self {
        let mailbox = routing.mailbox().map(str::to_owned);
        let pdf_mailbox =
            mailbox.as_ref().filter(|_| routing.syntax == Syntax::FacturX).and_then(|it| it.parse().ok());
        let Routing { buyer, seller, .. } = routing;
        let mail_endpoint = buyer.mail_endpoint().map(str::to_owned);
        let is_on_network = buyer.endpoint.is_some() && mail_endpoint.is_none();
        // ANAF takes a row of zeros as a consumer's id.
        let is_registered = buyer.legal_id.is_some_and(|id| id.value.bytes().any(|digit| digit != b'0'));
        let is_consumer = buyer.vat_id.is_none() && !is_registered && !is_on_network;
        let country_of_id = buyer.vat_id.as_deref().and_then(|id| id.get(..2));
        let country_of_id = country_of_id.filter(|code| code.bytes().all(|it| it.is_ascii_uppercase()));
        Self {
            email: buyer.email.or(mail_endpoint),
            mailbox,
            pdf_mailbox,
            taxpayer_of: country_of_id
                .or(buyer.country.as_deref())
                .filter(|_| !is_consumer)
                .map(str::to_owned),
            country: buyer.country,
            can_fetch: false,
            is_consumer,
            seller_country: seller.country,
        }
    }
}
