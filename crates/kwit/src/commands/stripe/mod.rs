//! `kwit stripe`.

mod catch_up;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use kwit_core::ClientId;
use kwit_engine::{Engine, SourceDocument, SourceFilter, SourceState, TenantScope};
use serde_json::Value;

use super::decide::Why;
use crate::{
    exit::{Exit, usage},
    inputs::read_text,
    output::{self, Output, note, or_dash},
};

const STRIPE: &str = "stripe";

#[derive(Args)]
pub struct Arguments {
    /// [default: local; all clients for `list` and `catch-up`]
    #[arg(long, global = true)]
    client: Option<ClientId>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Store a client's Stripe settings, from a JSON file or `-` for stdin
    ///
    /// A setting that the file leaves out stays as it was, and null clears it.
    Connect { file: PathBuf },
    /// Print the settings, without the secrets
    Settings,
    /// Remove the settings and secrets
    Disconnect,
    /// List invoices and credit notes, with the reason for any that was not filed [default]
    List {
        /// Only this state, such as skipped or blocked
        #[arg(long)]
        state: Option<SourceState>,
    },
    /// Find and file the documents whose events were missed
    CatchUp(catch_up::Arguments),
    /// Run a document again, under today's settings and metadata
    Retry(Decided),
    /// Record that a document has been dealt with outside Kwit
    Resolve(Decided),
}

#[derive(Args)]
struct Decided {
    /// Stripe's id, such as in_…
    id: String,
    #[command(flatten)]
    why: Why,
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let (tenant, named) = (&TenantScope::Operator, arguments.client);
    let client = named.clone().unwrap_or_else(ClientId::local);
    let show_settings = |settings: Value| out.show(&settings, || format!("{settings:#}"));
    match arguments.action.unwrap_or(Action::List { state: None }) {
        Action::Connect { file } => {
            // The parser's own message may quote a secret.
            let given = serde_json::from_str(&read_text(&file)?).map_err(|error| {
                usage(format!("{}, line {}: this is not JSON", file.display(), error.line()))
            })?;
            show_settings(engine.sources(tenant).connect(client, STRIPE, given).await?);
        }
        Action::Settings => show_settings(engine.sources(tenant).settings(client, STRIPE).await?),
        Action::Disconnect => engine.sources(tenant).disconnect(client, STRIPE).await?,
        Action::List { state } => {
            let filter = SourceFilter { client: named, state };
            let all = super::all(async |paging| {
                engine.sources(tenant).documents(STRIPE, filter.clone(), paging).await
            })
            .await?;
            out.table(&all, ["ID", "CLIENT", "NUMBER", "ISSUED", "STATE", "REASON"], |it| {
                let reason =
                    it.problem.as_ref().map(|problem| format!("{} [{}]", problem.message, problem.code));
                let (number, issued) = (or_dash(it.number.as_ref()), or_dash(it.issue_date));
                [
                    it.id.clone(),
                    it.client.to_string(),
                    number,
                    issued,
                    it.state.to_string(),
                    reason.unwrap_or_default(),
                ]
            });
        }
        Action::CatchUp(arguments) => return catch_up::run(arguments, named, engine, out).await,
        Action::Retry(Decided { id, why }) => {
            let document = engine.sources(tenant).retry(client, STRIPE, id, why.decision()).await?;
            out.show(&document, || describe(&document, document.state.as_str()));
            if !engine.has_server().await? {
                note(
                    "No `kwit serve` is working on this store, so it waits for one or for `kwit stripe catch-up`.",
                );
            }
        }
        Action::Resolve(Decided { id, why }) => {
            let document = engine.sources(tenant).resolve(client, STRIPE, id, why.decision()).await?;
            out.show(&document, || describe(&document, document.state.as_str()));
        }
    }
    Ok(Exit::Done)
}

fn describe(document: &SourceDocument, progress: &str) -> String {
    let problem = match &document.problem {
        Some(it) if document.state == SourceState::Skipped => format!("  {} [{}]", it.message, it.code),
        Some(it) => output::problem(it),
        None => String::new(),
    };
    format!("{}  {}  {progress}{problem}", document.id, or_dash(document.number.as_ref()))
}
