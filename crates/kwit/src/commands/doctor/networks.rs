//! The checks that call the networks: are they there, and do they take the credentials?

use anyhow::Result;
use jiff::SignedDuration;
use kwit_core::{Channel, Environment, Problem, spec::ChannelSpec};
use kwit_engine::{Credential, CredentialStatus, Engine, Enrollment, Error, Replacement, TenantScope};

use super::DoctorReport;
use crate::commands::all;

const REACH_ADVICE: &str = "Check the network's address in the settings, this machine's DNS, firewall and \
HTTPS_PROXY, and whether an outage is announced.";

/// Gives how far a network's clock is ahead of the store's, if any told its time.
pub async fn check(engine: &Engine, report: &mut DoctorReport) -> Result<Option<(Channel, SignedDuration)>> {
    let credentials =
        all(async |paging| engine.credentials(&TenantScope::Operator).list(None, paging).await).await?;
    let is_sandbox = engine.config().environment == Environment::Sandbox;
    let mut lead = None;
    for spec in engine.specs() {
        let channel = spec.channel;
        let own: Vec<_> = credentials.iter().filter(|it| it.channel == channel).collect();
        // Someone who files elsewhere need not be able to reach this network.
        if own.is_empty() && !credentials.is_empty() && !is_sandbox {
            continue;
        }
        match engine.probe(channel).await {
            Ok(None) => {}
            Ok(Some(probe)) => {
                report.ok("network", format!("{channel} answers at {}.", probe.address));
                lead = lead.or(probe.time.map(|time| (channel, time.duration_since(engine.now()))));
            }
            Err(error) => {
                report.failed("network", format!("{channel}: {error}"), REACH_ADVICE);
                continue;
            }
        }
        log_in(engine, spec, &own, report).await;
    }
    match (credentials.is_empty(), is_sandbox) {
        (true, true) => report.ok("credential", "None is stored, and the sandbox needs none."),
        (true, false) => report.warning(
            "credential",
            "None is stored, so invoices will be blocked.",
            "Add one for each seller with `kwit credentials add`.",
        ),
        (false, _) => {}
    }
    Ok(lead)
}

async fn log_in(engine: &Engine, spec: &ChannelSpec, credentials: &[&Credential], report: &mut DoctorReport) {
    for (at, stored) in credentials.iter().enumerate() {
        let name = format!("{} for {} (client {})", stored.channel, stored.seller, stored.client);
        let own_server =
            spec.credential.own_server.as_ref().filter(|it| it.kinds.contains(&stored.kind.as_str()));
        match engine.credentials(&TenantScope::Operator).test(stored.id).await {
            Ok(tested) => judge(&name, tested, report),
            // The other credentials name other servers, so they are still tried.
            Err(error @ Error::Conflict { .. }) if let Some(server) = own_server => {
                report.failed("network", format!("{name}: {error}"), server.advice);
            }
            // The network itself does not answer, so trying the rest would only mean more timeouts.
            Err(error @ Error::Conflict { .. }) => {
                let untried = credentials.len() - at;
                let message = format!("{name}: {error} Credentials left untried: {untried}.");
                return report.failed("network", message, REACH_ADVICE);
            }
            Err(error) => report.failed("credential", format!("{name}: {error}"), "Add it again."),
        }
    }
}

fn judge(name: &str, tested: Credential, report: &mut DoctorReport) {
    match tested.problem.filter(|_| tested.status == CredentialStatus::Refused) {
        Some(problem) => {
            let said = problem.network_message.map(|words| format!(" The network said: {words}"));
            let message = format!("{name}: {}{}", problem.message, said.unwrap_or_default());
            report.failed("credential", message, problem.next_step);
        }
        None if tested.warnings.is_empty() => report.ok("credential", format!("{name} works.")),
        None => {
            for Problem { code, message, next_step, .. } in tested.warnings {
                let row =
                    if code == Problem::NO_PERMISSION { DoctorReport::failed } else { DoctorReport::warning };
                row(report, "credential", format!("{name}: {message}"), next_step);
            }
        }
    }
    if let Some(Enrollment { problem: Some(problem), .. }) = tested.enrollment {
        report.warning(
            "credential",
            format!("{name} lacks its new certificates. {}", problem.message),
            problem.next_step,
        );
    }
    if let Some(Replacement { problem, .. }) = tested.replacement {
        let message = format!("{name} has a new login that is not in use. {}", problem.message);
        report.warning("credential", message, problem.next_step);
    }
}
