//! `kwit pdf`.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use jiff::Timestamp;
use kwit_core::{Channel, InvoiceId};
use kwit_engine::{Format, Reach, check_alone};
use kwit_pdf::{Language, Stamp};
use serde_json::json;

use crate::{
    cli::Global,
    exit::Exit,
    inputs::read_bytes,
    output::{self, Output},
};

#[derive(Args)]
pub struct Arguments {
    /// An invoice as XML or JSON, or the id of one in the store, which adds its number and QR codes
    #[arg(value_name = "FILE|ID")]
    invoice: PathBuf,
    /// pl or en
    #[arg(long, default_value = "pl")]
    lang: Language,
    /// The network, where the file does not name it
    #[arg(long)]
    channel: Option<Channel>,
    /// Where to write it; - for standard output [default: the file's name or the id, with .pdf]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn run(arguments: Arguments, global: &Global, out: Output) -> Result<Exit> {
    let Arguments { invoice, lang, channel, output } = arguments;
    let pdf = match invoice
        .to_str()
        .and_then(|text| text.parse::<InvoiceId>().ok())
        .filter(|_| !invoice.exists())
    {
        Some(id) => super::open(global).await?.pdf(&Reach::Operator, id, lang).await?.1,
        None => {
            let bytes = read_bytes(&invoice)?;
            let format = Format::of(&bytes);
            let reading = check_alone(bytes, format, channel, Timestamp::now());
            let invalid = || {
                anyhow!(
                    "{} is not a valid invoice:{}",
                    invoice.display(),
                    output::findings(&reading.findings)
                )
            };
            kwit_pdf::render(&reading.document.as_ref().ok_or_else(invalid)?.bytes, &Stamp::default(), lang)?
        }
    };

    let default = || {
        Path::new(invoice.file_name().filter(|name| *name != "-").unwrap_or("invoice".as_ref()))
            .with_extension("pdf")
    };
    let path = output.unwrap_or_else(default);
    if path == Path::new("-") {
        std::io::stdout().write_all(&pdf)?;
    } else {
        std::fs::write(&path, pdf).with_context(|| format!("{} cannot be written", path.display()))?;
        out.show(&json!({"file": path.to_string_lossy()}), || path.display().to_string());
    }
    Ok(Exit::Done)
}
