//! Tables as files: `csv` for programs, and a `workbook` for people. Both are written from front to
//! back, so that they can be sent while they are made.

mod csv;
mod workbook;

use bytes::Bytes;
use futures_util::{
    Stream, StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use jiff::tz::TimeZone;
use kwit_core::{Cell, Channel, Locale, words};
use kwit_store::Paging;

use self::{csv::Csv, workbook::Workbook};
use crate::{
    Engine, Result, TenantScope,
    runtime::{WhenBusy, Work},
};

const ROWS_A_PAGE: u32 = 500;

words! {
    /// The kind of file that a table is written as.
    #[derive(Default)]
    pub enum TableFormat {
        #[default]
        Csv = "csv",
        /// With semicolons, decimal commas and local times, for a spreadsheet with Polish settings.
        PolishCsv = "csv-pl",
        Xlsx = "xlsx",
    }
}

/// A heading, and how to get its cell.
pub type Column<T> = (&'static str, fn(&T) -> Cell);

/// The next thing in a table.
pub enum TablePart {
    /// A CSV has room for one only.
    Sheet {
        name: &'static str,
        headings: Vec<String>,
    },
    Rows(Vec<TableRow>),
}

pub struct TableRow {
    pub cells: Vec<Cell>,
    /// A workbook knows no time zones, so it shows the row's instants in this one.
    pub zone: TimeZone,
}

/// A table that is being written.
pub struct TableFile {
    /// Plain ASCII, with its extension.
    pub file_name: String,
    pub media_type: &'static str,
    /// After an error it ends, and what came before is not the whole.
    pub pieces: BoxStream<'static, Result<Bytes>>,
}

enum Writer {
    Csv(Csv),
    Workbook(Box<Workbook>),
}

impl TableFormat {
    pub fn extension(self) -> &'static str {
        if self == Self::PolishCsv { Self::Csv } else { self }.as_str()
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Csv | Self::PolishCsv => "text/csv; charset=utf-8",
            Self::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        }
    }
}

impl TablePart {
    pub fn sheet<T>(name: &'static str, columns: &[Column<T>]) -> Self {
        Self::Sheet { name, headings: columns.iter().map(|(heading, _)| (*heading).to_owned()).collect() }
    }

    pub fn rows<'a, T: 'a>(
        columns: &[Column<T>],
        items: impl IntoIterator<Item = &'a T>,
        zone: impl Fn(&T) -> TimeZone,
    ) -> Self {
        let row =
            |it: &T| TableRow { cells: columns.iter().map(|(_, cell)| cell(it)).collect(), zone: zone(it) };
        Self::Rows(items.into_iter().map(row).collect())
    }
}

impl From<Vec<Cell>> for TableRow {
    /// For a row with no instants.
    fn from(cells: Vec<Cell>) -> Self {
        Self { cells, zone: TimeZone::UTC }
    }
}

/// A sheet whose rows are a list's pages. `page` gives the rows and the next cursor. The first page is read at
/// once, so that most faults show before anything has been sent.
pub(crate) async fn paged<F: Future<Output = Result<(TablePart, Option<String>)>>>(
    sheet: TablePart,
    page: impl Fn(Paging) -> F,
) -> Result<impl Stream<Item = Result<TablePart>>> {
    let (first, next) = page(Paging::first(ROWS_A_PAGE)).await?;
    let rest = stream::try_unfold(next, move |cursor| {
        let coming = cursor.map(|cursor| page(Paging { cursor: Some(cursor), limit: Some(ROWS_A_PAGE) }));
        async move {
            match coming {
                Some(coming) => coming.await.map(Some),
                None => Ok(None),
            }
        }
    });
    Ok(stream::iter([Ok(sheet), Ok(first)]).chain(rest))
}

impl Engine {
    /// Writes `parts` as a file. `stem` must be plain ASCII, and the work is counted against `of`.
    pub fn table_file(
        &self,
        of: TenantScope,
        (stem, format): (&str, TableFormat),
        parts: impl Stream<Item = Result<TablePart>> + Send + 'static,
    ) -> Result<TableFile> {
        let writer = match format {
            TableFormat::Csv => Writer::Csv(Csv::new(Locale::English)),
            TableFormat::PolishCsv => Writer::Csv(Csv::new(Locale::Polish)),
            TableFormat::Xlsx => Writer::Workbook(Box::new(Workbook::new(self.now())?)),
        };
        let (engine, start) = (self.clone(), Some((writer, parts.boxed(), None)));
        let pieces = stream::try_unfold(start, move |state| {
            let (engine, work) = (engine.clone(), Work::long(of.clone()));
            async move {
                let Some((mut writer, mut parts, read_ahead)) = state else { return Ok(None) };
                let part = match read_ahead {
                    Some(part) => part,
                    None => parts.try_next().await?,
                };
                let Some(part) = part else {
                    let last = engine.on_validator(work, WhenBusy::Wait, move || writer.finish()).await??;
                    return Ok(Some((last.into(), None)));
                };
                // The next part is read while this one is written.
                let written = engine.on_validator(work, WhenBusy::Wait, move || (writer.write(part), writer));
                let (written, next) = tokio::join!(biased; written, parts.try_next());
                let (piece, writer) = written?;
                Ok(Some((Bytes::from(piece?), Some((writer, parts, Some(next?))))))
            }
        });
        let pieces = pieces.try_filter(|piece: &Bytes| std::future::ready(!piece.is_empty()));
        Ok(TableFile {
            file_name: format!("{stem}.{}", format.extension()),
            media_type: format.media_type(),
            pieces: pieces.boxed(),
        })
    }

    /// The zone in which a channel counts its days. UTC for what came by none.
    pub fn time_zone(&self, channel: Option<Channel>) -> TimeZone {
        let spec = channel.and_then(|channel| self.spec(channel).ok());
        spec.and_then(|spec| TimeZone::get(spec.time_zone).ok()).unwrap_or(TimeZone::UTC)
    }
}

impl Writer {
    /// Gives as much of the file as is ready.
    fn write(&mut self, part: TablePart) -> Result<Vec<u8>> {
        match self {
            Self::Csv(csv) => csv.write(part),
            Self::Workbook(workbook) => workbook.write(part),
        }
    }

    fn finish(self) -> Result<Vec<u8>> {
        match self {
            Self::Csv(_) => Ok(Vec::new()),
            Self::Workbook(workbook) => workbook.finish(),
        }
    }
}
