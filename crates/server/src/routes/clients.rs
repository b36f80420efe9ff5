//! Clients.

use axum::{Json, extract::State, http::StatusCode};
use kwit_core::{ClientId, Doubt, EmailAddress, Locale, Secret, TaxId};
use kwit_engine::{Client, ClientSettings, Page, SellerDefaults, null_as_default};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Created, Routes};
use crate::{
    App,
    http::{
        ApiError, Reply,
        body::Fields,
        caller::{Admin, Caller, Unnamed},
        query::{Pages, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_client, list_clients)).routes(routes!(
        get_client,
        replace_client,
        remove_client
    ))
}

/// A new client. Its name is also its id, and cannot change.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewClient {
    name: ClientId,
    /// The sellers that `route=seller` leads to this client, besides those of the credentials that the operator adds.
    tax_ids: Option<Vec<TaxId>>,
    #[schema(value_type = Option<SellerDefaults>)]
    seller_defaults: Option<Value>,
    /// Its keys and new invoices are refused, and nothing is fetched for it.
    disabled: Option<bool>,
    /// The doubts that are let through for all its invoices.
    allow: Option<Vec<Doubt>>,
    /// It also invoices with other software, so an invoice that KSeF holds under its seller and that Kwit did not send raises no alert.
    other_software: Option<bool>,
    /// Whom its copies come from: any fields of `ClientMail`, and for a relay of its own `smtp_password` or `smtp_client_secret`.
    #[schema(value_type = Option<Object>)]
    mail: Option<Value>,
    /// Who is mailed its alerts, at most ten.
    alert_emails: Option<Vec<EmailAddress>>,
    /// The language of those mails. The default is the setting `alerts.language`.
    alert_language: Option<Locale>,
    /// Ignored, so that a client that was read can be put back.
    #[serde(rename = "has_logo")]
    _has_logo: Option<bool>,
    /// Ignored likewise.
    #[serde(rename = "id")]
    _id: Option<String>,
    /// Ignored likewise.
    #[serde(rename = "created_at")]
    _created_at: Option<String>,
    /// Ignored likewise.
    #[serde(rename = "erasing")]
    _erasing: Option<bool>,
}

/// Changes to a client. What is left out stays as it is, and `null` clears it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ClientFields {
    /// It is also the client's id, and cannot change.
    name: Option<ClientId>,
    /// The sellers that `route=seller` leads to this client, besides those of the credentials that the operator adds.
    #[serde(default, deserialize_with = "null_as_default")]
    tax_ids: Option<Vec<TaxId>>,
    /// Any fields of `SellerDefaults`. They are laid over the stored ones, and a list replaces the stored list.
    #[serde(default, deserialize_with = "null_as_default")]
    #[schema(value_type = Option<Object>)]
    seller_defaults: Option<Value>,
    /// Its keys and new invoices are refused, and nothing is fetched for it. What was taken in before is still delivered.
    #[serde(default, deserialize_with = "null_as_default")]
    disabled: Option<bool>,
    /// The doubts that are let through for all its invoices.
    #[serde(default, deserialize_with = "null_as_default")]
    allow: Option<Vec<Doubt>>,
    /// It also invoices with other software, so an invoice that KSeF holds under its seller and that Kwit did not send raises no alert.
    #[serde(default, deserialize_with = "null_as_default")]
    other_software: Option<bool>,
    /// Whom its copies come from: any fields of `ClientMail`, and for a relay of its own `smtp_password` or `smtp_client_secret`. They are laid over the stored ones.
    #[serde(default, deserialize_with = "null_as_default")]
    #[schema(value_type = Option<Object>)]
    mail: Option<Value>,
    /// Who is mailed its alerts, at most ten.
    #[serde(default, deserialize_with = "null_as_default")]
    alert_emails: Option<Vec<EmailAddress>>,
    /// The language of those mails. The default is the setting `alerts.language`.
    #[serde(default, deserialize_with = "null_as_default")]
    #[schema(value_type = Option<Locale>)]
    alert_language: Option<Option<Locale>>,
    /// Ignored, so that a client that was read can be put back.
    #[serde(rename = "has_logo")]
    _has_logo: Option<bool>,
    /// Ignored likewise.
    #[serde(rename = "id")]
    _id: Option<String>,
    /// Ignored likewise.
    #[serde(rename = "created_at")]
    _created_at: Option<String>,
    /// Ignored likewise.
    #[serde(rename = "erasing")]
    _erasing: Option<bool>,
}

