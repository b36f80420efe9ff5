//! Deciding on several entries at once.

use axum::response::{IntoResponse, Response};
use kwit_core::{Invoice, InvoiceId, State};
use kwit_engine::{Error, Resolution, Scope, SeenInvoice};

use super::{PATH, filter, screen};
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{Done, Failure, words},
};

pub(super) async fn act(request: PageRequest) -> Result<Response> {
    let outcome = match request.form.get("action") {
        Some("retry-all") => retry_all(&request).await,
        Some("retry") => retry_ticked(&request).await,
        Some("elsewhere") => resolve_ticked(&request).await,
        _ => Err(Failure::invalid("Choose what to do.")),
    };
    let list = Form::default().with("client", request.form.get("client")).link(PATH);
    Ok(match outcome {
        Ok(message) => Done::new(list, message).into_response(),
        Err(failure) => screen(&request).await?.after(failure).into_response(),
    })
}

async fn retry_all(request: &PageRequest) -> Result<String> {
    let counts = request
        .engine
        .care(request.tenant(Scope::Admin)?)
        .retry(filter(request)?, request.decision())
        .await?;
    Ok(retried(counts.retried, counts.skipped))
}

async fn retry_ticked(request: &PageRequest) -> Result<String> {
    let (tenant, mut done, mut skipped) = (request.tenant(Scope::Admin)?, 0, 0);
    for invoice in ticked(request).await? {
        match request.engine.invoices(tenant).retry(seen(&invoice), request.decision()).await {
            Ok(retried) if retried.version > invoice.version => done += 1,
            Ok(_) | Err(Error::Conflict { .. }) => skipped += 1,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(retried(done, skipped))
}

/// Rejected ones only. Any other may have an unsettled attempt, which is overridden one at a time.
async fn resolve_ticked(request: &PageRequest) -> Result<String> {
    let (tenant, invoices) = (request.tenant(Scope::Admin)?, ticked(request).await?);
    if let Some(other) = invoices.iter().find(|invoice| invoice.state != State::Rejected) {
        let message = format!(
            "Invoice {} is not rejected. Untick it, and decide on it from its own page.",
            other.number
        );
        return Err(Failure::invalid(message));
    }
    if !request.form.has("note") {
        return Err(Failure::invalid("Add a note that says why. It is kept with each invoice."));
    }
    for invoice in &invoices {
        request
            .engine
            .invoices(tenant)
            .resolve(seen(invoice), Resolution::Elsewhere, request.decision())
            .await?;
    }
    Ok(format!("{} marked as handled elsewhere.", words::count(invoices.len() as u64, "invoice")))
}

/// All are looked up first, so that one which belongs to another client, or has changed since the page was
/// made, stops the action before any is changed.
async fn ticked(request: &PageRequest) -> Result<Vec<Invoice>> {
    let ids = request.form.parse_all("invoice")?;
    if ids.is_empty() {
        return Err(Failure::invalid("Tick at least one invoice first."));
    }
    let invoices = request.engine.invoices(request.tenant(Scope::Admin)?).by_ids(ids).await?;
    for invoice in &invoices {
        if request
            .form
            .parse::<u32>(&version_field(invoice.id))?
            .is_some_and(|shown| shown != invoice.version)
        {
            let message = format!(
                "Invoice {} has changed since you saw it, so nothing was done. Look again.",
                invoice.number
            );
            return Err(Error::conflict("changed-meanwhile", message).into());
        }
    }
    Ok(invoices)
}

pub(super) fn version_field(id: InvoiceId) -> String {
    format!("version-{id}")
}

fn seen(invoice: &Invoice) -> SeenInvoice {
    SeenInvoice { id: invoice.id, version: Some(invoice.version) }
}

fn retried(done: u64, skipped: u64) -> String {
    let done = format!("{} retried.", words::number(done));
    match skipped {
        0 => done,
        _ => format!("{done} {} left as before, since a retry cannot help them.", words::number(skipped)),
    }
}
