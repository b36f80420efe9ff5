//! `kwit doctor`: is this installation fit to file, and if not, what is to be done?

mod alerts;
mod buyers;
mod folders;
mod installation;
mod networks;
mod report;
mod trial;

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use kwit_core::settings::duration;
use kwit_engine::{Engine, TenantScope};
use tracing::level_filters::LevelFilter;

pub use self::alerts::warn_if_unheard;
use self::report::DoctorReport;
use crate::{cli::Global, exit::Exit, gateway, output::Output};

#[derive(Args)]
pub struct Arguments {
    /// Instead, file invoices of a made-up taxpayer in KSeF's test system, and report which of Kwit's assumptions hold
    #[arg(long)]
    trial: bool,
    /// How long each step of the trial may take
    #[arg(long, default_value = "10m", value_parser = duration, requires = "trial")]
    timeout: Duration,
}

pub async fn run(arguments: Arguments, global: &Global, out: Output) -> Result<Exit> {
    if arguments.trial {
        return trial::run(&super::settings(global, LevelFilter::OFF)?, arguments.timeout, out).await;
    }
    let mut report = DoctorReport::new(out);
    // A call that fails is a row here, so the log need not say it again.
    let settings = match super::settings(global, LevelFilter::ERROR) {
        Ok(settings) => settings,
        Err(error) => {
            report.failed("settings", format!("{error:#}"), "Mend it, and run this again.");
            return Ok(Exit::Usage);
        }
    };
    installation::settings(&settings, &mut report);
    buyers::french_platform(&settings, &mut report);
    buyers::mail(&settings, &mut report);
    let Some(store) = installation::store(&settings, &mut report).await else { return Ok(Exit::Usage) };
    installation::secret_key(&settings, &mut report);

    let engine = gateway::engine(store, &settings)?;
    let network_lead = networks::check(&engine, &mut report).await?;
    installation::clock(&engine, network_lead, &mut report);
    folders::check(&engine, &settings.watch, &mut report).await?;
    work(&engine, &mut report).await?;
    alerts::check(&engine, &mut report).await?;
    Ok(report.exit())
}

async fn work(engine: &Engine, report: &mut DoctorReport) -> Result<()> {
    if let Some(made_at) = engine.unused_backup().await? {
        report.warning(
            "backup",
            format!("This store is a backup from {made_at:.0}, and behind the networks."),
            "Stop the store that it replaces before you start this one, and hand in again what came later.",
        );
    }

    let states = engine.monitoring(&TenantScope::Operator).summary(None, false).await?.states;
    let waiting: u64 = states.iter().filter(|(state, _)| state.is_under_way()).map(|(_, count)| count).sum();
    match (engine.has_server().await?, waiting) {
        (true, _) => report.ok("server", format!("It is running. Invoices under way: {waiting}.")),
        (false, 0) => report.ok("server", "None is running, and no invoice is waiting."),
        (false, _) => report.warning(
            "server",
            format!("None is running, so nothing is delivered and no deadline watched. Invoices waiting: {waiting}."),
            "Start `kwit serve`.",
        ),
    }

    match engine.care(&TenantScope::Operator).counts(None).await?.total {
        0 => report.ok("care", "Nothing needs a person."),
        total => report.warning("care", format!("Entries that need a person: {total}."), "Run `kwit care`."),
    }
    Ok(())
}
