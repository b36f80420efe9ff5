//! `kwit pdf`.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::Args;
use jiff::Timestamp;
use kwit_core::{Channel, Finding, InvoiceId};
use kwit_engine::{Format, IntakeOptions, Submission, TenantScope, check_alone};
use kwit_pdf::{Language, Stamp};
use serde_json::json;

use crate::{
    cli::Global,
    exit::{Exit, usage},
    inputs::{is_stdin, read_bytes},
    output::{self, Output},
};

#[derive(Args)]
pub struct Arguments {
    /// An invoice as XML or JSON, or the id of one in the store, which adds its number and QR codes
    #[arg(value_name = "FILE|ID")]
    invoice: PathBuf,
    /// pl, en, de, fr or ro [default: the buyer's for FA(3), en for UBL and CII]
    #[arg(long)]
    lang: Option<Language>,
    /// The network, where the file does not name it
    #[arg(long)]
    channel: Option<Channel>,
    /// Where to write it; - for standard output [default: the file's name or the id, with .pdf, or .copy.pdf if that is taken]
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
        Some(id) => super::open(global).await?.invoices(&TenantScope::Operator).pdf(id, lang).await?.1,
        None if !is_stdin(&invoice) && !invoice.exists() => {
            let advice = "For an invoice in the store, give its id and not its number.";
            return Err(usage(format!("{} is neither a file nor an id. {advice}", invoice.display())));
        }
        None => {
            let bytes = read_bytes(&invoice)?;
            let format = Format::of(&bytes);
            let options = IntakeOptions { channel, ..IntakeOptions::default() };
            let reading = check_alone(
                Submission { bytes: bytes.clone(), format, options, name: None },
                Timestamp::now(),
            );
            let is_drawable =
                reading.findings.iter().all(|it| !it.is_fatal() || only_bars_sending(it, &bytes));
            let document = match &reading.document {
                Some(document) => &document.bytes,
                // A plain EN 16931 invoice, too, needs a channel to be sent, but not to be drawn.
                None if is_drawable && matches!(format, Format::Xml) => &bytes,
                None if is_drawable => {
                    bail!("a cancellation is made from its original; send it, and give its id here")
                }
                None => bail!(
                    "{} is not a valid invoice:{}",
                    invoice.display(),
                    output::findings(&reading.findings)
                ),
            };
            kwit_pdf::render(document, &Stamp::default(), lang)?
        }
    };

    let is_input = |path: &Path| {
        path.canonicalize().is_ok_and(|path| invoice.canonicalize().is_ok_and(|input| input == path))
    };
    let path = output.map_or_else(|| free_name(&invoice), Ok)?;
    if path == Path::new("-") {
        std::io::stdout().write_all(&pdf)?;
    } else if is_input(&path) {
        bail!("the copy would overwrite {}; name another file with -o", invoice.display());
    } else {
        std::fs::write(&path, pdf).with_context(|| format!("{} cannot be written", path.display()))?;
        out.show(&json!({"file": path.to_string_lossy()}), || path.display().to_string());
    }
    Ok(Exit::Done)
}

/// The usual name may be that of the input itself, or of another program's PDF of the same invoice.
fn free_name(invoice: &Path) -> Result<PathBuf> {
    let name = Path::new(invoice.file_name().filter(|name| *name != "-").unwrap_or("invoice".as_ref()));
    let names = ["pdf", "copy.pdf"].map(|extension| name.with_extension(extension));
    let is_free = |path: &&PathBuf| !path.exists() || std::fs::read(path).is_ok_and(|it| is_own_copy(&it));
    let [usual, other] = names.each_ref().map(|it| it.display());
    let taken = || format!("{usual} and {other} are not copies that Kwit made; name a file with -o");
    names.iter().find(is_free).cloned().with_context(taken)
}

/// A hybrid PDF is the invoice itself, and a signature could not be made again.
fn is_own_copy(pdf: &[u8]) -> bool {
    let has = |mark: &str| memchr::memmem::find(pdf, mark.as_bytes()).is_some();
    has("/Creator(Kwit)") && !has("/EmbeddedFile") && !has("/ByteRange")
}

/// FA(2) is no longer filed, and most channels take no PDF, but both are invoices with a copy.
fn only_bars_sending(error: &Finding, file: &[u8]) -> bool {
    error.rule == "unsupported-form" || (error.rule == "channel-mismatch" && kwit_documents::is_pdf(file))
}
