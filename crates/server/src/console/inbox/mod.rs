//! Received invoices: finding and adding them, each one's page and files, and how the fetching stands.

mod add;
mod detail;
mod marks;
mod search;
mod syncs;

use axum::{
    Router,
    body::Body,
    extract::Path,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kwit_core::{Channel, Id, connector::InboxRole};
use kwit_engine::{Error, Scope, receipt_extension, received_file_stem};
use maud::{Markup, html};

use super::{Result, form::Form, invoices::attachment, left_out, parse_id, session::PageRequest, ui};
use crate::{App, http::download::strangers_file};

pub(super) const PATH: &str = "/console/inbox";
pub(super) const ADD: &str = "/console/inbox/add";
const EXPORT: &str = "/console/inbox/export";
const SYNC: &str = "/console/inbox/sync";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(search::show).post(marks::save))
        .route(EXPORT, get(export))
        .route(SYNC, post(syncs::start))
        .route(ADD, get(add::show).post(add::receive))
        .route("/console/inbox/{id}", get(detail::show).post(detail::act))
        .route("/console/inbox/{id}/{file}", get(download))
}

pub(super) fn address(id: Id) -> String {
    format!("{PATH}/{id}")
}

/// The part of a credential's form that says which invoices to fetch.
pub(super) fn choice(request: &PageRequest, channel: Channel, typed: &Form) -> Markup {
    html! {
        fieldset {
            legend {
                (t!("Fetch invoices"))
                small { (t!("Those on which the taxpayer has one of these roles go to the inbox.")) }
            }
            div .pair {
                @for &role in request.engine.sync_roles_of(channel) {
                    (ui::checkbox(typed, "sync_roles", role.as_str(), role_name(role), ""))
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
        InboxRole::Buyer => t!("Buyer"),
        InboxRole::Seller => t!("Seller"),
        InboxRole::ThirdParty => t!("Third party"),
        InboxRole::Authorised => t!("Authorised subject"),
    }
}

async fn download(request: PageRequest, Path((id, file)): Path<(String, String)>) -> Result<Response> {
    let (engine, tenant) = (&request.engine, request.tenant(Scope::Read)?);
    let id = parse_id(&id, "invoice")?;
    Ok(match file.as_str() {
        "document" => {
            let (invoice, bytes) = engine.inbox(tenant).document(id).await?;
            let kind = invoice.particulars.media_type;
            attachment(
                &format!("{}.{}", received_file_stem(&invoice), kind.extension()),
                kind.as_str(),
                bytes,
            )
        }
        "envelope" => {
            let (invoice, envelope) = engine.inbox(tenant).envelope(id).await?;
            let name = format!("{}_envelope.{}", received_file_stem(&invoice), receipt_extension(&envelope));
            attachment(&name, &envelope.media_type, envelope.bytes)
        }
        "attachment" => {
            let number = request.form.parse("number")?.unwrap_or(1);
            strangers_file(engine.inbox(tenant).attachment(id, number).await?)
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
    let file = inbox.table(filter, request.form.parse("format")?.unwrap_or_default()).await?;
    Ok(attachment(&file.file_name, file.media_type, Body::from_stream(file.pieces)))
}
