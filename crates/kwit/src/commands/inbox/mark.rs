//! `kwit inbox mark`.

use anyhow::Result;
use clap::{ArgGroup, Args};
use kwit_core::{ClientId, Id};
use kwit_engine::{BulkMarks, Engine, Error, InboxFilter};

use super::actions::headline;
use crate::{
    commands::ALL,
    exit::{Exit, usage},
    output::{Output, note},
};

#[derive(Args)]
#[command(group(ArgGroup::new("marks").required(true).multiple(true)))]
pub struct Arguments {
    #[arg(required_unless_present = "all", value_name = "ID")]
    ids: Vec<Id>,
    /// Mark all of one client's that match the filters, which go before `mark`
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Mark no copy along with them, and let a correction that is not named stay open
    #[arg(long)]
    exact: bool,
    /// Whose invoices they are
    #[arg(long)]
    client: Option<ClientId>,
    /// It is booked, or with `false` it is not
    #[arg(long, group = "marks", value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    booked: Option<bool>,
    /// It is paid, or with `false` it is not; also name the corrections that the transfer covered
    #[arg(long, group = "marks", value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    paid: Option<bool>,
    /// An empty one clears it
    #[arg(long, group = "marks", value_name = "TEXT")]
    note: Option<String>,
}

pub async fn run(
    arguments: Arguments,
    mut filter: InboxFilter,
    engine: &Engine,
    out: Output,
) -> Result<Exit> {
    let Arguments { ids, all, exact, client, booked, paid, note: text } = arguments;
    filter.client = client.or(filter.client);
    if all && filter.client.is_none() {
        return Err(usage("--all needs --client; without clients of your own, that is `local`"));
    }
    if !all && filter.narrows_a_client() {
        return Err(usage("filters choose invoices only with --all"));
    }
    let marks = BulkMarks { ids: ids.clone(), all, exact, booked, paid, note: text };
    let done = engine.payments(ALL).mark(marks, filter).await?;
    if all {
        out.show(&done, || format!("{} marked", done.marked));
    }
    for id in ids {
        if done.not_found.contains(&id) {
            note(format_args!("{id}: {}", Error::NotFound("invoice")));
        } else {
            let invoice = engine.inbox(ALL).get(id).await?;
            out.show(&invoice, || headline(&invoice));
        }
    }
    for &id in &done.also_marked {
        note(format_args!("Along with it: {}", headline(&engine.inbox(ALL).get(id).await?)));
    }
    Ok(if done.marked > 0 && done.not_found.is_empty() { Exit::Done } else { Exit::Refused })
}
