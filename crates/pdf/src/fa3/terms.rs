//! Contracts, orders, delivery terms and transport.

use super::element::Element;
use super::parties::{card, plain_card};
use crate::view::{Block, Field, Section};

pub fn section(fa: Element) -> Section {
    let terms = fa.child("WarunkiTransakcji");
    let mut fields = Vec::new();
    for (label, name, number, date) in [
        (fa.say("Umowa", "Contract"), "Umowy", "NrUmowy", "DataUmowy"),
        (fa.say("Zamówienie", "Order"), "Zamowienia", "NrZamowienia", "DataZamowienia"),
    ] {
        for each in terms.children(name) {
            let value = match (each.child(number).text(), each.child(date).text()) {
                (number, date) if date.is_empty() => number,
                (number, date) => format!("{number} {} {date}", fa.say("z dnia", "dated")).trim().to_owned(),
            };
            fields.extend((!value.is_empty()).then(|| Field::new(label, value)));
        }
    }
    fields.extend(fa.fields(&["WZ"]));
    let others = ["NrPartiiTowaru", "WarunkiDostawy", "KursUmowny", "WalutaUmowna", "PodmiotPosredniczacy"];
    fields.extend(terms.fields(&others));
    Section::new(fa.say("Warunki transakcji", "Terms of the transaction"), [Block::Fields(fields)])
}

/// A block for each leg, which keeps a carrier beside the leg that it drives.
pub fn transport(fa: Element) -> Section {
    Section::untitled(fa.child("WarunkiTransakcji").children("Transport").map(|leg| {
        let carriers: Vec<_> = leg
            .children("Przewoznik")
            .map(|carrier| card(fa.say("Przewoźnik", "Carrier"), carrier))
            .collect();
        Block::Cards([plain_card("Transport", leg.rest())].into_iter().chain(carriers).collect())
    }))
}
