//! The structured attachment: blocks of keys, paragraphs and tables, as on a utility bill.

use super::element::Element;
use crate::{
    language::Wording,
    view::{Block, Cell, Column, Content, Field, Row, Section, Table},
};

pub fn sections(root: Element) -> impl Iterator<Item = Section> {
    root.child("Zalacznik").children("BlokDanych").map(|data| {
        let title = match (data.say("Załącznik", "Attachment"), data.child("ZNaglowek").text()) {
            (word, heading) if heading.is_empty() => word.to_owned(),
            (word, heading) => format!("{word}: {heading}"),
        };
        let mut blocks = vec![pairs(data, "MetaDane", "ZKlucz", "ZWartosc")];
        blocks.extend(
            data.child("Tekst").children("Akapit").map(|paragraph| Block::Paragraph(paragraph.text())),
        );
        for each in data.children("Tabela") {
            blocks.push(Block::Caption(each.child("Opis").text()));
            blocks.push(pairs(each, "TMetaDane", "TKlucz", "TWartosc"));
            blocks.push(Block::Table(table(each)));
        }
        Section::new(&title, blocks)
    })
}

fn pairs(parent: Element, name: &str, key: &str, value: &str) -> Block {
    let field = |pair: Element| Field::new(pair.child(key).text(), pair.child(value).text());
    Block::Fields(parent.children(name).map(field).collect())
}

/// The most that FA(3) allows. Any cell beyond it is left for "Other data".
const MOST_COLUMNS: usize = 20;

fn table(table: Element) -> Table {
    let heads: Vec<_> = table.child("TNaglowek").children("Kol").take(MOST_COLUMNS).collect();
    let kind = |index: usize| heads.get(index).and_then(|head| head.attribute("Typ")).map(str::trim);
    // Whole numbers are left as written, since they may be years or meter numbers.
    let cell = |(index, cell): (usize, Element)| match kind(index) {
        Some("dec") => Cell::from(table.language().number(&cell.text())),
        _ => Cell::from(cell.text()),
    };
    let cells = |row: Element, name| row.children(name).take(MOST_COLUMNS).enumerate().map(cell).collect();

    let mut rows = Vec::new();
    for row in table.children("Wiersz") {
        // Issuers write a subheading as a row of one cell.
        let alone = heads.len() > 1 && row.children("WKom").count() == 1;
        rows.push(if alone { Row::Wide(row.child("WKom").text()) } else { Row::Item(cells(row, "WKom")) });
    }
    rows.extend(table.children("Suma").map(|row| Row::Sum(cells(row, "SKom"))));

    // The schema lets a row have more cells than the head.
    let count = rows.iter().map(|row| row.cells().len()).fold(heads.len(), usize::max);
    let column = |index: usize| {
        let title = heads.get(index).map(|head| head.child("NKom").text()).unwrap_or_default();
        Column::new(
            title,
            if matches!(kind(index), Some("dec" | "int")) { Content::Figures } else { Content::Text },
        )
    };
    Table { columns: (0..count).map(column).collect(), rows }
}
