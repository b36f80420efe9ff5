//! Replies that are files.

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::TryStreamExt;
use kwit_core::{ClientId, words};
use kwit_engine::{ApiBudget, TableFile, TableFormat};

use super::{ApiError, Reply, caller::spend, query::Pages};
use crate::App;

words! {
    /// How a list is given.
    pub enum ListFormat {
        Json = "json",
        Csv = "csv",
        PolishCsv = "csv-pl",
        Xlsx = "xlsx",
    }
}

text_parameters!(ListFormat, TableFormat);

query! {
    pub struct ListShape {
        /// `json` is the default. `xlsx` is a workbook for people, `csv` a table for programs, and `csv-pl` one for a spreadsheet with Polish settings.
        #[param(inline)]
        format: Option<ListFormat>,
    }
}

impl ListShape {
    /// `None` for JSON. A file counts against the export budget of `payer`.
    pub async fn table(&self, pages: &Pages, app: &App, payer: ClientId) -> Reply<Option<TableFormat>> {
        let format = match self.format {
            None | Some(ListFormat::Json) => return Ok(None),
            Some(ListFormat::Csv) => TableFormat::Csv,
            Some(ListFormat::PolishCsv) => TableFormat::PolishCsv,
            Some(ListFormat::Xlsx) => TableFormat::Xlsx,
        };
        if pages.cursor.is_some() || pages.limit.is_some() {
            return Err(ApiError::bad_parameter(
                "A file has the whole list, so leave out `cursor` and `limit`.",
            ));
        }
        if app.settings.budgets {
            spend(app, payer, ApiBudget::Export).await?;
        }
        Ok(Some(format))
    }
}

/// If it fails midway, the connection is cut before the last chunk, so that a part cannot be taken for the whole.
pub fn table(file: TableFile) -> Response {
    let pieces = file.pieces.inspect_err(|error| tracing::error!(%error, "an export was cut short"));
    attachment(&file.file_name, file.media_type, Body::from_stream(pieces))
}

const MAX_STEM: usize = 100;

/// A file to save. `stem` may be a user's text, such as an invoice's number.
pub fn download(stem: &str, extension: &str, media_type: &str, body: impl Into<Body>) -> Response {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let stem: String = stem.chars().take(MAX_STEM).map(plain).collect();
    attachment(&format!("{stem}.{extension}"), media_type, body)
}

/// A file whose name the engine has made, of plain ASCII.
pub fn attachment(file_name: &str, media_type: &str, body: impl Into<Body>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{file_name}\"")),
    ];
    (headers, body.into()).into_response()
}

/// A supplier's attachment. It keeps its name's ending only if that is one of a plain document, so that
/// nothing which is saved can be run with a click.
pub fn strangers_file(file: kwit_engine::Attachment) -> Response {
    const HARMLESS: [&str; 10] = ["pdf", "png", "jpg", "jpeg", "csv", "txt", "xml", "xlsx", "ods", "docx"];
    let (name, media_type) = (file.name.to_lowercase(), file.media_type());
    let (stem, ending) = file
        .name
        .rsplit_once('.')
        .filter(|_| HARMLESS.iter().any(|it| name.ends_with(&format!(".{it}"))))
        .unwrap_or((&file.name, "bin"));
    download(stem, &ending.to_lowercase(), media_type, file.bytes)
}
