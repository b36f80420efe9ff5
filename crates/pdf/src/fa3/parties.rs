//! Seller, buyer and everyone else whom the invoice names.

use super::element::Element;
use crate::view::{Block, Card, Field, Section};

pub fn section(root: Element) -> Section {
    let mut cards = Vec::new();
    cards.extend(root.children("Podmiot1").map(|party| card(root.say("Sprzedawca", "Seller"), party)));
    cards.extend(root.children("Podmiot2").map(|party| card(root.say("Nabywca", "Buyer"), party)));
    cards.extend(root.children("Podmiot3").map(|party| match party.child("Rola").value().as_str() {
        "" => card(root.say("Inny podmiot", "Other party"), party),
        role => card(role, party),
    }));
    let authorised = root.say("Podmiot upoważniony", "Authorised party");
    cards.extend(root.children("PodmiotUpowazniony").map(|party| card(authorised, party)));
    Section::untitled([Block::Cards(cards)])
}

pub fn before_correction(fa: Element) -> Section {
    let seller = fa.say("Sprzedawca przed korektą", "Seller before correction");
    let buyer = fa.say("Nabywca przed korektą", "Buyer before correction");
    let sellers = fa.children("Podmiot1K").map(|party| card(seller, party));
    let buyers = fa.children("Podmiot2K").map(|party| card(buyer, party));
    Section::untitled([Block::Cards(sellers.chain(buyers).collect())])
}

pub fn card(title: &str, party: Element) -> Card {
    let identity = party.child("DaneIdentyfikacyjne");
    let name = Some(identity.child("Nazwa").text()).filter(|name| !name.is_empty());
    let address = ["Adres", "AdresPrzewoznika"].iter().flat_map(|name| party.child(name).address()).collect();

    let mut fields = Vec::new();
    let (prefix, nip) = (party.child("PrefiksPodatnika"), identity.child("NIP"));
    let (country, number) = (identity.child("KodUE"), identity.child("NrVatUE"));
    for (prefix, number) in [(prefix, nip), (country, number)] {
        if prefix.exists() && number.exists() {
            fields.push(Field::new(party.say("Numer VAT UE", "EU VAT no."), prefix.text() + &number.text()));
        }
    }
    if identity.child("BrakID").exists() {
        fields.push(Field::new(party.say("Identyfikator podatkowy", "Tax ID"), party.say("brak", "none")));
    }
    fields.extend(identity.fields(&["NrID"]));
    fields.extend(identity.rest());
    fields.extend(party.rest());
    Card { title: title.to_owned(), name, address, fields }
}

pub fn plain_card(title: &str, fields: Vec<Field>) -> Card {
    Card { title: title.to_owned(), fields, ..Card::default() }
}
