//! `kwit retry`, `cancel`, `resolve`, `reopen` and `offline`: a person's decisions.

use anyhow::Result;
use clap::Args;
use kwit_core::{FilingCheck, Invoice, InvoiceId, State};
use kwit_engine::{Decision, Engine, Resolution, SeenInvoice};

use super::ALL;
use crate::{
    exit::{Exit, usage},
    output::{self, Output, note},
};

#[derive(Args)]
pub struct Retry {
    #[arg(required_unless_present = "all", conflicts_with_all = ["all", "filter"], value_name = "ID")]
    ids: Vec<InvoiceId>,
    /// Every entry of the care list that matches the filters
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filter: super::care::Filter,
    #[command(flatten)]
    seen: Seen,
    #[command(flatten)]
    why: Why,
}

#[derive(Args)]
pub struct Several {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<InvoiceId>,
    #[command(flatten)]
    seen: Seen,
    #[command(flatten)]
    why: Why,
}

#[derive(Args)]
pub struct Resolve {
    id: InvoiceId,
    #[command(flatten)]
    outcome: Outcome,
    #[command(flatten)]
    seen: Seen,
    #[command(flatten)]
    why: Why,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Outcome {
    /// The network has it, under this number, which Kwit checks
    #[arg(long, value_name = "NUMBER")]
    filed: Option<String>,
    /// The network does not have it, so send it again
    #[arg(long)]
    not_filed: bool,
    /// It has been dealt with outside Kwit
    #[arg(long)]
    elsewhere: bool,
}

#[derive(Args)]
struct Seen {
    /// Do nothing if the invoice has moved on from this version, which `kwit status ID` shows
    #[arg(long, value_name = "N")]
    if_version: Option<u32>,
}

impl Seen {
    fn invoices(&self, ids: &[InvoiceId]) -> Result<Vec<SeenInvoice>> {
        if self.if_version.is_some() && ids.len() != 1 {
            return Err(usage("--if-version goes with the id of one invoice"));
        }
        Ok(ids.iter().map(|&id| SeenInvoice { id, version: self.if_version }).collect())
    }
}

#[derive(Args)]
pub(super) struct Why {
    /// Kept in the invoice's history
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

impl Why {
    pub(super) fn decision(&self) -> Decision {
        Decision { actor: actor(), note: self.note.clone() }
    }
}

pub(super) fn actor() -> String {
    std::env::var("USER").map_or_else(|_| "command line".to_owned(), |user| format!("command line ({user})"))
}

pub async fn retry(arguments: Retry, engine: &Engine, out: Output) -> Result<Exit> {
    let Retry { ids, all, filter, seen, why } = arguments;
    let invoices = seen.invoices(&ids)?;
    if all {
        let done = engine.care(ALL).retry(filter.into(), why.decision()).await?;
        out.show(&done, || format!("{} retried, {} that a retry cannot help", done.retried, done.skipped));
        if done.retried > 0 {
            remind_of_server(engine).await?;
        }
        return Ok(Exit::Done);
    }
    each(invoices, engine, out, |it| engine.invoices(ALL).retry(it, why.decision())).await
}

pub async fn cancel(Several { ids, seen, why }: Several, engine: &Engine, out: Output) -> Result<Exit> {
    each(seen.invoices(&ids)?, engine, out, |it| engine.invoices(ALL).cancel(it, why.decision())).await
}

pub async fn reopen(Several { ids, seen, why }: Several, engine: &Engine, out: Output) -> Result<Exit> {
    each(seen.invoices(&ids)?, engine, out, |it| engine.invoices(ALL).reopen(it, why.decision())).await
}

pub async fn offline(Several { ids, seen, why }: Several, engine: &Engine, out: Output) -> Result<Exit> {
    each(seen.invoices(&ids)?, engine, out, |it| engine.invoices(ALL).issue_offline(it, why.decision())).await
}

pub async fn resolve(arguments: Resolve, engine: &Engine, out: Output) -> Result<Exit> {
    let Resolve { id, outcome, seen, why } = arguments;
    let resolution = match outcome {
        Outcome { filed: Some(network_id), .. } => Resolution::Filed { network_id },
        Outcome { not_filed: true, .. } => Resolution::NotFiled,
        _ => Resolution::Elsewhere,
    };
    let resolve = |it| engine.invoices(ALL).resolve(it, resolution.clone(), why.decision());
    each(seen.invoices(&[id])?, engine, out, resolve).await
}

/// One that is refused does not hold up the rest.
async fn each<F: Future<Output = kwit_engine::Result<Invoice>>>(
    invoices: Vec<SeenInvoice>,
    engine: &Engine,
    out: Output,
    decide: impl Fn(SeenInvoice) -> F,
) -> Result<Exit> {
    let (mut exit, mut needs_worker) = (Exit::Done, false);
    for seen in invoices {
        match decide(seen).await {
            Ok(invoice) => {
                needs_worker |=
                    invoice.state.is_under_way() || invoice.filing_check == Some(FilingCheck::Pending);
                out.show(&invoice, || describe(&invoice));
            }
            Err(error) if error.is_ours() => return Err(error.into()),
            Err(error) => {
                note(format_args!("{}: {error}", seen.id));
                exit = Exit::Refused;
            }
        }
    }
    if needs_worker {
        remind_of_server(engine).await?;
    }
    Ok(exit)
}

fn describe(invoice: &Invoice) -> String {
    let Invoice { id, state, number, .. } = invoice;
    let asked = match state {
        State::Submitted | State::Reconciling => {
            "\n  Kwit asks the network about it, and sends nothing meanwhile."
        }
        _ => "",
    };
    format!("{id}  {state}  {number}{asked}{}", output::remarks(invoice))
}

async fn remind_of_server(engine: &Engine) -> Result<()> {
    if !engine.has_server().await? {
        note("No `kwit serve` is working on this store, so nothing goes until one does or `kwit send` runs.");
    }
    Ok(())
}
