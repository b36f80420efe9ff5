//! A client's Stripe settings.

use axum::{Json, extract::State, http::StatusCode};
use jiff::civil::Date;
use kwit_core::{ClientId, Language, Secret};
use kwit_engine::{Error, SellerDefaults, null_as_default};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Routes, STRIPE};
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Admin, Unnamed},
        query::PathId,
    },
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(connect_stripe, get_stripe, disconnect_stripe))
}

/// `None` for a field that is left out, and `Some(None)` for a null. The engine gets the same back.
type Given<T> = Option<Option<T>>;

/// A client's Stripe settings. One that is left out stays as it was, and null gives it its default
/// again. Secrets are never shown.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct StripeSettings {
    /// The webhook endpoint's, `whsec_…`. Without one, every event is refused.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, write_only)]
    signing_secret: Given<Secret<String>>,
    /// A restricted key, `rk_…`. It is required the first time, and cannot be cleared.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, write_only, nullable = false)]
    api_key: Given<Secret<String>>,
    /// It is replaced whole. The default is a copy of the client's seller defaults.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<SellerDefaults>)]
    seller: Given<SellerDefaults>,
    /// What was issued before this day is skipped. It is required the first time, and cannot be cleared.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Date>, nullable = false)]
    start_date: Given<Date>,
    /// There is no default. Until it is set, a sale under the reverse charge is held up.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Sells>)]
    sells: Given<Sells>,
    /// Whether to file invoices to consumers. The default is not to.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<bool>)]
    file_consumers: Given<bool>,
    /// Whether to file documents whose total is zero. The default is not to.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<bool>)]
    file_zero_totals: Given<bool>,
    /// The metadata key that keeps a document from being filed. The default is `kwit_skip`.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    opt_out_key: Given<String>,
    /// Whether to write the KSeF number into the metadata, as `ksef_number`. The default is not to.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<bool>)]
    write_back: Given<bool>,
    /// Whether to mail each filed invoice to its customer's address in Stripe. The default is not to.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<bool>)]
    copy_to_email: Given<bool>,
    /// The language of those copies. The default is each buyer's.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Language>)]
    copy_lang: Given<Language>,
    /// A part of it that is left out stays as it was, too.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Untaxed>)]
    untaxed: Given<Untaxed>,
}

/// A client's Stripe settings as they are stored: with the defaults filled in, and without the secrets.
#[derive(Serialize, Deserialize, ToSchema)]
struct StoredStripeSettings {
    seller: SellerDefaults,
    start_date: Date,
    sells: Option<Sells>,
    file_consumers: bool,
    file_zero_totals: bool,
    opt_out_key: String,
    write_back: bool,
    #[serde(default)]
    copy_to_email: bool,
    copy_lang: Option<Language>,
    // A copy of the schema, since a reply has all its fields and a request need not.
    #[schema(inline)]
    untaxed: Untaxed,
}

/// What the seller sells, which decides how a sale under the reverse charge is filed.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Sells {
    Services,
    Goods,
}

/// The `vat_category` of a line on which Stripe worked out no tax, by where its buyer is.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Untaxed {
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    poland: Given<String>,
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    eu_business: Given<String>,
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    eu_consumer: Given<String>,
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    outside_eu: Given<String>,
}

fn shown(settings: serde_json::Value) -> Reply<Json<StoredStripeSettings>> {
    Ok(Json(
        serde_json::from_value(settings).map_err(|_| Error::Internal("Stripe's settings cannot be read"))?,
    ))
}

/// Connect a client to Stripe
///
/// Also changes the settings of one that is connected. The key is tried first.
/// Documents that were held up are run again; skipped ones stay so.
#[utoipa::path(
    put, path = "/clients/{id}/stripe", tag = "Stripe", security(("key" = ["admin"])),
    params(("id" = ClientId, Path)), request_body = StripeSettings,
    responses(
        (status = 200, description = "The settings, without the secrets.", body = StoredStripeSettings),
        (status = 503, description = "`network-unavailable`: new secrets could not be tried, so nothing was changed. Or the store is down."),
    ),
)]
async fn connect_stripe(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
    Fields(body): Fields<StripeSettings>,
) -> Reply<Json<StoredStripeSettings>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    shown(app.engine.sources(&caller.tenant).connect(id, STRIPE, json!(body)).await?)
}

/// Read a client's Stripe settings
#[utoipa::path(
    get, path = "/clients/{id}/stripe", tag = "Stripe", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses((status = 200, description = "The settings, without the secrets.", body = StoredStripeSettings)),
)]
async fn get_stripe(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
) -> Reply<Json<StoredStripeSettings>> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    shown(app.engine.sources(&caller.tenant).settings(id, STRIPE).await?)
}

/// Disconnect a client from Stripe
///
/// Its documents are remembered, so that connecting again files none twice.
#[utoipa::path(
    delete, path = "/clients/{id}/stripe", tag = "Stripe", security(("key" = ["admin"])), params(("id" = ClientId, Path)),
    responses((status = 204, description = "The settings and secrets are gone.")),
)]
async fn disconnect_stripe(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<ClientId>,
) -> Reply<StatusCode> {
    let caller = caller.naming(&app, || Some(id.clone())).await?;
    app.engine.sources(&caller.tenant).disconnect(id, STRIPE).await?;
    Ok(StatusCode::NO_CONTENT)
}
