//! `kwit validate`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use kwit_core::{Channel, Finding};
use kwit_engine::{Entry, IntakeOptions, Submission, check_alone};
use serde::Serialize;

use crate::{
    exit::{Exit, usage},
    inputs,
    output::{self, Output},
};

#[derive(Args)]
pub struct Arguments {
    /// Invoices as XML or JSON, JSON Lines, ZIPs or folders; - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The network whose rules apply, where the document does not name it
    #[arg(long)]
    channel: Option<Channel>,
}

#[derive(Serialize)]
struct Verdict {
    file: String,
    valid: bool,
    channel: Option<Channel>,
    findings: Vec<Finding>,
}

pub fn run(arguments: Arguments, out: Output) -> Result<Exit> {
    let mut all_valid = None;
    for Entry { name: file, submission } in inputs::entries(arguments.paths, None, IntakeOptions::default())?
    {
        let (channel, findings) = match submission {
            Ok(Submission { bytes, format, .. }) => {
                let reading = check_alone(bytes, format, arguments.channel, Timestamp::now());
                (reading.channel, reading.findings)
            }
            Err(error) => (None, vec![Finding::error(error.slug(), error.to_string())]),
        };
        let verdict = Verdict { file, valid: !findings.iter().any(Finding::is_error), channel, findings };
        all_valid = Some(all_valid.unwrap_or(true) && verdict.valid);
        out.show(&verdict, || {
            let word = if verdict.valid { "valid" } else { "invalid" };
            let channel = channel.map(|channel| format!("  {channel}")).unwrap_or_default();
            format!("{}  {word}{channel}{}", verdict.file, output::findings(&verdict.findings))
        });
    }
    match all_valid {
        Some(true) => Ok(Exit::Done),
        Some(false) => Ok(Exit::Refused),
        None => Err(usage(inputs::NONE_FOUND)),
    }
}
