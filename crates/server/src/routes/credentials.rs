//! Credentials for the networks.

use axum::{Json, extract::State, http::StatusCode};
use kwit_core::{Channel, ClientId, Id, connector::InboxRole};
use kwit_engine::{Credential, NewCredential, Page};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Created, Routes};
use crate::{
    App,
    http::{
        Reply,
        body::Fields,
        caller::{Admin, Caller, Unnamed},
        query::{OfClient, Pages, PathId},
    },
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_credential, list_credentials))
        .routes(routes!(get_credential, replace_credential, remove_credential))
        .routes(routes!(test_credential))
}

/// A credential as it is uploaded. For KSeF, name the taxpayer with one of `nip`, `internal_id` and
/// `nip_vat_ue`, and log in with one of `token`, `certificate`, `pkcs12` and `uses`. For Peppol and
/// XRechnung, give `tax_id` and an `access_point`; XRechnung may have `smtp_host` beside it or instead.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes fields that only the channel's connector reads")]
struct CredentialFields {
    /// Created if need be. The operator's key without it means `local`.
    client: Option<ClientId>,
    channel: Channel,
    nip: Option<String>,
    internal_id: Option<String>,
    nip_vat_ue: Option<String>,
    token: Option<String>,
    /// PEM.
    certificate: Option<String>,
    /// PEM, encrypted or not.
    private_key: Option<String>,
    /// Base64.
    pkcs12: Option<String>,
    /// Of `private_key` or `pkcs12`.
    password: Option<String>,
    /// With the operator's key: the credential whose certificate this one borrows.
    uses: Option<Id>,
    /// PEM. Signs the second QR code of invoices issued offline.
    offline_certificate: Option<String>,
    offline_private_key: Option<String>,
    offline_password: Option<String>,
    /// Peppol and XRechnung: the seller's VAT id, with its country.
    tax_id: Option<String>,
    /// `peppyrus` or `phoss`.
    access_point: Option<String>,
    /// The access point's.
    api_key: Option<String>,
    /// The seller's Peppol address, for an invoice that gives none.
    participant_id: Option<String>,
    /// XRechnung: the mail relay.
    smtp_host: Option<String>,
    /// 587 unless given.
    smtp_port: Option<u16>,
    /// `starttls`, `tls` (the default on port 465) or, on loopback, `off`.
    smtp_tls: Option<String>,
    smtp_user: Option<String>,
    smtp_password: Option<String>,
    /// The sender of each mail.
    mail_from: Option<String>,
    /// The federal portal's mailbox, for federal buyers when there is no access point.
    portal_email: Option<String>,
    /// Fetches the taxpayer's invoices into the inbox. For KSeF only.
    #[schema(nullable = false)]
    sync: Option<bool>,
    /// With `sync`. The default is `buyer`.
    #[schema(nullable = false)]
    sync_roles: Option<Vec<InboxRole>>,
}

/// Add a credential
///
/// It is tried at once: one that the network refuses gets 422 `credential-refused`, and if the
/// network is down it is stored as `untested`. It replaces the one that the client has for the same
/// taxpayer, and invoices that were blocked for want of it go.
#[utoipa::path(
    post, path = "/credentials", tag = "Credentials", security(("key" = ["admin"])), request_body = CredentialFields,
    responses(
        (status = 201, description = "The credential, without its secrets.", body = Credential),
        (status = 409, description = "`credential-in-use`: one that lends its certificate cannot borrow."),
    ),
)]
async fn create_credential(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    Fields(new): Fields<NewCredential>,
) -> Created<Credential> {
    let caller = caller.naming(&app, || new.client.clone()).await?;
    Ok((StatusCode::CREATED, Json(app.engine.put_credential(&caller.reach, None, new).await?)))
}

/// List credentials
#[utoipa::path(
    get, path = "/credentials", tag = "Credentials", security(("key" = ["admin"])), params(OfClient, Pages),
    responses((status = 200, description = "A page of credentials, without their secrets.", body = Page<Credential>)),
)]
async fn list_credentials(
    State(app): State<App>,
    caller: Caller<Admin, (OfClient, Pages)>,
) -> Reply<Json<Page<Credential>>> {
    let (OfClient { client }, pages) = caller.query;
    Ok(Json(app.engine.credentials(&caller.reach, client, pages.into()).await?))
}

/// Read a credential
#[utoipa::path(
    get, path = "/credentials/{id}", tag = "Credentials", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses((status = 200, description = "The credential, without its secrets.", body = Credential)),
)]
async fn get_credential(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<Json<Credential>> {
    Ok(Json(app.engine.credential(&caller.reach, id).await?))
}

/// Replace a credential
///
/// The new one must be for the same client, channel and taxpayer. If it is refused, the old one stays.
#[utoipa::path(
    put, path = "/credentials/{id}", tag = "Credentials", security(("key" = ["admin"])),
    params(("id" = Id, Path)), request_body = CredentialFields,
    responses(
        (status = 200, description = "The credential, without its secrets.", body = Credential),
        (status = 409, description = "`credential-in-use`: one that lends its certificate cannot borrow."),
    ),
)]
async fn replace_credential(
    State(app): State<App>,
    caller: Unnamed<Admin>,
    PathId(id): PathId<Id>,
    Fields(new): Fields<NewCredential>,
) -> Reply<Json<Credential>> {
    let caller = caller.naming(&app, || new.client.clone()).await?;
    Ok(Json(app.engine.put_credential(&caller.reach, Some(id), new).await?))
}

/// Remove a credential
///
/// Its seller's invoices are blocked until there is another.
#[utoipa::path(
    delete, path = "/credentials/{id}", tag = "Credentials", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses(
        (status = 204, description = "It is gone."),
        (status = 409, description = "`credential-in-use`: others borrow its certificate."),
    ),
)]
async fn remove_credential(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<StatusCode> {
    app.engine.remove_credential(&caller.reach, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Test a credential
///
/// Logs in with it now. If the network gives no answer, the reply is 503 `network-unavailable`.
#[utoipa::path(
    post, path = "/credentials/{id}/test", tag = "Credentials", security(("key" = ["admin"])), params(("id" = Id, Path)),
    responses((status = 200, description = "The credential. Its `status` says how it went.", body = Credential)),
)]
async fn test_credential(
    State(app): State<App>,
    caller: Caller<Admin>,
    PathId(id): PathId<Id>,
) -> Reply<Json<Credential>> {
    Ok(Json(app.engine.test_credential(&caller.reach, id).await?))
}
