//! Seller, buyer and everyone else whom the invoice names.

use super::element::{Element, bracketed, joined};
use super::terms::{self, Kind};
use crate::view::{Block, Card, Field, Section};

const NAME: &str = "PartyLegalEntity/RegistrationName|PartyName/Name|DeliveryParty/PartyName/Name|Name";
const STREET: &str = "StreetName|AdditionalStreetName|AddressLine/Line|LineOne|LineTwo|LineThree";

/// Cards in pairs, and then an odd one, which the next section may stand beside.
pub fn sections(agreement: Element, delivery: Element, settlement: Element) -> [Section; 2] {
    let representative = "TaxRepresentativeParty|SellerTaxRepresentativeTradeParty";
    let roles = [
        ("Sprzedawca", "Seller", agreement, "AccountingSupplierParty/Party|SellerTradeParty"),
        ("Nabywca", "Buyer", agreement, "AccountingCustomerParty/Party|BuyerTradeParty"),
        ("Odbiorca płatności", "Payee", settlement, "PayeeParty|PayeeTradeParty"),
        ("Przedstawiciel podatkowy", "Seller's tax representative", agreement, representative),
        ("Miejsce dostawy", "Deliver to", delivery, "Delivery|ShipToTradeParty"),
    ];
    let cards = roles.into_iter().flat_map(|(polish, english, group, paths)| {
        group.all(paths).into_iter().map(move |party| card(party.say(polish, english), party))
    });
    let cards =
        cards.filter(|card| card.name.is_some() || !card.address.is_empty() || !card.fields.is_empty());
    let mut pairs: Vec<_> = cards.collect();
    let odd = pairs.split_off(pairs.len() / 2 * 2);
    [pairs, odd].map(|cards| Section::untitled([Block::Cards(cards)]))
}

fn card(title: &str, party: Element) -> Card {
    let name = party.one(NAME).text();
    let mut fields: Vec<_> =
        party.all("PartyTaxScheme|SpecifiedTaxRegistration").into_iter().map(tax_number).collect();
    // A trading name often just repeats the name.
    fields.extend(party.fields(terms::TRADING_NAME).into_iter().filter(|field| field.value != name));
    // And an electronic address often just repeats the contact's mail address.
    let endpoint = party.one("EndpointID|URIUniversalCommunication/URIID");
    let mail = party.one("Contact/ElectronicMail|DefinedTradeContact/EmailURIUniversalCommunication/URIID");
    if endpoint.attribute("schemeID") == Some("EM") && endpoint.peek() == mail.peek() {
        endpoint.mark_read();
    }
    fields.extend(party.fields(terms::PARTY));
    let address = address(party.one("PostalAddress|DeliveryLocation/Address|PostalTradeAddress"));
    Card { title: title.to_owned(), name: Some(name).filter(|name| !name.is_empty()), address, fields }
}

fn tax_number(registration: Element) -> Field {
    let (number, scheme) = (registration.one("CompanyID|ID"), registration.one("TaxScheme/ID").text());
    let value = number.value(Kind::TaxNumber);
    if scheme == "VAT" || number.attribute("schemeID") == Some("VA") {
        Field::new(registration.say("Numer VAT", "VAT no."), value)
    } else {
        Field::new(registration.say("Numer podatkowy", "Tax no."), bracketed(value, &scheme))
    }
}

fn address(address: Element) -> Vec<String> {
    let town = joined([address.one("PostalZone|PostcodeCode").text(), address.one("CityName").text()], " ");
    let region = address.one("CountrySubentity|CountrySubDivisionName").text();
    let place = joined([town, region, address.one("Country/IdentificationCode|CountryID").country()], ", ");
    address
        .all(STREET)
        .into_iter()
        .map(Element::text)
        .chain([place])
        .filter(|line| !line.is_empty())
        .collect()
}
