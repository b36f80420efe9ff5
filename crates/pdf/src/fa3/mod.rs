//! Turns an FA(3) document into a view.
//!
//! Each section takes the elements that it presents. Whatever none has taken ends up under "Other
//! data", so an element can be shown plainly but cannot be lost.

mod attachment;
mod codes;
mod element;
mod glossary;
mod lines;
mod own_words;
mod parties;
mod payment;
mod sums;
mod terms;
#[cfg(test)]
mod tests;

use roxmltree::Document;

use crate::element::SourceElement;
use crate::view::{Block, Cell, Column, Content, Field, Row, Section, Table, View, inline};
use crate::{Error, Language, language::Wording};
use element::Element;

/// FA(3), and FA(2), which an inbox may hold and which has nearly the same elements.
const NAMESPACES: [&str; 2] =
    ["http://crd.gov.pl/wzor/2025/06/25/13775/", "http://crd.gov.pl/wzor/2023/06/29/12648/"];

pub fn is_root(namespace: &str, name: &str) -> bool {
    NAMESPACES.contains(&namespace) && name == "Faktura"
}

pub fn read(document: &Document, language: Language) -> Result<View, Error> {
    let source = SourceElement::new(document, language, element::currency);
    let root = source.root();
    let fa = root.child("Fa");
    if !fa.exists() {
        return Err(Error::Format("it has no `Fa` element".to_owned()));
    }

    let (title, number, facts) = (fa.child("RodzajFaktury").value(), fa.child("P_2").text(), facts(fa));
    let mut remarks = lines::Remarks::of(fa);
    let mut sections = vec![
        parties::section(root),
        correction(fa),
        parties::before_correction(fa),
        lines::invoice(fa, &mut remarks),
        lines::order(fa, &mut remarks),
        sums::vat(fa),
        sums::settlement(fa),
        payment::advance_invoices(fa),
        payment::advances_received(fa),
        annotations(fa),
        payment::section(fa),
        remarks.section(),
        terms::section(fa),
        terms::transport(fa),
        footer(root),
    ];
    sections.extend(attachment::sections(root));

    sections.push(Section::new(language.pick("Pozostałe dane", "Other data"), [Block::Fields(root.rest())]));

    Ok(View { title, number, facts, sections })
}

fn facts(fa: Element) -> Vec<Field> {
    let mut facts = fa.fields(&["P_1", "P_1M"]);
    let supplied = fa.child("P_6");
    if supplied.exists() && fa.child("RodzajFaktury").peek().ends_with("ZAL") {
        facts.push(Field::new(fa.say("Data otrzymania zapłaty", "Paid on"), supplied.text()));
    }
    facts.extend(supplied.rest());
    let period = fa.child("OkresFa");
    if period.exists() {
        let dates = format!("{} – {}", period.child("P_6_Od").text(), period.child("P_6_Do").text());
        facts.push(Field::new(fa.say("Okres", "Period"), dates));
    }
    facts.extend(fa.fields(&["KodWaluty", "KursWalutyZ"]));
    facts.extend(lines::common_exchange_rate(fa));
    facts
}

fn correction(fa: Element) -> Section {
    let about =
        ["PrzyczynaKorekty", "TypKorekty", "OkresFaKorygowanej", "NrFaKorygowany", "P_15ZK", "KursWalutyZK"];
    let columns = [
        ("NrFaKorygowanej", Content::Text),
        ("DataWystFaKorygowanej", Content::Text),
        ("NrKSeFFaKorygowanej", Content::Text),
    ];
    let mut corrected = table(fa.language(), &columns, fa.children("DaneFaKorygowanej"));
    for (row, invoice) in corrected.rows.iter_mut().zip(fa.children("DaneFaKorygowanej")) {
        if let Row::Item(cells) = row
            && let Some(number) = cells.last_mut()
            && invoice.child("NrKSeFN").exists()
        {
            number.text += fa.say("wystawiona poza KSeF", "issued outside KSeF");
        }
    }
    let blocks = [Block::Fields(fa.fields(&about)), Block::Table(corrected.without_empty_columns())];
    Section::new(fa.say("Korekta", "Correction"), blocks)
}

fn annotations(fa: Element) -> Section {
    let vehicles = fa.child("Adnotacje").child("NoweSrodkiTransportu").children("NowySrodekTransportu");
    let title = fa.say("Nowy środek transportu", "New means of transport");
    let vehicles = vehicles.map(|vehicle| parties::plain_card(title, vehicle.rest())).collect();
    let statements = fa.fields(&["Adnotacje", "FP", "TP", "ZwrotAkcyzy"]);
    Section::new(fa.say("Adnotacje", "Annotations"), [Block::Fields(statements), Block::Cards(vehicles)])
}

/// The issuer's small print, closed by a line on how the document was made.
fn footer(root: Element) -> Section {
    let (footer, header) = (root.child("Stopka"), root.child("Naglowek"));
    let texts = footer.children("Informacje").map(|each| each.child("StopkaFaktury").lines());
    let registers = footer.children("Rejestry").map(|each| inline(&each.rest()));

    let form =
        format!("{}({})", header.child("KodFormularza").text(), header.child("WariantFormularza").text());
    let copy =
        Field::new(root.say("Wizualizacja faktury ustrukturyzowanej", "Copy of a structured invoice"), form);
    let origin = inline(&[vec![copy], header.rest()].concat());

    let lines: Vec<_> = texts.chain(registers).chain([origin]).filter(|line| !line.is_empty()).collect();
    Section::untitled([Block::SmallPrint(lines.join("\n"))])
}

/// A row for each item and a column for each named child.
fn table<'a>(
    language: Language,
    columns: &[(&str, Content)],
    items: impl Iterator<Item = Element<'a>>,
) -> Table {
    Table {
        columns: heads(language, columns),
        rows: items.map(|item| Row::Item(cells(item, columns))).collect(),
    }
}

fn heads(language: Language, columns: &[(&str, Content)]) -> Vec<Column> {
    columns.iter().map(|&(name, content)| Column::new(glossary::term(name, language).1, content)).collect()
}

fn cells(item: Element, columns: &[(&str, Content)]) -> Vec<Cell> {
    columns.iter().map(|(name, _)| item.child(name).value().into()).collect()
}
