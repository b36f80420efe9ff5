//! A row for each file, its receipt, and the exit status that sums them up.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result};
use futures_util::{StreamExt, TryStreamExt, stream};
use kwit_core::{CopyState, Environment, Finding, Invoice, InvoiceId, State};
use kwit_engine::{Engine, Error, Intake, Taken, TenantScope};
use serde::Serialize;
use serde_json::json;

use crate::{
    exit::Exit,
    output::{self, Output, note},
};

/// Invoices are read back in chunks, the next ones while one is printed.
const CHUNK: usize = 250;
const CHUNKS_AT_ONCE: usize = 3;

/// Kept small, since there is one for every file until the end.
pub struct Row {
    file: Box<str>,
    fate: FileResult,
}

enum FileResult {
    Stored { id: InvoiceId, repeated: bool, ignored: Option<Box<Finding>> },
    DryRun(Box<Taken>),
    Refused(Box<Error>),
}

impl Row {
    pub fn new(file: String, result: Intake, dry_run: bool) -> Self {
        let fate = match result {
            Ok(taken) if dry_run => FileResult::DryRun(Box::new(taken)),
            Ok(taken) => FileResult::Stored {
                id: taken.invoice.id,
                repeated: taken.repeated,
                ignored: taken.ignored_options().cloned().map(Box::new),
            },
            Err(error) => FileResult::Refused(Box::new(error)),
        };
        Self { file: file.into(), fate }
    }

    pub fn id(&self) -> Option<InvoiceId> {
        match self.fate {
            FileResult::Stored { id, .. } => Some(id),
            _ => None,
        }
    }
}

#[derive(Serialize)]
struct InvoiceRow<'a> {
    file: &'a str,
    #[serde(flatten)]
    invoice: &'a Invoice,
}

pub struct SendReport<'a> {
    engine: &'a Engine,
    out: Output,
    receipts: Option<PathBuf>,
    has_saved_receipts: bool,
    counts: BTreeMap<&'static str, usize>,
    repeated: usize,
    refused: bool,
    has_cancelled: bool,
    under_way: bool,
}

impl<'a> SendReport<'a> {
    pub fn new(engine: &'a Engine, out: Output, receipts: Option<PathBuf>) -> Self {
        Self {
            engine,
            out,
            receipts,
            has_saved_receipts: false,
            counts: BTreeMap::new(),
            repeated: 0,
            refused: false,
            has_cancelled: false,
            under_way: false,
        }
    }

