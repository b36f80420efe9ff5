//! Clients.

use axum::{Json, extract::State, http::StatusCode};
use kwit_core::{ClientId, Doubt, TaxId};
use kwit_engine::{Client, ClientSettings, Page, SellerDefaults};
use serde::{Deserialize, Deserializer};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{Ref, RefOr, Schema},
};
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

/// All that can be set on a client. What is left out is cleared, except `allow`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ClientFields {
    /// It is also the client's id, and cannot change.
    name: Option<ClientId>,
    /// The sellers that `route=seller` leads to this client, besides those of its credentials.
    #[serde(default)]
    tax_ids: Vec<TaxId>,
    seller_defaults: Option<SellerDefaults>,
    /// Its keys and new invoices are refused. What was taken in before is still delivered.
    #[serde(default)]
    disabled: bool,
    /// The doubts that are let through for all its invoices. Left out, they stay as they were.
    #[serde(default, deserialize_with = "null_as_empty")]
    allow: Option<Vec<Doubt>>,
    /// Ignored, so that a client that was read can be put back.
    #[serde(rename = "id")]
    _id: Option<String>,
    /// Ignored likewise.
    #[serde(rename = "created_at")]
    _created_at: Option<String>,
}

/// Describes the body of `POST /clients`: [`ClientFields`], with the name required.
struct NewClient;

impl ToSchema for NewClient {}

impl PartialSchema for NewClient {
    fn schema() -> RefOr<Schema> {
        let mut schema = ClientFields::schema();
        if let RefOr::T(Schema::Object(object)) = &mut schema {
            object.description = Some("A new client. Its name is also its id, and cannot change.".to_owned());
            object.properties.insert("name".to_owned(), Ref::from_schema_name(ClientId::name()).into());
            object.required.push("name".to_owned());
        }
        schema
    }
}

fn null_as_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Doubt>>, D::Error> {
    Ok(Some(Option::deserialize(deserializer)?.unwrap_or_default()))
}

impl From<ClientFields> for ClientSettings {
    fn from(it: ClientFields) -> Self {
        Self {
            tax_ids: it.tax_ids,
            seller_defaults: it.seller_defaults,
            disabled: it.disabled,
            allow: it.allow,
        }
    }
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
    Fields(mut body): Fields<ClientFields>,
) -> Created<Client> {
    let name = body.name.take().ok_or_else(|| ApiError::bad_field("In the body: missing field `name`."))?;
    Ok((StatusCode::CREATED, Json(app.engine.clients(&caller.tenant).create(name, body.into()).await?)))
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

/// Replace a client's settings
///
/// Adding tax ids, disabling and allowing `seller-of-other-client` need the operator's key.
#[utoipa::path(
    put, path = "/clients/{id}", tag = "Clients", security(("key" = ["admin"])),
    params(("id" = ClientId, Path)), request_body = Option<ClientFields>,
    responses((status = 200, description = "The client.", body = Client)),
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
    Ok(Json(app.engine.clients(&caller.tenant).replace(id, body.into()).await?))
}

/// Remove a client
///
/// With its keys and credentials. Needs the operator's key.
#[utoipa::path(
    delete, path = "/clients/{id}", tag = "Clients", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses(
        (status = 204, description = "It is gone."),
        (status = 409, description = "`client-in-use`: it has invoices or lends a certificate. Disable it instead."),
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
