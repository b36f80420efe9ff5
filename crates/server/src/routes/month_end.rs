//! Whether a month is complete, for one client or for each client of an office.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use kwit_core::{ClientId, Month};
use kwit_engine::{Acceptance, MonthEnd, Page};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Admin, Caller, Read, Submit},
        download::{ListShape, table},
        query::{OfClient, Pages},
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_month_end)).routes(routes!(check_month)).routes(routes!(accept_items))
}

query! {
    struct Which {
        /// With the operator's key: this client's.
        client: Option<ClientId>,
        /// The month of issue.
        month: Month,
    }
}

/// One client's report or, for the operator's key without `client`, a page with one for each client.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum MonthEndReply {
    Client(Box<MonthEnd>),
    Office(MonthEnds),
}

#[derive(Serialize, ToSchema)]
struct MonthEnds {
    items: Vec<MonthEnd>,
    /// The `cursor` for the next page, or null on the last.
    next: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct AcceptedItems {
    month: Month,
    /// Each is the `network_id` of a filing from elsewhere, or the `first` number of a gap.
    items: Vec<String>,
    /// Why they are in order. At most 500 characters.
    note: Option<String>,
    /// `false` takes an earlier word back.
    accepted: Option<bool>,
}

/// See whether a month is complete
///
/// It answers from the store. If what is known of a network is old, Kwit asks again in the background, and
/// `checking` is true meanwhile. A file has a row for each client, and counts as an export.
#[utoipa::path(
    get, path = "/month-end", tag = "Books", security(("key" = ["read"])), params(Which, ListShape, Pages),
    responses(
        (
            status = 200, description = "The report, a page of them, or the file.",
            content(
                (MonthEndReply = "application/json"), ("text/csv"),
                ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
            ),
        ),
        (status = 422, description = "`unknown-client`: there is no such client."),
    ),
)]
async fn get_month_end(
    State(app): State<App>,
    caller: Caller<Read, (Which, (ListShape, Pages))>,
) -> Reply<Response> {
    let (Which { client, month }, (shape, pages)) = caller.query;
    let (books, client) = (app.engine.books(&caller.tenant), caller.tenant.narrow(client)?);
    let reply = match (shape.table(&pages, &app, caller.tenant.owner(client.clone())?).await?, client) {
        (Some(format), client) => {
            return Ok(table(books.month_end_table(
                month,
                &books.all_month_ends(client, month).await?,
                format,
            )?));
        }
        (None, Some(client)) => MonthEndReply::Client(books.month_end(Some(client), month).await?.into()),
        (None, None) => {
            let Page { items, next } = books.month_ends(month, pages.into()).await?;
            MonthEndReply::Office(MonthEnds { items, next })
        }
    };
    Ok(Json(reply).into_response())
}

/// Check a month now
///
/// Has the networks asked what they hold under the client's sellers, as soon as quota allows. It is done once
/// the report's `checking` is false.
#[utoipa::path(
    post, path = "/month-end/check", tag = "Books", security(("key" = ["submit"])), params(Which),
    responses(
        (status = 202, description = "The report as it stands.", body = MonthEnd),
        (status = 422, description = "`unknown-client`, or `client-required`: there are several, and none is named."),
    ),
)]
async fn check_month(
    State(app): State<App>,
    caller: Caller<Submit, Which>,
) -> Reply<(StatusCode, Json<MonthEnd>)> {
    let Which { client, month } = caller.query;
    Ok((StatusCode::ACCEPTED, Json(app.engine.books(&caller.tenant).check_month(client, month).await?)))
}

/// Accept gaps, or filings from elsewhere
///
/// They stay in the report with the note, and no longer keep the month from being complete.
#[utoipa::path(
    post, path = "/month-end/accept", tag = "Books", security(("key" = ["admin"])), params(OfClient),
    request_body = AcceptedItems,
    responses(
        (status = 200, description = "The report with the notes.", body = MonthEnd),
        (status = 422, description = "`note-required`, or `invalid-items`: one of them is not in the report."),
    ),
)]
async fn accept_items(
    State(app): State<App>,
    caller: Caller<Admin, OfClient>,
    Fields(AcceptedItems { month, items, note, accepted }): Fields<AcceptedItems>,
) -> Reply<Json<MonthEnd>> {
    let acceptance =
        Acceptance { items, accepted: accepted.unwrap_or(true), decision: caller.decision(note) };
    let OfClient { client } = caller.query;
    Ok(Json(app.engine.books(&caller.tenant).accept(client, month, acceptance).await?))
}
