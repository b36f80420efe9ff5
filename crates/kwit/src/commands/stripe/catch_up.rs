//! `kwit stripe catch-up`. Like `kwit send`, it is one more worker on the store, and needs no server.

use std::{collections::BTreeSet, time::Duration};

use anyhow::Result;
use clap::Args;
use kwit_core::{ClientId, Invoice, State, settings::duration};
use kwit_engine::{CatchUp, Engine, Role, SourceDocument, SourceState, TenantScope};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::{STRIPE, describe};
use crate::{
    exit::{self, Exit, usage},
    output::{self, Output, note},
    signals,
};

#[derive(Args)]
pub struct Arguments {
    /// Show what would become of each missed document, and file nothing
    #[arg(long)]
    dry_run: bool,
    /// Look at all since the start date, not only since the last catch-up
    #[arg(long)]
    full: bool,
    /// Also judge what was skipped again, under today's settings
    #[arg(long)]
    include_skipped: bool,
    /// How long to wait for the verdicts
    #[arg(long, default_value = "10m", value_parser = duration)]
    timeout: Duration,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    document: SourceDocument,
    invoice: Option<Invoice>,
}

pub async fn run(arguments: Arguments, only: Option<ClientId>, engine: &Engine, out: Output) -> Result<Exit> {
    let Arguments { dry_run, full, include_skipped, timeout } = arguments;
    let clients = match only {
        Some(client) => vec![client],
        None => engine.sources(&TenantScope::Operator).connected_clients(STRIPE).await?,
    };
    if clients.is_empty() {
        return Err(usage("no client is connected to Stripe. Run `kwit stripe connect` first"));
    }

    let (mut rows, mut count, mut known, mut exits) = (Vec::new(), 0, 0, Vec::new());
    for client in &clients {
        let how = CatchUp { dry_run, full, include_skipped };
        // One client's key must not hold up the others.
        match engine.sources(&TenantScope::Operator).catch_up(client.clone(), STRIPE, how).await {
            Ok(caught) => {
                (count, known) = (count + caught.documents.len(), known + caught.known);
                // With no server, these rows and the exit status are all that tells of trouble.
                rows.extend(caught.unfinished.into_iter().chain(caught.documents));
            }
            Err(error) if error.slug() == "client-disabled" => {
                note(format_args!("{error} Nothing is fetched for it."))
            }
            Err(error) => {
                exits.push(exit::report(&anyhow::Error::from(error).context(format!("client {client}"))))
            }
        }
    }
    if !dry_run && !work(engine, &clients, timeout, &signals::stop_token()?).await? {
        exits.push(Exit::UnderWay);
    }

    // Asked last, since the work may have freed some and held up others.
    let mut blocked = Vec::new();
    for client in &clients {
        blocked.extend(engine.sources(&TenantScope::Operator).needing_care(client.clone(), STRIPE).await?);
    }
    let name = |it: &SourceDocument| (it.client.clone(), it.id.clone());
    let mut blocked_names: BTreeSet<_> = blocked.iter().map(name).collect();
    let listed: BTreeSet<_> = rows.iter().map(name).collect();
    blocked.retain(|it| !listed.contains(&name(it)));

    let earlier = blocked.into_iter().map(|document| (document, false));
    for (document, is_foreseen) in earlier.chain(rows.into_iter().map(|document| (document, dry_run))) {
        let row =
            if is_foreseen { Row { document, invoice: None } } else { Row::now(engine, document).await? };
        out.show(&row, || row.describe(is_foreseen));
        match row.exit(is_foreseen) {
            Exit::Refused => blocked_names.extend([name(&row.document)]),
            exit => exits.push(exit),
        }
    }
    exits.extend((!blocked_names.is_empty()).then_some(Exit::Refused));
    let blocked =
        if blocked_names.is_empty() { String::new() } else { format!(" {} held up.", blocked_names.len()) };
    let filed = if dry_run { " Nothing was filed." } else { "" };
    note(format_args!("{count} found, {known} known already.{blocked}{filed}"));
    Ok([Exit::Refused, Exit::UnderWay].into_iter().find(|exit| exits.contains(exit)).unwrap_or(Exit::Done))
}

/// Says whether it got to the end.
async fn work(
    engine: &Engine,
    clients: &[ClientId],
    timeout: Duration,
    stop: &CancellationToken,
) -> Result<bool> {
    let (worker, done) = (engine.clone(), stop.child_token());
    let worker_stop = done.clone();
    let working = tokio::spawn(async move {
        tokio::join!(
            worker.deliver(Role::OneShot, &worker_stop),
            worker_stop.run_until_cancelled(worker.follow_sources())
        );
    });
    let each = clients
        .iter()
        .map(|client| engine.sources(&TenantScope::Operator).await_documents(client.clone(), STRIPE));
    let waited =
        tokio::time::timeout(timeout, stop.run_until_cancelled(futures_util::future::try_join_all(each)))
            .await;
    done.cancel();
    working.await?;
    Ok(waited.ok().flatten().transpose()?.is_some())
}

impl Row {
    async fn now(engine: &Engine, found: SourceDocument) -> Result<Self> {
        let (document, _) =
            engine.sources(&TenantScope::Operator).document(found.client, STRIPE, found.id).await?;
        let invoice = match document.invoice_id {
            Some(id) => Some(engine.invoices(&TenantScope::Operator).get(id).await?.invoice),
            None => None,
        };
        Ok(Self { document, invoice })
    }

    fn describe(&self, dry_run: bool) -> String {
        let progress = match (&self.invoice, self.document.state) {
            (Some(it), SourceState::Taken) => {
                let problem = it.problem.as_ref().map(output::problem).unwrap_or_default();
                format!(
                    "{}{}{problem}",
                    it.state,
                    it.network_id.as_ref().map(|id| format!("  {id}")).unwrap_or_default()
                )
            }
            (_, SourceState::Taken) if dry_run && self.document.problem.is_some() => {
                "would be held up".to_owned()
            }
            (_, SourceState::Taken) if dry_run => "would be filed".to_owned(),
            (_, SourceState::Waiting) if dry_run => {
                return describe(
                    &SourceDocument { problem: None, ..self.document.clone() },
                    "would follow its original",
                );
            }
            (_, SourceState::Pending) if dry_run => "could not be read yet".to_owned(),
            (_, SourceState::Resolved) => "resolved".to_owned(),
            (_, state) if dry_run => format!("would be {state}"),
            (_, state) => state.to_string(),
        };
        describe(&self.document, &progress)
    }

    fn exit(&self, dry_run: bool) -> Exit {
        let trouble = self.document.problem.as_ref().map(|problem| problem.code.as_str());
        match (self.document.state, self.invoice.as_ref().map(|it| it.state)) {
            (SourceState::Blocked, _) => Exit::Refused,
            (SourceState::Taken, _) if trouble == Some("source-unavailable") => Exit::UnderWay,
            (SourceState::Taken | SourceState::Resolved, _) if trouble.is_some() => Exit::Refused,
            (SourceState::Waiting, _) if dry_run => Exit::Done,
            (SourceState::Pending | SourceState::Waiting, _) => Exit::UnderWay,
            (SourceState::Taken, Some(state)) if state.is_under_way() => Exit::UnderWay,
            (SourceState::Taken, Some(State::Rejected | State::Blocked | State::DeadLetter)) => Exit::Refused,
            _ => Exit::Done,
        }
    }
}
