//! `kwit export`.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::Args;
use futures_util::TryStreamExt;
use jiff::civil::Date;
use kwit_core::{Channel, ClientId, State, TaxId};
use kwit_engine::{Engine, Export, ExportFormat, InvoiceFilter, TenantScope};
use serde_json::json;

use crate::{
    exit::Exit,
    output::{Output, note},
};

#[derive(Args)]
pub struct Arguments {
    /// zip for documents and receipts, csv for a table [default: by --output's extension, else zip]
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
    let by_extension = output.as_ref().and_then(|path| path.extension()?.to_str()?.parse().ok());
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
    if path == Path::new("-") {
        return write(export, &mut std::io::stdout()).await.map(|()| Exit::Done);
    }
    // It gets its name only once it is whole.
    let unwritable = || format!("{} cannot be written", path.display());
    let folder = std::path::absolute(&path)?.parent().map(Path::to_owned).with_context(unwritable)?;
    let mut file = tempfile::NamedTempFile::new_in(folder).with_context(unwritable)?;
    write(export, &mut file).await?;
    file.persist(&path).with_context(unwritable)?;
    out.show(&json!({"file": path.to_string_lossy(), "left_out": coverage.left_out}), || {
        path.display().to_string()
    });
    Ok(Exit::Done)
}

async fn write(export: Export, to: &mut impl Write) -> Result<()> {
    let mut pieces = std::pin::pin!(export.into_stream());
    while let Some(piece) = pieces.try_next().await? {
        to.write_all(&piece)?;
    }
    Ok(to.flush()?)
}

pub(super) fn month(text: &str) -> Result<Date, &'static str> {
    format!("{text}-01").parse().map_err(|_| "a month is written like 2026-12")
}
