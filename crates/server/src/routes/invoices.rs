//! Listing and reading invoices.

use std::time::Duration;

use axum::{Json, extract};
use jiff::{Timestamp, civil::Date};
use kwit_core::{Channel, ClientId, Id, Invoice, InvoiceId, State, TaxId};
use kwit_engine::{InvoiceDetail, InvoiceFilter, Page};
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        caller::{Caller, Read},
        query::{OfClient, Pages, PathId},
    },
};

const LONGEST_WAIT: u32 = 300;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_invoices)).routes(routes!(get_invoice))
}

query! {
    pub struct Filters {
        state: Option<State>,
        channel: Option<Channel>,
        /// With the operator's key: only this client's. Without it, all clients'.
        client: Option<ClientId>,
        /// A tax id, with or without its country.
        seller: Option<TaxId>,
        /// A tax id, with or without its country.
        buyer: Option<TaxId>,
        /// Part of the number or of the buyer's name, or a whole id: the invoice's own, its upload's, its
        /// `network_id` or `external_id`, or a party's tax id. Case and accents make no difference.
        q: Option<String>,
        number: Option<String>,
        network_id: Option<String>,
        external_id: Option<String>,
        upload_id: Option<Id>,
        /// The first issue date.
        issued_from: Option<Date>,
        /// The last issue date.
        issued_to: Option<Date>,
        /// Changed at or after this instant.
        updated_since: Option<Timestamp>,
    }
}

impl From<Filters> for InvoiceFilter {
    fn from(it: Filters) -> Self {
        Self {
            state: it.state,
            channel: it.channel,
            client: it.client,
            seller: it.seller,
            buyer: it.buyer,
            text: it.q,
            number: it.number,
            network_id: it.network_id,
            external_id: it.external_id,
            upload_id: it.upload_id,
            issued_from: it.issued_from,
            issued_to: it.issued_to,
            updated_since: it.updated_since,
            updated_before: None,
            with_copies: false,
        }
    }
}

query! {
    struct Wait {
        /// Holds the reply for up to this many seconds, at most 300, until the invoice has a verdict
        /// or needs a person.
        wait: Option<u32>,
    }
}

/// List invoices
///
/// Newest first. With `issued_from` or `issued_to`, the latest issue date is first; with
/// `updated_since`, the oldest change.
#[utoipa::path(
    get, path = "/invoices", tag = "Reading invoices", security(("key" = ["read"])), params(Filters, Pages),
    responses((status = 200, description = "A page of those that match every filter.", body = Page<Invoice>)),
)]
async fn list_invoices(
    app: extract::State<App>,
    caller: Caller<Read, (Filters, Pages)>,
) -> Reply<Json<Page<Invoice>>> {
    let (filters, pages) = caller.query;
    Ok(Json(app.engine.invoices(&caller.tenant).list(filters.into(), pages.into()).await?))
}

/// Read an invoice
#[utoipa::path(
    get, path = "/invoices/{id}", tag = "Reading invoices", security(("key" = ["read"])),
    params(("id" = InvoiceId, Path), Wait, OfClient),
    responses((status = 200, description = "The invoice, with its attempts and history.", body = InvoiceDetail)),
)]
async fn get_invoice(
    app: extract::State<App>,
    caller: Caller<Read, (OfClient, Wait)>,
    PathId(id): PathId<InvoiceId>,
) -> Reply<Json<InvoiceDetail>> {
    let tenant = caller.within()?;
    if let Some(seconds) = caller.query.1.wait {
        let wait = Duration::from_secs(seconds.min(LONGEST_WAIT).into());
        if let Some(detail) =
            app.stop.run_until_cancelled(app.engine.invoices(&tenant).await_verdict(id, wait)).await
        {
            return Ok(Json(detail?));
        }
    }
    Ok(Json(app.engine.invoices(&tenant).get(id).await?))
}
