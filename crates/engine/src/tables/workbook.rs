//! A table as an XLSX workbook. Numbers and dates have the built-in formats, which a spreadsheet shows
//! in its user's own way, and text is never taken for anything else.

use jiff::{Timestamp, tz::TimeZone};
use kwit_core::Cell;
use rust_xlsxwriter::{DocProperties, Format, Worksheet, XlsxError};

use super::{TablePart, TableRow};
use crate::{Error, Result, runtime::SharedBuffer};

/// The rows that a sheet has room for below its headings. The rest go on in a further sheet.
const ROWS_A_SHEET: u32 = 1_048_575;
/// Excel holds 32,767 UTF-16 units in a cell, and a character may take two.
const LONGEST_TEXT: usize = 16_000;
const WIDEST_COLUMN: usize = 45;
/// Level 6 makes the file a quarter smaller, and takes more time than all else together.
const COMPRESSION: u8 = 1;

pub(super) struct Workbook {
    book: rust_xlsxwriter::Workbook,
    buffer: SharedBuffer,
    styles: Styles,
    table: Option<Table>,
    sheets: usize,
}

/// The table that is being written.
struct Table {
    name: &'static str,
    headings: Vec<String>,
    /// None until its first rows, which set the widths of the columns, have come.
    sheets: u32,
    /// In its last sheet.
    rows: u32,
}

struct Styles {
    heading: Format,
    text: Format,
    amount: Format,
    date: Format,
    instant: Format,
}

impl Workbook {
    pub fn new(now: Timestamp) -> Result<Self> {
        let (mut book, buffer) = (rust_xlsxwriter::Workbook::new(), SharedBuffer::default());
        book.set_properties(&DocProperties::new().set_creation_datetime(&TimeZone::UTC.to_datetime(now)));
        book.set_zip_compression_level(COMPRESSION).save_to_writer_start(buffer.clone()).map_err(failed)?;
        let built_in = |index| Format::new().set_num_format_index(index);
        let styles = Styles {
            heading: Format::new().set_bold(),
            text: built_in(49),
            amount: built_in(4),
            date: built_in(14),
            instant: built_in(22),
        };
        Ok(Self { book, buffer, styles, table: None, sheets: 0 })
    }

    pub fn write(&mut self, part: TablePart) -> Result<Vec<u8>> {
        match part {
            TablePart::Sheet { name, headings } => {
                self.end_table().map_err(failed)?;
                self.table = Some(Table { name, headings, sheets: 0, rows: 0 });
            }
            TablePart::Rows(rows) => self.add_rows(&rows).map_err(failed)?,
        }
        Ok(self.buffer.take())
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.end_table().and_then(|()| self.book.save_to_writer_finish()).map_err(failed)?;
        Ok(self.buffer.take())
    }

    fn add_rows(&mut self, rows: &[TableRow]) -> Result<(), XlsxError> {
        for (place, row) in rows.iter().enumerate() {
            if self.table.as_ref().is_some_and(|it| it.sheets == 0 || it.rows == ROWS_A_SHEET) {
                self.begin_sheet(&rows[place..])?;
            }
            let Some(table) = &mut self.table else { return Ok(()) };
            table.rows += 1;
            let sheet = self.book.worksheet_from_index(self.sheets - 1)?;
            (0..)
                .zip(&row.cells)
                .try_for_each(|(column, cell)| put(sheet, (table.rows, column), cell, row, &self.styles))?;
        }
        Ok(())
    }

    fn begin_sheet(&mut self, sample: &[TableRow]) -> Result<(), XlsxError> {
        self.add_filter()?;
        let Some(table) = &mut self.table else { return Ok(()) };
        (table.sheets, table.rows, self.sheets) = (table.sheets + 1, 0, self.sheets + 1);
        let name = if table.sheets == 1 {
            table.name.to_owned()
        } else {
            format!("{} {}", table.name, table.sheets)
        };
        let sheet = self.book.add_worksheet_with_streaming()?.set_name(name)?.set_freeze_panes(1, 0)?;
        for (column, heading) in (0_u16..).zip(&table.headings) {
            let cells = sample.iter().filter_map(|row| row.cells.get(usize::from(column)));
            // The filter's button takes some room beside the heading.
            let widest = cells.map(width).fold(heading.len() + 3, usize::max).min(WIDEST_COLUMN);
            sheet.set_column_width(column, widest as u32 + 2)?;
        }
        sheet.write_row_with_format(0, 0, &table.headings, &self.styles.heading).map(drop)
    }

    fn end_table(&mut self) -> Result<(), XlsxError> {
        if self.table.as_ref().is_some_and(|it| it.sheets == 0) {
            self.begin_sheet(&[])?;
        }
        self.add_filter()
    }

    fn add_filter(&mut self) -> Result<(), XlsxError> {
        let Some(table) = self.table.as_ref().filter(|it| it.rows > 0) else { return Ok(()) };
        let last_column = table.headings.len().saturating_sub(1) as u16;
        self.book.worksheet_from_index(self.sheets - 1)?.autofilter(0, 0, table.rows, last_column).map(drop)
    }
}

fn put(
    sheet: &mut Worksheet,
    (row, column): (u32, u16),
    cell: &Cell,
    TableRow { zone, .. }: &TableRow,
    styles: &Styles,
) -> Result<(), XlsxError> {
    let written = match cell {
        Cell::Empty => return Ok(()),
        Cell::Text(text) => sheet.write_string_with_format(
            row,
            column,
            &text[..text.floor_char_boundary(LONGEST_TEXT)],
            &styles.text,
        ),
        Cell::Amount(amount) => sheet.write_with_format(row, column, amount.value(), &styles.amount),
        Cell::Number(number) => sheet.write(row, column, *number),
        // A spreadsheet's calendar begins with that year, and a supplier may write any date.
        Cell::Date(day) if day.year() <= 1900 => sheet.write_string(row, column, day.to_string()),
        Cell::Date(day) => sheet.write_with_format(row, column, day, &styles.date),
        Cell::Instant(at) => sheet.write_with_format(row, column, &zone.to_datetime(*at), &styles.instant),
        Cell::Flag(flag) => sheet.write_boolean(row, column, *flag),
    };
    written.map(drop)
}

/// In characters. A number that does not fit is shown as `###`, so later and larger ones get some room too.
fn width(cell: &Cell) -> usize {
    match cell {
        Cell::Empty => 0,
        Cell::Text(text) => text.chars().count() * 11 / 10,
        Cell::Amount(amount) => (amount.to_string().len() * 4 / 3).max(13),
        Cell::Number(_) | Cell::Flag(_) => 7,
        Cell::Date(_) => 10,
        Cell::Instant(_) => 17,
    }
}

fn failed(_: XlsxError) -> Error {
    Error::Internal("a workbook could not be written")
}
