//! Certificates that Kwit obtains by itself.

use axum::{Json, extract::State, http::StatusCode};
use kwit_core::{
    Id,
    connector::{CertificatePurpose, LoginRequest},
};
use kwit_engine::{Credential, EnrollmentOptions, NewCredential};
use serde::Deserialize;
use utoipa::{ToSchema, openapi::Ref};
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Admin, Caller, Unnamed},
        query::PathId,
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(enroll_credential))
        .routes(routes!(create_login_request))
        .routes(routes!(enroll_seller))
}

fn seller_schema() -> Ref {
    Ref::from_schema_name("CredentialChanges")
}

/// Whom a login request is for.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewLoginRequest {
    #[schema(schema_with = seller_schema)]
    credential: NewCredential,
    /// For a signer whose certificate bears no NIP or PESEL, and who was given rights by its fingerprint.
    #[serde(default)]
    by_fingerprint: bool,
}

/// A login request that a person has signed.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SignedLoginRequest {
    #[schema(schema_with = seller_schema)]
    credential: NewCredential,
    /// The signed XML.
    signed_request: String,
    /// The default is both.
    #[serde(default)]
    purposes: Vec<CertificatePurpose>,
}

/// Obtain certificates
///
/// Logs in to KSeF with the credential's certificate, and obtains one for logging in and one for offline codes. Their
/// keys never leave Kwit, and it renews them by itself. The old login stays until the new one has worked. If KSeF
/// refuses, the reply is 422 `credential-refused`.
#[utoipa::path(
    post, path = "/credentials/{id}/enroll", tag = "Credentials", security(("key" = ["admin"])), params(("id" = Id, Path)),
    request_body = Option<EnrollmentOptions>,
    responses(
        (status = 200, description = "The credential has its certificates.", body = Credential),
        (status = 202, description = "Kwit goes on by itself. The credential has an `enrollment` until it has finished.", body = Credential),
        (status = 409, description = "`changed-meanwhile`: Kwit is at work on the credential."),
    ),
)]
async fn enroll_credential(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
    Fields(options): Fields<EnrollmentOptions>,
) -> Reply<(StatusCode, Json<Credential>)> {
    Ok(progress(
        app.engine.credentials(&caller.tenant).enroll(Some(id), NewCredential::default(), options).await?,
    ))
}

/// Make a login request to sign
///
/// For a person who has only a card or a cloud signature. `credential` has the channel, the seller and any `context`,
/// and no login. Nothing is stored. Sign the document within ten minutes, and give it to `POST /credentials/enroll`.
#[utoipa::path(
    post, path = "/credentials/login-request", tag = "Credentials", security(("key" = ["admin"])),
    request_body = NewLoginRequest,
    responses(
        (status = 200, description = "The document to sign.", body = LoginRequest),
        (status = 503, description = "`network-unavailable`."),
    ),
)]
async fn create_login_request(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    Fields(NewLoginRequest { credential, by_fingerprint }): Fields<NewLoginRequest>,
) -> Reply<Json<LoginRequest>> {
    let caller = caller.naming(&app, || credential.client.clone()).await?;
    Ok(Json(app.engine.credentials(&caller.tenant).login_request(None, credential, by_fingerprint).await?))
}

/// Obtain certificates with a signed request
///
/// Like `POST /credentials/{id}/enroll`, but it logs in with the signed request, and `credential` names the seller as it
/// did for the request. A seller with no credential gets one.
#[utoipa::path(
    post, path = "/credentials/enroll", tag = "Credentials", security(("key" = ["admin"])),
    request_body = SignedLoginRequest,
    responses(
        (status = 200, description = "The credential has its certificates.", body = Credential),
        (status = 202, description = "Kwit goes on by itself. The credential has an `enrollment` until it has finished.", body = Credential),
        (status = 409, description = "`changed-meanwhile`: Kwit is at work on the credential."),
    ),
)]
async fn enroll_seller(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    Fields(SignedLoginRequest { credential, signed_request, purposes }): Fields<SignedLoginRequest>,
) -> Reply<(StatusCode, Json<Credential>)> {
    let caller = caller.naming(&app, || credential.client.clone()).await?;
    let options = EnrollmentOptions { purposes, signed_request: Some(signed_request) };
    Ok(progress(app.engine.credentials(&caller.tenant).enroll(None, credential, options).await?))
}

fn progress(credential: Credential) -> (StatusCode, Json<Credential>) {
    (if credential.enrollment.is_some() { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(credential))
}
