//! A client's register of sales or purchases.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use jiff::civil::Date;
use kwit_core::{ClientId, Month, TaxId};
use kwit_engine::{RegisterPage, RegisterQuery, Side};
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        caller::{Caller, Read},
        download::{ListShape, table},
        query::Pages,
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_register))
}

text_parameters!(Side);

query! {
    struct Which {
        /// With the operator's key, it may be left out only where there is one client.
        client: Option<ClientId>,
        /// The month of issue.
        month: Month,
        /// `sales` is the default.
        #[param(inline)]
        side: Option<Side>,
        /// Only this one of the client's tax ids.
        taxpayer: Option<TaxId>,
        /// Only the invoices that got the network's number after this day.
        numbered_after: Option<Date>,
        /// List the invoices that are not summed, in place of those that are.
        apart: Option<bool>,
    }
}

/// Read a register
///
/// Net and VAT by rate, in the home currency. A file has the whole month, is streamed, and counts as an export.
/// A workbook also has the invoices that are not summed, and the totals.
#[utoipa::path(
    get, path = "/register", tag = "Books", security(("key" = ["read"])), params(Which, ListShape, Pages),
    responses(
        (
            status = 200, description = "A page, or the file.",
            content(
                (RegisterPage = "application/json"), ("text/csv"),
                ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
            ),
            headers(
                ("Kwit-Apart" = u64, description = "How many invoices are listed apart and not summed."),
                ("Kwit-Incomplete" = u64, description = "How many of those that are summed lack an amount."),
                ("Kwit-Left-Out" = u64, description = "How many sales are in no row, since they were skipped or are held up."),
                ("Kwit-Unfetched" = bool, description = "Whether there may be invoices that Kwit has not fetched."),
            ),
        ),
        (
            status = 422,
            description = "`unknown-client`, `unknown-taxpayer`, `client-required`, `several-taxpayers` or \
                           `several-currencies`. For the last two, name a `taxpayer`.",
        ),
    ),
)]
async fn get_register(
    State(app): State<App>,
    caller: Caller<Read, (Which, (ListShape, Pages))>,
) -> Reply<Response> {
    let (Which { client, month, side, taxpayer, numbered_after, apart }, (shape, pages)) = caller.query;
    let (side, apart) = (side.unwrap_or_default(), apart.unwrap_or(false));
    let query = RegisterQuery { client, month, side, taxpayer, numbered_after, apart };
    let books = app.engine.books(&caller.tenant);
    let (totals, body) = match shape.table(&pages, &app, caller.tenant.owner(query.client.clone())?).await? {
        None => {
            let page = books.register(query, pages.into()).await?;
            (page.totals.clone(), Json(page).into_response())
        }
        Some(format) => {
            let (file, totals) = books.register_table(query, format).await?;
            (totals, table(file))
        }
    };
    let headers = [
        ("kwit-apart", totals.apart.to_string()),
        ("kwit-incomplete", totals.incomplete.to_string()),
        ("kwit-left-out", (totals.left_out.skipped + totals.left_out.held_up).to_string()),
        ("kwit-unfetched", totals.left_out.unfetched.is_some().to_string()),
    ];
    Ok((headers, body).into_response())
}
