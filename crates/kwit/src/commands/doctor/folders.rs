//! Whether the watched folders can be worked in.

use anyhow::Result;
use kwit_engine::{Engine, TenantScope};

use super::DoctorReport;
use crate::{settings::Watch, watch};

/// Room for the results of some hundred invoices.
const LITTLE_SPACE: u64 = 50_000_000;

pub async fn check(engine: &Engine, watches: &[Watch], report: &mut DoctorReport) -> Result<()> {
    for fault in watch::faults_in_settings(engine, watches).await? {
        report.failed(
            "folders",
            format!("In the settings, {}.", fault.trim_end_matches('.')),
            "Mend it, or `kwit serve` will not start.",
        );
    }
    for it in watches {
        let path = it.shown_path();
        let client = engine.clients(&TenantScope::Operator).get(it.client()).await.ok();
        let free = rustix::fs::statvfs(&it.path).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize));
        if let Some(problem) = watch::inspect(engine, it).await {
            report.failed("folders", problem.message, problem.next_step);
        } else if let Some(free) = free.filter(|&free| free < LITTLE_SPACE) {
            let message = format!("The disk of {path} has {} MB left.", free / 1_000_000);
            report.warning("folders", message, "Make room: on a full disk no results can be written.");
        } else if let Some(client) =
            &client.as_ref().filter(|client| client.disabled && it.options.client.is_some())
        {
            let message = format!("{path} is for the client `{}`, which is disabled.", client.name);
            report.warning("folders", message, "Enable the client, or its files wait.");
        } else if client.is_some() {
            report.ok("folders", format!("{path} can be read and written by this user."));
        }
    }
    Ok(())
}
