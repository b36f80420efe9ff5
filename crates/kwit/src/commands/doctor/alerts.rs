//! The check that somebody hears every client's alerts.

use anyhow::Result;
use kwit_core::ClientId;
use kwit_engine::{Engine, Paging, TenantScope};

use super::DoctorReport;

const CLIENTS_NAMED: usize = 10;

const REMEDY: &str = "Set `alerts.emails` and a mail relay in the settings. Or, with the operator's key, make a webhook \
that names no client and takes `alert.raised`, in the console or with `POST /webhooks`. Either hears all clients.";

pub async fn check(engine: &Engine, report: &mut DoctorReport) -> Result<()> {
    let unheard = engine.webhooks(&TenantScope::Operator).clients_with_unheard_alerts().await?;
    if unheard.is_empty() {
        report.ok(
            "alerts",
            "A webhook or a mailbox gets every client's, and those about the whole installation.",
        );
    } else if is_unused(engine).await? {
        report.ok("alerts", "Nobody hears them, but there is no client, credential or invoice yet.");
    } else {
        report.warning("alerts", nobody_hears(&unheard), REMEDY);
    }
    Ok(())
}

/// For a server's start, since an alert that nobody gets cannot say so itself.
pub async fn warn_if_unheard(engine: &Engine) -> Result<()> {
    let unheard = engine.webhooks(&TenantScope::Operator).clients_with_unheard_alerts().await?;
    if !unheard.is_empty() {
        tracing::warn!("{} {REMEDY}", nobody_hears(&unheard));
    }
    Ok(())
}

async fn is_unused(engine: &Engine) -> Result<bool> {
    let all = &TenantScope::Operator;
    let clients = engine.clients(all).list(Paging::first(2)).await?.items;
    Ok(clients.iter().all(|client| client.name == ClientId::local())
        && engine.credentials(all).list(None, Paging::first(1)).await?.items.is_empty()
        && engine.monitoring(all).summary(None, false).await?.states.values().all(|&count| count == 0))
}

fn nobody_hears(clients: &[ClientId]) -> String {
    let named: Vec<_> = clients.iter().take(CLIENTS_NAMED).map(ClientId::as_str).collect();
    let mut message =
        format!("No enabled webhook and no mailbox gets the alerts of these clients: {}", named.join(", "));
    if clients.len() > named.len() {
        message += &format!(" and {} more", clients.len() - named.len());
    }
    if clients.contains(&ClientId::local()) {
        message += ". Nor does any get those about the whole installation";
    }
    message + "."
}
