//! Deciding on several entries at once.

use axum::response::{IntoResponse, Response};
use kwit_core::{Invoice, State};
use kwit_engine::{Error, Resolution, Scope};

use super::{PATH, filter, screen};
use crate::console::{
    Result,
    form::Form,
    session::Visit,
    ui::{Done, Failure, words},
};

pub(super) async fn act(visit: Visit) -> Result<Response> {
    let outcome = match visit.form.get("action") {
        Some("retry-all") => retry_all(&visit).await,
        Some("retry") => retry_ticked(&visit).await,
        Some("elsewhere") => resolve_ticked(&visit).await,
        _ => Err(Failure::invalid("Choose what to do.")),
    };
    let list = Form::default().with("client", visit.form.get("client")).link(PATH);
    Ok(match outcome {
        Ok(message) => Done::new(list, message).into_response(),
        Err(failure) => screen(&visit).await?.after(failure).into_response(),
    })
}

async fn retry_all(visit: &Visit) -> Result<String> {
    let counts =
        visit.engine.care(visit.reach(Scope::Admin)?).retry(filter(visit)?, visit.decision()).await?;
    Ok(retried(counts.retried, counts.skipped))
}

async fn retry_ticked(visit: &Visit) -> Result<String> {
    let (reach, mut done, mut skipped) = (visit.reach(Scope::Admin)?, 0, 0);
    for invoice in ticked(visit).await? {
        match visit.engine.invoices(reach).retry(invoice.id, visit.decision()).await {
            Ok(_) => done += 1,
            Err(Error::Conflict { .. }) => skipped += 1,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(retried(done, skipped))
}

/// Rejected ones only. Any other may have an unsettled attempt, which is overridden one at a time.
async fn resolve_ticked(visit: &Visit) -> Result<String> {
    let (reach, invoices) = (visit.reach(Scope::Admin)?, ticked(visit).await?);
    if let Some(other) = invoices.iter().find(|invoice| invoice.state != State::Rejected) {
        let message = format!(
            "Invoice {} is not rejected. Untick it, and decide on it from its own page.",
            other.number
        );
        return Err(Failure::invalid(message));
    }
    if !visit.form.has("note") {
        return Err(Failure::invalid("Add a note that says why. It is kept with each invoice."));
    }
    for invoice in &invoices {
        visit.engine.invoices(reach).resolve(invoice.id, Resolution::Elsewhere, visit.decision()).await?;
    }
    Ok(format!("{} marked as handled elsewhere.", words::count(invoices.len() as u64, "invoice")))
}

/// All are looked up first, so that one out of reach stops the lot before any is changed.
async fn ticked(visit: &Visit) -> Result<Vec<Invoice>> {
    let ids = visit.form.parse_all("invoice")?;
    if ids.is_empty() {
        return Err(Failure::invalid("Tick at least one invoice first."));
    }
    Ok(visit.engine.invoices(visit.reach(Scope::Admin)?).by_ids(ids).await?)
}

fn retried(done: u64, skipped: u64) -> String {
    let done = format!("{} set going again.", words::number(done));
    match skipped {
        0 => done,
        _ => format!("{done} {} left as before, since a retry cannot help them.", words::number(skipped)),
    }
}
