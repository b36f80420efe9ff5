//! The care list: what needs a person.

use axum::{Json, extract::State};
use kwit_core::ClientId;
use kwit_engine::{CareEntry, CareFilter, CareKind, CareRetried, Page};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        ApiError, Reply,
        body::Fields,
        caller::{Admin, Caller, Care, Unnamed},
        query::Pages,
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_care)).routes(routes!(retry_care))
}

text_parameters!(CareKind);

query! {
    struct Filters {
        /// With the operator's key: only this client's. Without it, all clients'.
        client: Option<ClientId>,
        kind: Option<CareKind>,
        /// The problem's code, such as `no-credential`.
        code: Option<String>,
    }
}

/// Which entries to retry, and why. The filters may also be parameters, as in `GET /care`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CareRetry {
    client: Option<ClientId>,
    kind: Option<CareKind>,
    code: Option<String>,
    /// Goes into each invoice's history.
    #[schema(max_length = 2000)]
    note: Option<String>,
}

/// List what needs a person
///
/// Credentials and watched folders first, and then invoices, earliest deadline first.
#[utoipa::path(
    get, path = "/care", tag = "Operations", security(("key" = ["read"])), params(Filters, Pages),
    responses((status = 200, description = "Each entry has its cause and its next step.", body = Page<CareEntry>)),
)]
async fn list_care(
    State(app): State<App>,
    caller: Caller<Care, (Filters, Pages)>,
) -> Reply<Json<Page<CareEntry>>> {
    let (Filters { client, kind, code }, pages) = caller.query;
    Ok(Json(app.engine.care(&caller.tenant).list(CareFilter { client, kind, code }, pages.into()).await?))
}

/// Retry many
///
/// Retries every entry of the care list that matches; with no filter, all of them. An unsettled
/// attempt is asked about, never repeated.
#[utoipa::path(
    post, path = "/care/retry", tag = "Decisions", security(("key" = ["admin"])),
    params(Filters), request_body = Option<CareRetry>,
    responses((status = 200, description = "How many were retried and skipped.", body = CareRetried)),
)]
async fn retry_care(
    State(app): State<App>,
    caller: Unnamed<Admin, Filters>,
    Fields(body): Fields<CareRetry>,
) -> Reply<Json<CareRetried>> {
    let caller = caller.naming(&app, || body.client.clone()).await?;
    let (decision, query) = (caller.decision(body.note), caller.query);
    let filter = CareFilter {
        client: agreed("client", query.client, body.client)?,
        kind: agreed("kind", query.kind, body.kind)?,
        code: agreed("code", query.code, body.code)?,
    };
    Ok(Json(app.engine.care(&caller.tenant).retry(filter, decision).await?))
}

fn agreed<T: PartialEq>(name: &str, parameter: Option<T>, field: Option<T>) -> Reply<Option<T>> {
    match (parameter, field) {
        (Some(one), Some(other)) if one != other => {
            Err(ApiError::bad_field(format!("Field `{name}`: it differs from the parameter.")))
        }
        (parameter, field) => Ok(parameter.or(field)),
    }
}
