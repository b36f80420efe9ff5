//! Invoices fetched from a network: finding them, their files, and how the fetching stands.

mod search;
mod syncs;

use axum::{
    Router,
    body::Body,
    extract::Path,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kwit_core::{Channel, connector::InboxRole};
use kwit_engine::{Error, Scope, received_file_stem};
use maud::{Markup, html};

use super::{Result, form::Form, invoices::attachment, left_out, session::PageRequest, ui};
use crate::App;

pub(super) const PATH: &str = "/console/inbox";
const EXPORT: &str = "/console/inbox/export";
const SYNC: &str = "/console/inbox/sync";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(search::show))
        .route(EXPORT, get(export))
        .route(SYNC, post(syncs::start))
        .route("/console/inbox/{id}/{file}", get(download))
}

/// The part of a credential's form that says which invoices to fetch.
pub(super) fn choice(request: &PageRequest, channel: Channel, typed: &Form) -> Markup {
    html! {
        @if request.engine.has_inbox(channel) {
            fieldset {
                legend { "Fetch invoices" small { "Those on which the taxpayer has one of these roles go to the inbox." } }
                div .pair {
                    @for &role in InboxRole::ALL { (ui::checkbox(typed, "sync_roles", role.as_str(), role_name(role), "")) }
                }
            }
        }
    }
}

pub(super) fn role_names(roles: &[InboxRole]) -> String {
    roles.iter().copied().map(role_name).collect::<Vec<_>>().join(", ")
}

fn role_name(role: InboxRole) -> &'static str {
    match role {
        InboxRole::Buyer => "Buyer",
        InboxRole::Seller => "Seller",
        InboxRole::ThirdParty => "Third party",
        InboxRole::Authorised => "Authorised subject",
    }
}

async fn download(request: PageRequest, Path((id, file)): Path<(String, String)>) -> Result<Response> {
    let (engine, tenant) = (&request.engine, request.tenant(Scope::Read)?);
    let id = id.parse().map_err(|_| Error::NotFound("invoice"))?;
    Ok(match file.as_str() {
        "document" => {
            let (invoice, bytes) = engine.inbox(tenant).document(id).await?;
            attachment(&format!("{}.xml", received_file_stem(&invoice)), "application/xml", bytes)
        }
        "pdf" => {
            let (invoice, pdf) = engine.inbox(tenant).pdf(id, request.form.parse("language")?).await?;
            attachment(&format!("{}.pdf", received_file_stem(&invoice)), "application/pdf", pdf)
        }
        _ => return Err(Error::NotFound("download").into()),
    })
}

async fn export(request: PageRequest) -> Result<Response> {
    let (inbox, filter) =
        (request.engine.inbox(request.tenant(Scope::Read)?), search::filter(&request.form)?);
    if let Some(page) = left_out::page(&request, EXPORT, &inbox.coverage(filter.clone()).await?) {
        return Ok(page.into_response());
    }
    let table = inbox.table(filter).await?;
    Ok(attachment("inbox.csv", "text/csv; charset=utf-8", Body::from_stream(table)))
}
