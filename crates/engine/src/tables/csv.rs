//! A table as a CSV that is safe to open in a spreadsheet.

use kwit_core::Cell;

use super::TablePart;
use crate::{Error, Result};

/// Without it, Excel takes the file for the local code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Default)]
pub(super) struct Csv {
    has_headings: bool,
}

impl Csv {
    pub fn write(&mut self, part: TablePart) -> Result<Vec<u8>> {
        let start = if self.has_headings { Vec::new() } else { BYTE_ORDER_MARK.into() };
        let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(start);
        let written = match part {
            TablePart::Sheet { .. } if self.has_headings => {
                return Err(Error::Internal("a CSV has one sheet"));
            }
            TablePart::Sheet { headings, .. } => writer.write_record(headings),
            TablePart::Rows(rows) => {
                rows.into_iter().try_for_each(|row| writer.write_record(row.cells.into_iter().map(written)))
            }
        };
        self.has_headings = true;
        written
            .ok()
            .and_then(|()| writer.into_inner().ok())
            .ok_or(Error::Internal("a CSV could not be written"))
    }
}

fn written(cell: Cell) -> String {
    match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => without_formulas(&text),
        Cell::Amount(amount) => amount.to_string(),
        Cell::Number(number) => number.to_string(),
        Cell::Date(day) => day.to_string(),
        Cell::Instant(at) => at.to_string(),
        Cell::Flag(flag) => flag.to_string(),
    }
}

/// Puts an apostrophe before whatever could begin a formula. A spreadsheet that is set to split at
/// semicolons or tabs begins a cell after those too.
fn without_formulas(text: &str) -> String {
    let (mut safe, mut begins_cell) = (String::with_capacity(text.len()), true);
    for c in text.chars() {
        if begins_cell && matches!(c, '=' | '+' | '-' | '@') {
            safe.push('\'');
        }
        begins_cell = matches!(c, ';' | '\t' | '\r' | '\n') || begins_cell && (c.is_whitespace() || c == '"');
        safe.push(c);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::without_formulas;

    #[test]
    fn no_cell_can_begin_a_formula() {
        let cases = [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", " '@SUM(A1)"),
            ("\t-2", "\t'-2"),
            ("Kowal;\"=1+1\"", "Kowal;\"'=1+1\""),
            ("FV-1/2026 a=b; c", "FV-1/2026 a=b; c"),
        ];
        for (given, safe) in cases {
            assert_eq!(without_formulas(given), safe);
        }
    }
}
