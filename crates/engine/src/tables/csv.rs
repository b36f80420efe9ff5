//! A table as a CSV that is safe to open in a spreadsheet.

use jiff::tz::TimeZone;
use kwit_core::{Cell, Locale};

use super::{TablePart, TableRow};
use crate::{Error, Result};

/// Without it, Excel takes the file for the local code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) struct Csv {
    locale: Locale,
    has_headings: bool,
}

impl Csv {
    /// The English one is for programs too.
    pub fn new(locale: Locale) -> Self {
        Self { locale, has_headings: false }
    }

    pub fn write(&mut self, part: TablePart) -> Result<Vec<u8>> {
        let start = if self.has_headings { Vec::new() } else { BYTE_ORDER_MARK.into() };
        let (delimiter, written): (_, fn(_, &_) -> _) = match self.locale {
            Locale::English => (b',', |cell, _| written(cell)),
            Locale::Polish => (b';', written_in_polish),
        };
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .terminator(csv::Terminator::CRLF)
            .from_writer(start);
        let written = match part {
            TablePart::Sheet { .. } if self.has_headings => {
                return Err(Error::Internal("a CSV has one sheet"));
            }
            TablePart::Sheet { headings, .. } => writer.write_record(headings),
            TablePart::Rows(rows) => rows.into_iter().try_for_each(|TableRow { cells, zone }| {
                writer.write_record(cells.into_iter().map(|it| written(it, &zone)))
            }),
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

/// With a point, a Polish spreadsheet takes 12.05 for a date.
fn written_in_polish(cell: Cell, zone: &TimeZone) -> String {
    match cell {
        Cell::Amount(_) | Cell::Number(_) => written(cell).replace('.', ","),
        Cell::Instant(at) => zone.to_datetime(at).strftime("%F %T").to_string(),
        cell => written(cell),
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
