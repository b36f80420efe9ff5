//! Invoices that come to the inbox without being fetched: by hand, or from an access point that forwards.

use axum::{
    Json,
    extract::{Request, State},
};
use kwit_engine::{MAX_RECEIVED_BYTES, ReceivedInvoice};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Created, Routes, added};
use crate::{
    App,
    http::{
        Reply,
        body::Payload,
        caller::{Caller, Forward, Submit},
        query::OfClient,
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(add_to_inbox)).routes(routes!(receive_from_peppol))
}

/// The answer that phoss AP expects.
#[derive(Serialize, ToSchema)]
struct ForwardingReply {
    /// The receiver's country, if it is known.
    #[serde(rename = "countryCodeC4", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    country: Option<String>,
}

/// Add a supplier's invoice
///
/// The body is the XML or the hybrid PDF, of at most 30 MB. It may be inside ANAF's signed ZIP or a Peppol
/// envelope. One that breaks rules is taken too, with the findings as its warnings.
#[utoipa::path(
    post, path = "/inbox", tag = "Inbox", security(("key" = ["submit"])), params(OfClient),
    request_body(content(("application/octet-stream"))),
    responses(
        (status = 201, description = "It is new in the inbox.", body = ReceivedInvoice),
        (status = 200, description = "The client has these bytes already.", body = ReceivedInvoice),
        (status = 422, description = "`invalid-invoice`: the file is no e-invoice. Or `unknown-client`, or `client-disabled`."),
    ),
)]
async fn add_to_inbox(
    State(app): State<App>,
    caller: Caller<Submit, OfClient>,
    request: Request,
) -> Created<ReceivedInvoice> {
    let mut payload = Payload::read(request, &app, MAX_RECEIVED_BYTES as u64).await?;
    added(
        app.engine
            .inbox(&caller.tenant)
            .add(caller.query.client, std::mem::take(&mut payload.bytes).into())
            .await?,
    )
}

/// Take a message from phoss AP
///
/// The address for its `forwarding.http.endpoint`. The body is the whole Peppol envelope, of at most 30 MB.
/// With the operator's key, the receiver's address decides the client. The answer comes once the message is on
/// disk, and is the same for a repeat. It spends no budget, since phoss AP rejects what it cannot hand over.
#[utoipa::path(
    post, path = "/inbox/peppol", tag = "Inbox", security(("key" = ["submit"])), params(OfClient),
    request_body(content(("application/octet-stream"))),
    responses(
        (status = 200, description = "It is stored.", body = ForwardingReply),
        (status = 422, description = "`invalid-invoice`: the body is no envelope. `unknown-client` or `ambiguous-client`: its receiver leads to no single client."),
    ),
)]
async fn receive_from_peppol(
    State(app): State<App>,
    caller: Caller<Forward, OfClient>,
    request: Request,
) -> Reply<Json<ForwardingReply>> {
    let mut payload = Payload::read(request, &app, MAX_RECEIVED_BYTES as u64).await?;
    let taken = app
        .engine
        .inbox(&caller.tenant)
        .take_forwarded(caller.query.client, std::mem::take(&mut payload.bytes).into());
    Ok(Json(ForwardingReply { country: taken.await?.country }))
}
