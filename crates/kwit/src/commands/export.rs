//! `kwit export`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use jiff::civil::Date;
use kwit_core::{BadMonth, Channel, ClientId, Month, State, TaxId};
use kwit_engine::{Engine, ExportFormat, InvoiceFilter, TenantScope};
use serde_json::json;

use crate::{
    exit::Exit,
    files,
    output::{Output, note},
};

#[derive(Args)]
pub struct Arguments {
    /// zip for documents and receipts, xlsx, csv or csv-pl for a table [default: by --output's extension, else zip]
    #[arg(long)]
    format: Option<ExportFormat>,
    /// Where to write it; - for standard output [default: a name that tells what is in it]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only this client's
    #[arg(long)]
    client: Option<ClientId>,
    /// Only those issued in this month
    #[arg(long, value_name = "YYYY-MM", value_parser = month, conflicts_with_all = ["issued_from", "issued_to"])]
    month: Option<Date>,
    /// Only those issued on or after this day
    #[arg(long, value_name = "DATE")]
    issued_from: Option<Date>,
    /// Only those issued on or before this day
    #[arg(long, value_name = "DATE")]
    issued_to: Option<Date>,
    /// Only those in this state
    #[arg(long)]
    state: Option<State>,
    /// Only this network's
    #[arg(long)]
    channel: Option<Channel>,
    /// Only this seller's
    #[arg(long, value_name = "ID")]
    seller: Option<TaxId>,
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let Arguments { format, output, client, month, issued_from, issued_to, state, channel, seller } =
        arguments;
    let (issued_from, issued_to) = (month.or(issued_from), month.map(Date::last_of_month).or(issued_to));
    let filter =
        InvoiceFilter { client, issued_from, issued_to, state, channel, seller, ..InvoiceFilter::default() };
    let by_extension =
        output.as_ref().and_then(|path| path.extension()?.to_str()?.to_lowercase().parse().ok());
    let export = engine
        .invoices(&TenantScope::Operator)
        .export(filter, format.or(by_extension).unwrap_or_default())
        .await?;

    let coverage = export.coverage.clone();
    coverage.notes().iter().for_each(note);
    if coverage.is_empty {
        note("No file was written.");
        return Ok(Exit::Refused);
    }

    let path = output.unwrap_or_else(|| export.file_name.clone().into());
    files::save(export.into_stream(), &path).await?;
    if path != Path::new("-") {
        out.show(&json!({"file": path.to_string_lossy(), "left_out": coverage.left_out}), || {
            path.display().to_string()
        });
    }
    Ok(Exit::Done)
}

/// Its first day.
pub(super) fn month(text: &str) -> Result<Date, BadMonth> {
    text.parse().map(Month::first_day)
}