/// Create a client
///
/// Needs the operator's key.
#[utoipa::path(
    post, path = "/clients", tag = "Clients", security(("key" = ["admin"])), request_body = NewClient,
    responses(
        (status = 201, description = "The new client.", body = Client),
        (status = 409, description = "`client-exists`: the name is taken."),
    ),
)]
async fn create_client(
    State(app): State<App>,
    caller: Caller<Admin>,
    Fields(body): Fields<NewClient>,
) -> Created<Client> {
    let settings = ClientSettings {
        tax_ids: body.tax_ids,
        seller_defaults: body.seller_defaults,
        disabled: body.disabled,
        allow: body.allow,
        other_software: body.other_software,
        mail: body.mail.map(Secret::new),
        alert_emails: body.alert_emails,
        alert_language: Some(body.alert_language),
    };
    Ok((StatusCode::CREATED, Json(app.engine.clients(&caller.tenant).create(body.name, settings).await?)))
}

/// List clients
#[utoipa::path(
    get, path = "/clients", tag = "Clients", security(("key" = ["admin"])), params(Pages),
    responses((status = 200, description = "A page of clients, by name.", body = Page<Client>)),
)]
async fn list_clients(State(app): State<App>, caller: Caller<Admin, Pages>) -> Reply<Json<Page<Client>>> {
    Ok(Json(app.engine.clients(&caller.tenant).list(caller.query.into()).await?))
}

/// Read a client
#[utoipa::path(
    get, path = "/clients/{id}", tag = "Clients", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses((status = 200, description = "The client.", body = Client)),
)]
async fn get_client(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
) -> Reply<Json<Client>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    Ok(Json(app.engine.clients(&caller.tenant).get(id).await?))
}

/// Change a client
///
/// What is left out stays as it is, and `null` clears it. Changing tax ids, disabling, allowing `seller-of-other-client` and setting a sender on the installation's relay need the operator's key.
#[utoipa::path(
    put, path = "/clients/{id}", tag = "Clients", security(("key" = ["admin"])),
    params(("id" = ClientId, Path)), request_body = Option<ClientFields>,
    responses(
        (status = 200, description = "The client.", body = Client),
        (status = 409, description = "`client-erased`: its erasure has begun."),
    ),
)]
async fn replace_client(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
    Fields(body): Fields<ClientFields>,
) -> Reply<Json<Client>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    if body.name.as_ref().is_some_and(|name| *name != id) {
        return Err(ApiError::bad_field("Field `name`: a client's name cannot change."));
    }
    let settings = ClientSettings {
        tax_ids: body.tax_ids,
        seller_defaults: body.seller_defaults,
        disabled: body.disabled,
        allow: body.allow,
        other_software: body.other_software,
        mail: body.mail.map(Secret::new),
        alert_emails: body.alert_emails,
        alert_language: body.alert_language,
    };
    Ok(Json(app.engine.clients(&caller.tenant).update(id, settings).await?))
}

/// Remove a client
///
/// With its keys and credentials. Needs the operator's key.
#[utoipa::path(
    delete, path = "/clients/{id}", tag = "Clients", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses(
        (status = 204, description = "It is gone."),
        (status = 409, description = "`client-in-use`: it has invoices or lends a certificate. Disable it instead, or export and erase it."),
    ),
)]
async fn remove_client(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
) -> Reply<StatusCode> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    app.engine.clients(&caller.tenant).remove(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
