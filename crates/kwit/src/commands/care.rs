//! `kwit care`.

use anyhow::Result;
use clap::Args;
use kwit_core::ClientId;
use kwit_engine::{CareEntry, CareFilter, CareKind, Engine, TenantScope};

use crate::{
    exit::Exit,
    output::{Output, findings, instant, network_said, note, or_dash},
};

/// Which entries of the care list are meant.
#[derive(Args)]
#[group(id = "filter")]
pub struct Filter {
    /// Only this client's
    #[arg(long)]
    client: Option<ClientId>,
    /// Only this kind of entry, such as blocked or dead_letter
    #[arg(long)]
    kind: Option<CareKind>,
    /// Only this problem, such as number-clash
    #[arg(long)]
    code: Option<String>,
}

impl From<Filter> for CareFilter {
    fn from(Filter { client, kind, code }: Filter) -> Self {
        Self { client, kind, code }
    }
}

pub async fn run(filter: Filter, engine: &Engine, out: Output) -> Result<Exit> {
    let filter = CareFilter::from(filter);
    let entries =
        super::all(async |paging| engine.care(&TenantScope::Operator).list(filter.clone(), paging).await)
            .await?;
    entries.iter().for_each(|entry| out.show(entry, || describe(entry)));
    if entries.is_empty() {
        note("Nothing needs a person.");
    }
    Ok(Exit::Done)
}

fn describe(entry: &CareEntry) -> String {
    let subject = match (&entry.invoice, &entry.credential) {
        (Some(invoice), _) if invoice.copy_of.is_some() => {
            format!("{}  copy of invoice {} on {}", invoice.id, invoice.number, invoice.channel)
        }
        (Some(invoice), _) => format!("{}  invoice {}", invoice.id, invoice.number),
        (_, Some(credential)) => format!("{}  credential for {}", credential.id, credential.seller),
        _ if let Some(it) = &entry.source_document => {
            format!("{}  {} {}", it.id, it.kind, or_dash(it.number.as_ref()))
        }
        _ if let Some(it) = &entry.response => {
            let what = if it.status.is_some() { "answer to" } else { "payment for" };
            format!("{}  {what} invoice {} (see `kwit responses`)", it.id, or_dash(it.number.as_ref()))
        }
        _ if let Some(it) = &entry.copy => {
            format!("{}  copy of invoice {} (see `kwit copies`)", it.id, it.number)
        }
        _ if let Some(it) = &entry.file => {
            let entry = it.entry.as_ref().map(|entry| format!(":{entry}")).unwrap_or_default();
            format!("{}  {}{entry}", it.id, it.path)
        }
        _ if let Some(it) = &entry.folder => format!("{}  {}", it.id, it.path),
        _ => entry.id.clone(),
    };
    let missed = if entry.seconds_left.is_some_and(|left| left <= 0) { " (missed)" } else { "" };
    let deadline =
        entry.deadline_at.map(|at| format!(", deadline {}{missed}", instant(at))).unwrap_or_default();
    let CareEntry { kind, client, code, cause, next_step, references, .. } = entry;
    let said = network_said(references.network_code.as_deref(), references.network_message.as_deref());
    let found = entry.file.as_ref().map(|it| findings(&it.findings)).unwrap_or_default();
    format!(
        "{subject}  {kind}, client {client}{deadline}\n  {cause} [{code}]{said}{found}\n  Next: {next_step}"
    )
}