    pub async fn print<'r>(mut self, rows: &'r [Row], skipped: usize) -> Result<Exit> {
        let width = rows.iter().map(|row| row.file.chars().count()).max().unwrap_or(0).min(60);
        let engine = self.engine;
        let read_back = async |chunk: &'r [Row]| {
            let ids = chunk.iter().filter_map(Row::id).collect();
            engine
                .invoices(&TenantScope::Operator)
                .by_ids(ids)
                .await
                .map(|invoices| (chunk, invoices.into_iter()))
        };
        let mut chunks = stream::iter(rows.chunks(CHUNK)).map(read_back).buffered(CHUNKS_AT_ONCE);
        while let Some((chunk, mut invoices)) = chunks.try_next().await? {
            for Row { file, fate } in chunk {
                match fate {
                    FileResult::Stored { repeated, ignored, .. } => {
                        let mut invoice = invoices.next().context("an invoice has gone from the store")?;
                        invoice.warnings.extend(ignored.as_deref().cloned());
                        self.repeated += usize::from(*repeated);
                        self.under_way |= invoice.state.is_under_way()
                            || invoice.copies.iter().any(|it| it.state.is_under_way());
                        self.save_receipt(&invoice).await?;
                        self.invoice(file, width, invoice.state.as_str(), &invoice);
                    }
                    FileResult::DryRun(taken) => self.invoice(
                        file,
                        width,
                        if taken.repeated { "known" } else { "new" },
                        &taken.invoice,
                    ),
                    FileResult::Refused(error) => self.refusal(file, width, error),
                }
            }
        }
        Ok(self.sum_up(skipped))
    }

    fn invoice(&mut self, file: &str, width: usize, word: &'static str, invoice: &Invoice) {
        *self.counts.entry(word).or_default() += 1;
        self.refused |=
            matches!(invoice.state, State::Rejected | State::Blocked | State::DeadLetter | State::Cancelled);
        self.has_cancelled |= invoice.state == State::Cancelled;
        for _ in invoice.copies.iter().filter(|it| it.state == CopyState::Blocked) {
            *self.counts.entry("with a blocked copy").or_default() += 1;
            self.refused = true;
        }
        self.out.show(&InvoiceRow { file, invoice }, || {
            let reference = invoice
                .network_id
                .clone()
                .unwrap_or_else(|| if word == "new" { String::new() } else { format!("id {}", invoice.id) });
            // The sandbox has no legal deadlines, and its users send examples with old dates.
            let is_sandbox = self.engine.config().environment == Environment::Sandbox;
            let late = if invoice.late && !is_sandbox { "  (past its deadline)" } else { "" };
            format!(
                "{file:width$}  {word:8}  {}  {reference}{late}{}",
                invoice.number,
                output::remarks(invoice)
            )
        });
    }

    fn refusal(&mut self, file: &str, width: usize, error: &Error) {
        *self.counts.entry("refused").or_default() += 1;
        self.refused = true;
        let findings: &[Finding] = if let Error::InvalidInvoice(findings) = error { findings } else { &[] };
        let problem = json!({"code": error.slug(), "message": error.to_string(), "next_step": "Mend it and hand it in again."});
        self.out.show(&json!({"file": file, "problem": problem, "findings": findings}), || {
            format!("{file:width$}  refused   {error} [{}]{}", error.slug(), output::findings(findings))
        });
    }

    async fn save_receipt(&mut self, invoice: &Invoice) -> Result<()> {
        let Some(folder) = self.receipts.as_ref().filter(|_| invoice.state == State::Accepted) else {
            return Ok(());
        };
        let receipt = match self.engine.invoices(&TenantScope::Operator).receipt(invoice.id).await {
            Ok(receipt) => receipt,
            Err(Error::NotFound(_)) => {
                *self.counts.entry("with no receipt to be had").or_default() += 1;
                return Ok(());
            }
            Err(Error::Conflict { .. }) => {
                *self.counts.entry("with no receipt yet").or_default() += 1;
                self.under_way = true;
                return Ok(());
            }
            Err(error) => return Err(error.into()),
        };
        // The network's number is outside input, so it is kept to what is safe in a file name.
        let number = invoice.network_id.clone().unwrap_or_else(|| invoice.id.to_string());
        let stem: String =
            number.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(200).collect();
        let extension = ["zip", "json", "xml"]
            .into_iter()
            .find(|kind| receipt.media_type.contains(kind))
            .unwrap_or("txt");
        // A Message-ID is in angle brackets, and a name that starts with a dash reads as an option.
        let stem = Some(stem.trim_matches('-')).filter(|it| !it.is_empty()).unwrap_or(&stem);
        let path = folder.join(format!("{stem}.{extension}"));
        self.has_saved_receipts = true;
        std::fs::write(&path, &receipt.bytes).with_context(|| format!("{} cannot be written", path.display()))
    }

    fn sum_up(self, skipped: usize) -> Exit {
        let mut parts: Vec<_> = self.counts.iter().map(|(word, count)| format!("{count} {word}")).collect();
        parts.extend(
            (self.repeated > 0).then(|| format!("{} handed in before and not taken again", self.repeated)),
        );
        parts.extend((skipped > 0).then(|| format!("{skipped} skipped")));
        let saved = self.receipts.filter(|_| self.has_saved_receipts);
        parts.extend(saved.map(|folder| format!("receipts in {}", folder.display())));
        note(parts.join(", "));
        if self.has_cancelled {
            note("Cancelled invoices are not sent. Remove their files, or send those files with --again.");
        }
        if self.under_way {
            note(
                "Some are still under way. `kwit status` shows why; the same command again, or `kwit serve`, carries on.",
            );
        }
        match (self.refused, self.under_way) {
            (true, _) => Exit::Refused,
            (false, true) => Exit::UnderWay,
            (false, false) => Exit::Done,
        }
    }
}
