//! How and when to pay, and what has been paid already.

use super::element::Element;
use super::parties::plain_card;
use super::table;
use crate::view::Content::{self, Figures, Text};
use crate::view::{Block, Card, Field, Section, Table};

pub fn section(fa: Element) -> Section {
    let payment = fa.child("Platnosc");
    let columns = [
        ("DataZaplatyCzesciowej", Text),
        ("FormaPlatnosci", Text),
        ("OpisPlatnosci", Text),
        ("KwotaZaplatyCzesciowej", Figures),
    ];
    let parts = payments(payment, "ZaplataCzesciowa", &columns);

    let mut cards = Vec::new();
    for (name, title) in [
        ("RachunekBankowy", fa.say("Rachunek bankowy", "Bank account")),
        ("RachunekBankowyFaktora", fa.say("Rachunek bankowy faktora", "Factor's bank account")),
    ] {
        cards.extend(payment.children(name).map(|account| {
            let name = Some(account.child("NrRB").value());
            Card { name, ..plain_card(title, account.rest()) }
        }));
    }

    let mut terms = payment.fields(&["Zaplacono", "DataZaplaty", "ZnacznikZaplatyCzesciowej"]);
    terms.extend(payment.children("TerminPlatnosci").filter_map(due));
    terms.extend(payment.rest());
    if !terms.is_empty() {
        cards.insert(0, plain_card(fa.say("Płatność", "Payment"), terms));
    }
    let caption = if parts.rows.is_empty() { "" } else { fa.say("Zapłaty częściowe", "Part payments") };
    Section::untitled([Block::Cards(cards), Block::Caption(caption.to_owned()), Block::Table(parts)])
}

/// A date, a description such as "14 days from delivery", or both.
fn due(term: Element) -> Option<Field> {
    let words =
        ["Ilosc", "Jednostka", "ZdarzeniePoczatkowe"].map(|name| term.child("TerminOpis").child(name).text());
    let value = match (term.child("Termin").text().as_str(), words.join(" ").trim()) {
        ("", "") => return None,
        (only, "") | ("", only) => only.to_owned(),
        (date, words) => format!("{date} ({words})"),
    };
    Some(Field::new(term.say("Termin płatności", "Due"), value))
}

pub fn advance_invoices(fa: Element) -> Section {
    let numbers = Block::Fields(fa.fields(&["FakturaZaliczkowa"]));
    Section::new(fa.say("Faktury zaliczkowe", "Advance invoices"), [numbers])
}

pub fn advances_received(fa: Element) -> Section {
    let columns = [("P_6Z", Text), ("KursWalutyZW", Figures), ("P_15Z", Figures)];
    let received = payments(fa, "ZaliczkaCzesciowa", &columns);
    Section::new(fa.say("Otrzymane zaliczki", "Advances received"), [Block::Table(received)])
}

/// A list of payments, whose last column is the amount.
fn payments(parent: Element, name: &str, columns: &[(&str, Content)]) -> Table {
    let mut table = table(parent.language(), columns, parent.children(name));
    if let Some(amount) = table.columns.last_mut() {
        amount.title += &format!(" ({})", parent.currency());
    }
    table.without_empty_columns()
}
