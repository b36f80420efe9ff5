//! Taking one invoice, and the dry run.

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use kwit_core::{Allow, Channel, ClientId, CopyRecipient, Invoice, Metadata, Mode, Replaced};
use kwit_engine::{
    Draft, Format, IntakeOptions, Language, OutputFormat, Route, Submission, Taken, TenantScope, Validation,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use crate::{
    App,
    http::{
        ApiError, Reply,
        body::{DocumentPayload, Payload},
        caller::{Caller, Submit, Unnamed},
    },
};

const MAX_IDEMPOTENCY_KEY: usize = 255;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(submit_json)).routes(routes!(submit_xml)).routes(routes!(validate))
}

text_parameters!(CopyRecipient, Mode, OutputFormat, Route);

query! {
    pub struct Options {
        /// The client that owns the invoice. The operator's key without it means `local`.
        client: Option<ClientId>,
        /// Read from the document when not given.
        channel: Option<Channel>,
        /// How it travels. `auto` lets the planner choose.
        mode: Option<Mode>,
        /// The invoice was issued offline: the reply has both QR links, and it is sent flagged so.
        issued_offline: Option<bool>,
        /// With the operator's key: picks the client from the seller's tax id.
        route: Option<Route>,
        /// Your own reference, returned everywhere. For a file in a ZIP it defaults to its name.
        external_id: Option<String>,
        /// Your own labels, as a JSON object of strings. `metadata[name]=value` works too.
        #[param(value_type = Option<String>, example = r#"{"order":"42"}"#)]
        metadata: Option<Metadata>,
        /// The offline invoice that this one replaces: Kwit's id for it, or the SHA-256 hash of its file.
        #[param(value_type = Option<String>)]
        technical_correction_of: Option<Replaced>,
        /// The rule ids of the doubts to let through, with commas between them.
        #[param(value_type = Option<String>, example = "total-vat,exchange-rate")]
        allow: Option<Allow>,
        /// What a JSON invoice is written as, on any channel but KSeF. The default is `ubl`.
        format: Option<OutputFormat>,
        /// Mails the buyer's copy once the invoice is accepted: an address, or `buyer` for the one on the invoice.
        #[param(value_type = Option<String>, example = "buyer")]
        copy_to_email: Option<CopyRecipient>,
        /// Once KSeF has accepted a JSON invoice, delivers it to the buyer on this channel too.
        copy_to_channel: Option<Channel>,
        /// The language of the mailed copy, and of a Factur-X PDF. The default is the buyer's.
        copy_lang: Option<Language>,
    }
}

impl From<Options> for IntakeOptions {
    fn from(it: Options) -> Self {
        Self {
            client: it.client,
            channel: it.channel,
            mode: it.mode,
            issued_offline: it.issued_offline,
            route: it.route,
            external_id: it.external_id,
            metadata: it.metadata,
            technical_correction_of: it.technical_correction_of,
            allow: it.allow,
            format: it.format,
            copy_to_email: it.copy_to_email,
            copy_to_channel: it.copy_to_channel,
            copy_lang: it.copy_lang,
        }
    }
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
struct Idempotency {
    /// Binds this key to this content: the same again gives the same invoice, even a cancelled one,
    /// and other content is refused.
    #[param(rename = "Idempotency-Key", nullable = false, min_length = 1, max_length = 255)]
    key: Option<String>,
}

impl<S: Sync> FromRequestParts<S> for Idempotency {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        match parts.headers.get("idempotency-key").map(|value| value.to_str()) {
            None => Ok(Self { key: None }),
            Some(Ok(key)) if (1..=MAX_IDEMPOTENCY_KEY).contains(&key.len()) => {
                Ok(Self { key: Some(key.into()) })
            }
            Some(_) => Err(ApiError::bad_parameter(format!(
                "Header `Idempotency-Key`: expected 1 to {MAX_IDEMPOTENCY_KEY} ASCII characters."
            ))),
        }
    }
}

