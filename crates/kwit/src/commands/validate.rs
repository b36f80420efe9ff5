//! `kwit validate`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use kwit_core::{Channel, Finding};
use kwit_engine::{Entry, IntakeOptions, check_alone};
use serde::Serialize;

use crate::{
    exit::Exit,
    inputs::{self, Inputs, Skipped},
    output::{self, Output, note},
};

#[derive(Args)]
pub struct Arguments {
    /// Invoices as XML, JSON or hybrid PDF, JSON Lines, ZIPs or folders; - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The network whose rules apply, where the document does not name it
    #[arg(long)]
    channel: Option<Channel>,
    /// Let these doubts through: rule ids with commas between them; may be repeated
    #[arg(long, value_name = "RULE")]
    allow: Vec<String>,
    /// The invoices were issued offline, so the doubts about XML are warnings
    #[arg(long)]
    issued_offline: bool,
    #[command(flatten)]
    copies: super::copy_options::CopyOptions,
}

#[derive(Serialize)]
struct Verdict {
    file: String,
    valid: bool,
    channel: Option<Channel>,
    findings: Vec<Finding>,
}

pub fn run(arguments: Arguments, out: Output) -> Result<Exit> {
    let options = IntakeOptions {
        channel: arguments.channel,
        allow: Some(arguments.allow.iter().collect()),
        issued_offline: arguments.issued_offline.then_some(true),
        ..arguments.copies.intake_options()
    };
    let (inputs, skipped) = (Inputs::new(arguments.paths, None, options)?, Skipped::default());
    let (mut valid, mut invalid) = (0_usize, 0_usize);
    for Entry { name: file, submission } in inputs.entries(skipped.clone()) {
        let (channel, findings) = match submission {
            Ok(submission) => {
                let reading = check_alone(submission, Timestamp::now());
                (reading.channel, reading.findings)
            }
            Err(error) => (None, vec![Finding::error(error.slug(), error.to_string())]),
        };
        let verdict = Verdict { file, valid: !findings.iter().any(Finding::is_error), channel, findings };
        *(if verdict.valid { &mut valid } else { &mut invalid }) += 1;
        out.show(&verdict, || {
            let word = if verdict.valid { "valid" } else { "invalid" };
            let channel = channel.map(|channel| format!("  {channel}")).unwrap_or_default();
            format!("{}  {word}{channel}{}", verdict.file, output::findings(&verdict.findings))
        });
    }
    let skipped = skipped.tell(out);
    if valid + invalid == 0 {
        return Err(inputs::none_found(skipped));
    }
    if skipped > 0 {
        note(format_args!("{valid} valid, {invalid} invalid, {skipped} skipped"));
    }
    Ok(if invalid == 0 { Exit::Done } else { Exit::Refused })
}
