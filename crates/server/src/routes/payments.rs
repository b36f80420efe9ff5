//! Paying purchases: what is due, one transfer for several invoices, and the way back from a transfer's title.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use jiff::civil::Date;
use kwit_core::{ClientId, Id, TaxId};
use kwit_engine::{Page, PaymentFilter, PaymentIdentifier, PaymentList, PaymentState, QuotedInvoice};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Created, Routes, added};
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Caller, Lookup, Read, Submit},
        download::{ListShape, table},
        query::{OfClient, Pages},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_purchases_to_pay))
        .routes(routes!(create_payment_identifier))
        .routes(routes!(look_up_title))
}

text_parameters!(PaymentState);

query! {
    struct Filters {
        /// With the operator's key: only this client's. Without it, all clients'.
        client: Option<ClientId>,
        /// The last due date. Those that name none always match.
        due_to: Option<Date>,
        /// `to_pay` by default.
        state: Option<PaymentState>,
        /// A tax id, with or without its country.
        seller: Option<TaxId>,
    }
}

query! {
    struct Title {
        /// With the operator's key: the seller's client, `local` by default.
        client: Option<ClientId>,
        /// As the bank statement shows it.
        title: String,
    }
}

/// Purchases from one seller that are to be paid by one transfer.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewIdentifier {
    /// From 2 to 500 ids of the payment list.
    invoices: Vec<Id>,
}

/// List what is to be paid
///
/// Each purchase that is not marked as paid, with its corrections netted. The first to be due is first. What
/// must not simply be transferred is counted in `apart`, and listed under its own `state`.
#[utoipa::path(
    get, path = "/payments", tag = "Purchases", security(("key" = ["read"])), params(Filters, ListShape, Pages),
    responses(
        (
            status = 200, description = "A page of those that match every filter, or all of them as a file.",
            content(
                (PaymentList = "application/json"), ("text/csv"),
                ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
            ),
        ),
        (status = 422, description = "`unknown-client`: there is no such client."),
    ),
)]
async fn list_purchases_to_pay(
    State(app): State<App>,
    caller: Caller<Read, (Filters, (ListShape, Pages))>,
) -> Reply<Response> {
    let (Filters { client, due_to, state, seller }, (shape, pages)) = caller.query;
    let format = shape.table(&pages, &app, caller.tenant.owner(client.clone())?).await?;
    let (payments, filter) = (
        app.engine.payments(&caller.tenant),
        PaymentFilter { client, state: state.unwrap_or_default(), seller, due_to },
    );
    Ok(match format {
        Some(format) => table(payments.table(filter, format).await?),
        None => Json(payments.list(filter, pages.into()).await?).into_response(),
    })
}

/// Get a collective identifier
///
/// KSeF makes one identifier for several invoices of one seller, which a transfer quotes in place of their
/// numbers. The same invoices with the same amounts always give the same one, so after any failure, repeat the request.
#[utoipa::path(
    post, path = "/payments/identifiers", tag = "Purchases", security(("key" = ["submit"])),
    params(OfClient), request_body = NewIdentifier,
    responses(
        (status = 201, description = "The identifier, with the sum and the title.", body = PaymentIdentifier),
        (status = 200, description = "The same, where the identifier had been made before.", body = PaymentIdentifier),
        (status = 404, description = "One of the ids names no received invoice."),
        (status = 409, description = "`not-payable`, `no-credential`, or KSeF's `identifier-refused`."),
        (status = 422, description = "`too-few-invoices`, `too-many-invoices`, `mixed-clients`, `mixed-sellers`, `mixed-buyers`, `mixed-currencies`, `mixed-accounts`, `no-network-number`, `nothing-due` or `credential-refused`."),
        (status = 503, description = "`network-unavailable`: KSeF has not answered, or its limits allow no call now."),
    ),
)]
async fn create_payment_identifier(
    State(app): State<App>,
    caller: Caller<Submit, (OfClient, ())>,
    Fields(new): Fields<NewIdentifier>,
) -> Created<PaymentIdentifier> {
    added(app.engine.payments(&caller.within()?).identifier(new.invoices).await?)
}

/// Find the invoices that a transfer pays
///
/// For a seller. It reads the KSeF numbers and collective identifiers in a title, and asks KSeF what each
/// identifier covers.
#[utoipa::path(
    get, path = "/payments/lookup", tag = "Purchases", security(("key" = ["read"])), params(Title),
    responses(
        (status = 200, description = "All of them, on one page.", body = Page<QuotedInvoice>),
        (status = 404, description = "KSeF does not know the identifier."),
        (status = 409, description = "`no-credential`: the client has none for the identifier's seller."),
        (status = 422, description = "`nothing-quoted`: the title has no number and no identifier."),
        (status = 503, description = "`network-unavailable`: KSeF has not answered, or its limits allow no call now."),
    ),
)]
async fn look_up_title(
    State(app): State<App>,
    caller: Caller<Lookup, Title>,
) -> Reply<Json<Page<QuotedInvoice>>> {
    let Title { client, title } = caller.query;
    Ok(Json(Page { items: app.engine.payments(&caller.tenant).look_up(client, &title).await?, next: None }))
}