/// Take an invoice as JSON
///
/// Kwit writes the XML once and keeps it. The intake options may also be top-level fields of the
/// invoice; a parameter beats a field.
#[utoipa::path(
    post, path = "/invoices", tag = "Taking invoices", security(("key" = ["submit"])),
    params(Options, Idempotency), request_body = Draft,
    responses(
        (
            status = 202, description = "The invoice is on disk, and will be delivered.", body = Invoice,
            headers(("Location" = String, description = "The invoice's path.")),
        ),
        (
            status = 200, description = "The same content was taken before. This is that invoice, with a warning if options were ignored.", body = Invoice,
            headers(("Location" = String, description = "The invoice's path.")),
        ),
        (status = 409, description = "`duplicate-number`: other content has this seller, type and number. `already-replaced`: it has a technical correction."),
    ),
)]
async fn submit_json(
    State(app): State<App>,
    caller: Unnamed<Submit, Options>,
    idempotency: Idempotency,
    mut body: Payload,
) -> Reply<Response> {
    let caller = caller.naming(&app, || client_in(&body)).await?;
    let (tenant, submission) = submission(caller, &mut body, Format::Json);
    Ok(taken(app.engine.intake(&tenant).submit(submission, idempotency.key).await?))
}

/// Take an invoice as XML
///
/// The body is the file itself. Bytes that the network would take are sent untouched.
#[utoipa::path(
    post, path = "/invoices/xml", tag = "Taking invoices", security(("key" = ["submit"])),
    params(Options, Idempotency),
    request_body(description = "FA(3), UBL or CII as XML, or a Factur-X PDF.", content(("application/octet-stream"))),
    responses(
        (
            status = 202, description = "The invoice is on disk, and will be delivered.", body = Invoice,
            headers(("Location" = String, description = "The invoice's path.")),
        ),
        (
            status = 200, description = "The same content was taken before. This is that invoice, with a warning if options were ignored.", body = Invoice,
            headers(("Location" = String, description = "The invoice's path.")),
        ),
        (status = 409, description = "`duplicate-number`: other content has this seller, type and number. `already-replaced`: it has a technical correction."),
    ),
)]
async fn submit_xml(
    State(app): State<App>,
    caller: Caller<Submit, Options>,
    idempotency: Idempotency,
    DocumentPayload(mut body): DocumentPayload,
) -> Reply<Response> {
    let (tenant, submission) = submission(caller, &mut body, Format::Xml);
    Ok(taken(app.engine.intake(&tenant).submit(submission, idempotency.key).await?))
}

/// Check an invoice
///
/// A dry run of XML or JSON, told apart by the first character. Nothing is stored.
#[utoipa::path(
    post, path = "/validate", tag = "Taking invoices", security(("key" = ["submit"])),
    params(Options),
    request_body(
        description = "A JSON invoice, or any file that `POST /invoices/xml` takes.",
        content((Draft = "application/json"), ("application/octet-stream")),
    ),
    responses(
        (status = 200, description = "Whether it is valid, with every finding.", body = Validation),
        (status = 422, description = "It cannot be checked as asked, as with `unknown-client`. A faulty invoice gets 200."),
    ),
)]
async fn validate(
    State(app): State<App>,
    caller: Unnamed<Submit, Options>,
    DocumentPayload(mut body): DocumentPayload,
) -> Reply<Json<Validation>> {
    let (caller, format) = (caller.naming(&app, || client_in(&body)).await?, Format::of(&body.bytes));
    let (tenant, submission) = submission(caller, &mut body, format);
    Ok(Json(app.engine.intake(&tenant).validate(submission).await?))
}

fn client_in(body: &Payload) -> Option<ClientId> {
    #[derive(Deserialize)]
    struct Named {
        client: Option<ClientId>,
    }
    serde_json::from_slice::<Named>(body.json()).ok()?.client
}

fn submission(
    caller: Caller<Submit, Options>,
    body: &mut Payload,
    format: Format,
) -> (TenantScope, Submission) {
    let bytes = std::mem::take(&mut body.bytes);
    (caller.tenant, Submission { bytes, format, options: caller.query.into(), name: None })
}

fn taken(Taken { invoice, repeated }: Taken) -> Response {
    let status = if repeated { StatusCode::OK } else { StatusCode::ACCEPTED };
    (status, [(header::LOCATION, format!("/invoices/{}", invoice.id))], Json(invoice)).into_response()
}
