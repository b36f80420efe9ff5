//! Text for the reader, and the fields that FA(3) has no element of its own for.

use super::{
    Xml,
    lines::{self, Numbered},
};
use crate::model::{Attribute, Invoice, Sums, Text};

/// The most characters in one description.
const DESCRIPTION_LENGTH: usize = 256;

pub(super) fn descriptions(xml: &mut Xml, invoice: &Invoice, sums: &Sums<'_>) {
    for (index, note) in invoice.notes.iter().enumerate() {
        labelled(xml, None, "Uwagi", &format!("/notes/{index}"), Some(note));
    }
    labelled(xml, None, "Numer referencyjny nabywcy", "/buyer_reference", invoice.buyer_reference.as_ref());
    labelled(xml, None, "Warunki płatności", "/payment/terms", invoice.payment.terms.as_ref());
    labelled(xml, None, "Tytuł płatności", "/payment/reference", invoice.payment.reference.as_ref());
    // The form has room for one date or period. Whichever lost that place is kept in words.
    let has_payment_date = invoice.advance_payments.len() == 1;
    let delivery = invoice.delivery_date.filter(|_| has_payment_date || invoice.period.is_some());
    labelled(
        xml,
        None,
        "Data dostawy",
        "/delivery_date",
        delivery.map(|date| Text(date.to_string())).as_ref(),
    );
    let period = invoice.period.as_ref().filter(|_| has_payment_date);
    labelled(
        xml,
        None,
        "Okres",
        "/period",
        period.map(|p| Text(format!("{} – {}", p.start, p.end))).as_ref(),
    );
    attributes(xml, None, "", &invoice.attributes);

    for Numbered { number, row, .. } in lines::numbered(sums) {
        let Some(line) = row.line() else { continue };
        labelled(xml, Some(number), "Opis", &format!("{}/description", row.at), line.description.as_ref());
        if let Some(date) = line.delivery_date.filter(|_| invoice.kind().is_advance()) {
            labelled(xml, Some(number), "Data dostawy", &row.at, Some(&Text(date.to_string())));
        }
        attributes(xml, Some(number), &row.at, &line.attributes);
    }
}

fn labelled(xml: &mut Xml, row: Option<usize>, label: &'static str, at: &str, text: Option<&Text>) {
    for piece in text.into_iter().flat_map(|text| pieces(&text.0)) {
        xml.group_at("DodatkowyOpis", at, |xml| {
            xml.number("NrWiersza", row.map(Into::into));
            xml.fixed("Klucz", label);
            xml.copy("Wartosc", "", Some(piece));
        });
    }
}

fn attributes(xml: &mut Xml, row: Option<usize>, at: &str, attributes: &[Attribute]) {
    for (index, attribute) in attributes.iter().enumerate() {
        xml.group_at("DodatkowyOpis", format_args!("{at}/attributes/{index}"), |xml| {
            xml.number("NrWiersza", row.map(Into::into));
            xml.copy("Klucz", "name", Some(&attribute.name));
            xml.copy("Wartosc", "value", Some(&attribute.value));
        });
    }
}

/// Cuts a long text into descriptions, between words where it can.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match text.char_indices().nth(DESCRIPTION_LENGTH) {
            Some((limit, _)) => text[..limit].rfind(' ').unwrap_or(limit),
            None => text.len(),
        };
        let (piece, rest) = text.split_at(end);
        text = rest.trim_start_matches(' ');
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

pub(super) fn terms(xml: &mut Xml, invoice: &Invoice) {
    xml.group("WarunkiTransakcji", |xml| {
        if let Some(contract) = &invoice.contract {
            xml.group_at("Umowy", "/contract", |xml| {
                xml.copy("DataUmowy", "date", contract.date);
                xml.copy("NrUmowy", "number", Some(&contract.number));
            });
        }
        if let Some(order) = &invoice.order {
            xml.group_at("Zamowienia", "/order", |xml| {
                xml.copy("DataZamowienia", "date", order.date);
                xml.copy("NrZamowienia", "number", Some(&order.number));
            });
        }
        xml.copy("WarunkiDostawy", "delivery_terms", invoice.delivery_terms.as_ref());
    });
}

pub(super) fn footer(xml: &mut Xml, invoice: &Invoice) {
    let registers = &invoice.seller.poland;
    xml.group("Stopka", |xml| {
        xml.group("Informacje", |xml| xml.copy("StopkaFaktury", "footer", invoice.footer.as_ref()));
        xml.group_at("Rejestry", "/seller/poland", |xml| {
            xml.copy("KRS", "krs", registers.krs.as_ref());
            xml.copy("REGON", "regon", registers.regon.as_ref());
            xml.copy("BDO", "bdo", registers.bdo.as_ref());
        });
    });
}
