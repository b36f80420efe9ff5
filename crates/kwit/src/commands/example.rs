//! `kwit example`.

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use kwit_core::TaxId;
use kwit_documents::example_json;
use kwit_engine::{Format, Submission, check_alone};

use crate::{
    exit::{Exit, usage},
    output::{self, Output, line},
};

#[derive(Args)]
pub struct Arguments {
    /// [default: xml, or json with --json]
    #[arg(long)]
    format: Option<Written>,
    /// The seller's tax id
    #[arg(long, value_name = "ID", default_value = "PL9999999999")]
    seller: String,
    /// The invoice's number [default: a new one]
    #[arg(long)]
    number: Option<String>,
    /// The day of issue [default: today]
    #[arg(long, value_name = "DATE")]
    issue_date: Option<Date>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Written {
    Xml,
    Json,
}

pub fn run(arguments: Arguments, out: Output) -> Result<Exit> {
    let now = Timestamp::now();
    let day = arguments.issue_date.unwrap_or(TimeZone::get("Europe/Warsaw")?.to_datetime(now).date());
    let number = arguments.number.unwrap_or_else(|| format!("FV/{}/{:010}", day.year(), fastrand::u32(..)));
    let json = example_json(&number, day, &TaxId::new(&arguments.seller));

    let (bytes, options) = (json.clone().into_bytes(), Default::default());
    let reading = check_alone(Submission { bytes, format: Format::Json, options, name: None }, now);
    let document = reading.document.ok_or_else(|| {
        usage(format!("that makes no valid invoice:{}", output::findings(&reading.findings)))
    })?;
    match arguments.format {
        Some(Written::Json) => line(json.trim_end()),
        None if out.json => line(serde_json::from_str::<serde_json::Value>(&json)?),
        Some(Written::Xml) | None => {
            line(String::from_utf8(document.bytes).context("the XML is not UTF-8")?.trim_end())
        }
    }
    Ok(Exit::Done)
}
