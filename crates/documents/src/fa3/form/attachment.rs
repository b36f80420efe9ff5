//! The attachment: blocks of labels, paragraphs and tables.

use super::{maybe, values::*};
use crate::structure::{Kind, Part, Value, element, leaf};

const COLUMNS: u32 = 20;
const CELL: Value = Value::of(Kind::Text(0, 256));

pub fn attachment() -> Part {
    let block = element(
        "BlokDanych",
        [
            maybe("ZNaglowek", LONG_TEXT),
            labels("MetaDane", "ZKlucz", "ZWartosc"),
            element("Tekst", [leaf("Akapit", LONG_TEXT).up_to(10)]).optional(),
            table().up_to(1_000).optional(),
        ],
    );
    element("Zalacznik", [block.up_to(1_000)])
}

fn table() -> Part {
    let column = element("Kol", [leaf("NKom", CELL)])
        .attribute("Typ", exactly(&["txt", "int", "dec", "date", "time", "datetime"]));
    let row = |name, cell| element(name, [leaf(cell, CELL).up_to(COLUMNS)]);
    element(
        "Tabela",
        [
            labels("TMetaDane", "TKlucz", "TWartosc").optional(),
            maybe("Opis", LONG_TEXT),
            element("TNaglowek", [column.up_to(COLUMNS)]),
            row("Wiersz", "WKom").up_to(1_000),
            row("Suma", "SKom").optional(),
        ],
    )
}

fn labels(name: &'static str, key: &'static str, value: &'static str) -> Part {
    element(name, [leaf(key, TEXT), leaf(value, TEXT)]).up_to(1_000)
}
