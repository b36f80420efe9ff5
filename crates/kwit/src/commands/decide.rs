//! `kwit retry`, `cancel` and `resolve`: a person's decisions.

use anyhow::Result;
use clap::Args;
use kwit_core::{Invoice, InvoiceId};
use kwit_engine::{Decision, Engine, Resolution, TenantScope};

use crate::{
    exit::Exit,
    output::{Output, note},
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
    why: Why,
}

#[derive(Args)]
pub struct Cancel {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<InvoiceId>,
    #[command(flatten)]
    why: Why,
}

#[derive(Args)]
pub struct Resolve {
    id: InvoiceId,
    #[command(flatten)]
    outcome: Outcome,
    #[command(flatten)]
    why: Why,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Outcome {
    /// The network has it, under this number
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
pub(super) struct Why {
    /// Kept in the invoice's history
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

impl Why {
    pub(super) fn decision(&self) -> Decision {
        let actor = std::env::var("USER")
            .map_or_else(|_| "command line".to_owned(), |user| format!("command line ({user})"));
        Decision { actor, note: self.note.clone() }
    }
}

pub async fn retry(arguments: Retry, engine: &Engine, out: Output) -> Result<Exit> {
    if arguments.all {
        let done = engine
            .care(&TenantScope::Operator)
            .retry(arguments.filter.into(), arguments.why.decision())
            .await?;
        out.show(&done, || format!("{} retried, {} that a retry cannot help", done.retried, done.skipped));
        return remind_of_server(engine).await.map(|()| Exit::Done);
    }
    let exit = each(&arguments.ids, out, |id| {
        engine.invoices(&TenantScope::Operator).retry(id, arguments.why.decision())
    })
    .await?;
    remind_of_server(engine).await.map(|()| exit)
}

pub async fn cancel(arguments: Cancel, engine: &Engine, out: Output) -> Result<Exit> {
    each(&arguments.ids, out, |id| {
        engine.invoices(&TenantScope::Operator).cancel(id, arguments.why.decision())
    })
    .await
}

pub async fn resolve(arguments: Resolve, engine: &Engine, out: Output) -> Result<Exit> {
    let resolution = match arguments.outcome {
        Outcome { filed: Some(network_id), .. } => Resolution::Filed { network_id },
        Outcome { not_filed: true, .. } => Resolution::NotFiled,
        _ => Resolution::Elsewhere,
    };
    let resolve = |id| {
        engine.invoices(&TenantScope::Operator).resolve(id, resolution.clone(), arguments.why.decision())
    };
    let exit = each(&[arguments.id], out, resolve).await?;
    if resolution == Resolution::NotFiled {
        remind_of_server(engine).await?;
    }
    Ok(exit)
}

/// One that is refused does not hold up the rest.
async fn each<F: Future<Output = kwit_engine::Result<Invoice>>>(
    ids: &[InvoiceId],
    out: Output,
    decide: impl Fn(InvoiceId) -> F,
) -> Result<Exit> {
    let mut exit = Exit::Done;
    for &id in ids {
        match decide(id).await {
            Ok(invoice) => out.show(&invoice, || format!("{id}  {}  {}", invoice.state, invoice.number)),
            Err(error) if error.is_ours() => return Err(error.into()),
            Err(error) => {
                note(format_args!("{id}: {error}"));
                exit = Exit::Refused;
            }
        }
    }
    Ok(exit)
}

async fn remind_of_server(engine: &Engine) -> Result<()> {
    if !engine.has_server().await? {
        note("No `kwit serve` is working on this store, so nothing goes until one does or `kwit send` runs.");
    }
    Ok(())
}
