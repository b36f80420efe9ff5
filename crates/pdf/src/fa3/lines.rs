//! The lines of the invoice and of the order behind an advance, with the remarks made on them.

use std::collections::HashMap;

use super::element::Element;
use super::{cells, heads, inline};
use crate::view::Content::{self, Description, Figures, Text};
use crate::view::{Block, Field, Row, Section, Table};

/// The elements of one kind of line. Those that have no column go under the description.
struct Names {
    line: &'static str,
    before: &'static str,
    /// Opens with the number and the description.
    columns: &'static [(&'static str, Content)],
}

const INVOICE: Names = Names {
    line: "FaWiersz",
    before: "StanPrzed",
    columns: &[
        ("NrWierszaFa", Text),
        ("P_7", Description),
        ("P_8B", Figures),
        ("P_8A", Text),
        ("P_9A", Figures),
        ("P_9B", Figures),
        ("P_10", Figures),
        ("P_11", Figures),
        ("P_12", Figures),
        ("P_12_XII", Figures),
        ("P_11Vat", Figures),
        ("P_11A", Figures),
    ],
};

const ORDER: Names = Names {
    line: "ZamowienieWiersz",
    before: "StanPrzedZ",
    columns: &[
        ("NrWierszaZam", Text),
        ("P_7Z", Description),
        ("P_8BZ", Figures),
        ("P_8AZ", Text),
        ("P_9AZ", Figures),
        ("P_11NettoZ", Figures),
        ("P_12Z", Figures),
        ("P_12Z_XII", Figures),
        ("P_11VatZ", Figures),
    ],
};

pub fn invoice(fa: Element, remarks: &mut Remarks) -> Section {
    Section::new(fa.say("Pozycje", "Items"), [table(fa, &INVOICE, remarks)])
}

pub fn order(fa: Element, remarks: &mut Remarks) -> Section {
    let order = fa.child("Zamowienie");
    let blocks = [table(order, &ORDER, remarks), Block::Fields(order.fields(&["WartoscZamowienia"]))];
    Section::new(fa.say("Zamówienie lub umowa", "Order or contract"), blocks)
}

/// A rate that every line has is stated once, among the invoice's facts.
pub fn common_exchange_rate(fa: Element) -> Option<Field> {
    let rates = || fa.children(INVOICE.line).map(|line| line.child("KursWaluty"));
    let first = rates().next()?.peek();
    if fa.child("KursWalutyZ").exists() || rates().any(|rate| rate.peek() != first) {
        return None;
    }
    rates().fold(None, |_, rate| rate.field())
}

fn table(parent: Element, names: &Names, remarks: &mut Remarks) -> Block {
    let (before, after): (Vec<_>, Vec<_>) =
        parent.children(names.line).partition(|line| line.child(names.before).exists());
    let compared = !before.is_empty();
    let mut rows = Vec::new();
    for (heading, lines) in [
        (parent.say("Przed korektą", "Before correction"), before),
        (parent.say("Po korekcie", "After correction"), after),
    ] {
        if compared && !lines.is_empty() {
            rows.push(Row::Heading(heading.to_owned()));
        }
        rows.extend(lines.into_iter().map(|line| row(line, names, remarks)));
    }
    Block::Table(Table { columns: heads(parent.language(), names.columns), rows }.without_empty_columns())
}

fn row(line: Element, names: &Names, remarks: &mut Remarks) -> Row {
    let mut cells = cells(line, names.columns);
    if let [number, description, ..] = cells.as_mut_slice() {
        let details = Some(inline(&line.rest())).filter(|details| !details.is_empty());
        let remarks = remarks.by_line.remove(&number.text).unwrap_or_default();
        let notes: Vec<_> = details.into_iter().chain(remarks.iter().map(Field::inline)).collect();
        description.note = notes.join("\n");
    }
    Row::Item(cells)
}

/// The invoice's free key-and-value pairs. One that names a single line is shown under that line.
pub struct Remarks {
    title: &'static str,
    by_line: HashMap<String, Vec<Field>>,
    general: Vec<Field>,
}

impl Remarks {
    pub fn of(fa: Element) -> Self {
        let invoice = fa.children(INVOICE.line).map(|line| line.child("NrWierszaFa"));
        let order = fa.child("Zamowienie").children(ORDER.line).map(|line| line.child("NrWierszaZam"));
        let mut uses = HashMap::<String, usize>::new();
        for number in invoice.chain(order) {
            *uses.entry(number.peek()).or_default() += 1;
        }

        let title = fa.say("Dodatkowe informacje", "Additional information");
        let mut remarks = Self { title, by_line: HashMap::new(), general: Vec::new() };
        for remark in fa.children("DodatkowyOpis") {
            let [line, key, value] = ["NrWiersza", "Klucz", "Wartosc"].map(|name| remark.child(name).value());
            if line.is_empty() {
                remarks.general.push(Field::new(key, value));
            } else if uses.get(&line) == Some(&1) {
                remarks.by_line.entry(line).or_default().push(Field::new(key, value));
            } else {
                remarks.general.push(Field::new(format!("{key} ({} {line})", fa.say("poz.", "line")), value));
            }
        }
        remarks
    }

    pub fn section(self) -> Section {
        Section::new(self.title, [Block::Fields(self.general)])
    }
}
