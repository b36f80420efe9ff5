//! One file or folder for each command.

pub mod alerts;
pub mod backup;
pub mod care;
pub mod clients;
pub mod copies;
mod copy_options;
pub mod credentials;
pub mod decide;
pub mod doctor;
pub mod example;
pub mod export;
pub mod folders;
pub mod inbox;
pub mod keys;
pub mod lookup;
pub mod month_end;
pub mod move_store;
pub mod payments;
pub mod pdf;
pub mod peppol_report;
pub mod register;
pub mod responses;
pub mod sandbox;
pub mod send;
pub mod serve;
pub mod status;
pub mod stripe;
pub mod validate;
mod worker;

use anyhow::Result;
use clap::CommandFactory;
use kwit_engine::{Engine, TenantScope, all_pages as all};
use tracing::level_filters::LevelFilter;

use crate::{
    cli::{Cli, Command, Global},
    exit::Exit,
    gateway, logs,
    output::{Output, line},
    settings::Settings,
};

const ALL: &TenantScope = &TenantScope::Operator;

pub async fn run(cli: Cli) -> Result<Exit> {
    let Cli { command, global } = cli;
    let out = Output { json: global.json };
    match command {
        Command::Send(arguments) => send::run(arguments, &global, out).await,
        Command::Serve(arguments) => serve::run(arguments, &global, out).await,
        Command::Validate(arguments) => validate::run(arguments, out),
        Command::Example(arguments) => example::run(arguments, out),
        Command::Sandbox(arguments) => sandbox::run(arguments, &global, out).await,
        Command::Status(arguments) => status::run(arguments, &open(&global).await?, out).await,
        Command::Care(filter) => care::run(filter, &open(&global).await?, out).await,
        Command::Alerts(arguments) => alerts::run(arguments, &open(&global).await?, out).await,
        Command::Copies(arguments) => copies::run(arguments, &open(&global).await?, out).await,
        Command::Export(arguments) => export::run(arguments, &open(&global).await?, out).await,
        Command::Inbox(arguments) => inbox::run(*arguments, &open(&global).await?, out).await,
        Command::Register(arguments) => register::run(arguments, &open(&global).await?, out).await,
        Command::MonthEnd(arguments) => month_end::run(arguments, &open(&global).await?, out).await,
        Command::Payments(arguments) => payments::run(arguments, &open(&global).await?, out).await,
        Command::Paid(arguments) => responses::paid(arguments, &open(&global).await?, out).await,
        Command::Responses(arguments) => responses::run(arguments, &open(&global).await?, out).await,
        Command::Retry(arguments) => decide::retry(arguments, &open(&global).await?, out).await,
        Command::Cancel(arguments) => decide::cancel(arguments, &open(&global).await?, out).await,
        Command::Resolve(arguments) => decide::resolve(arguments, &open(&global).await?, out).await,
        Command::Reopen(arguments) => decide::reopen(arguments, &open(&global).await?, out).await,
        Command::Offline(arguments) => decide::offline(arguments, &open(&global).await?, out).await,
        Command::Pdf(arguments) => pdf::run(arguments, &global, out).await,
        Command::Lookup(arguments) => lookup::run(arguments, &open(&global).await?, out).await,
        Command::PeppolReport(arguments) => peppol_report::run(arguments, &open(&global).await?, out).await,
        Command::Stripe(arguments) => stripe::run(arguments, &open(&global).await?, out).await,
        Command::Folders(arguments) => folders::run(arguments, &open(&global).await?, out).await,
        Command::Keys(arguments) => keys::run(arguments, &open(&global).await?, out).await,
        Command::Clients(arguments) => clients::run(arguments, &open(&global).await?, out).await,
        Command::Credentials(arguments) => {
            credentials::run(arguments, &settings(&global, LevelFilter::WARN)?, out).await
        }
        Command::Doctor(arguments) => doctor::run(arguments, &global, out).await,
        Command::Backup(arguments) => {
            backup::backup(arguments, &settings(&global, LevelFilter::WARN)?, out).await
        }
        Command::Move(arguments) => {
            move_store::run(arguments, &settings(&global, LevelFilter::WARN)?, out).await
        }
        Command::Restored(arguments) => backup::restored(arguments, &open(&global).await?, out).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kwit", &mut script);
            line(String::from_utf8_lossy(&script).trim_end());
            Ok(Exit::Done)
        }
    }
}

/// Loads the settings and starts the log, at `usual` unless they say otherwise.
fn settings(global: &Global, usual: LevelFilter) -> Result<Settings> {
    let settings = Settings::load(global)?;
    logs::start(settings.log_level.unwrap_or(usual), settings.log_json);
    for (given, meant) in &settings.mistyped_variables {
        tracing::warn!("{given} is not a setting. Did you mean {meant}?");
    }
    if settings.location.is_exposed() {
        tracing::warn!(
            "the database is on another machine, and its certificate is not checked, so others could listen in. Add `sslmode=verify-full` and `sslrootcert` to `database_url`"
        );
    }
    Ok(settings)
}

/// The engine, for a command that ends by itself.
async fn open(global: &Global) -> Result<Engine> {
    gateway::open(&settings(global, LevelFilter::WARN)?).await
}
