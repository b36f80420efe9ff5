//! Certificates for someone who has only a card or a cloud signature: they sign one login request.

use axum::{
    Router,
    response::{IntoResponse, Response},
    routing::get,
};
use kwit_core::spec::{ChannelSpec, Field};
use kwit_engine::{EnrollmentOptions, NewCredential, Scope};
use maud::html;

use super::{
    credential_faults, credential_form, credential_upkeep,
    credentials::{address, chosen_channel, missing_client, not_saved},
};
use crate::App;
use crate::console::{
    Result,
    first_steps::{self, GUIDED},
    invoices::attachment,
    session::PageRequest,
    ui::{self, Done, Input, Screen},
};

pub(super) const PATH: &str = "/console/credentials/signed";
const SIGNED: &str = "signed";

pub(super) fn routes() -> Router<App> {
    Router::new().route(PATH, get(async |request: PageRequest| screen(&request).await).post(act))
}

/// The fields beside the seller's that say whom the login is for.
fn options(spec: &ChannelSpec) -> impl Iterator<Item = &Field> {
    credential_form::more_options(&spec.credential).filter(|field| field.is_shown())
}

async fn screen(request: &PageRequest) -> Result<Screen> {
    request.tenant(Scope::Admin)?;
    let (form, spec, clients) = (&request.form, chosen_channel(request)?, request.client_choices().await?);
    let body = html! {
        form .card.narrow method="post" action=(PATH) enctype="multipart/form-data" {
            (request.token())
            (form.only(["channel", GUIDED]).hidden())
            h2 { "1. " (t!("Download the login request")) }
            (ui::client_select(form, &clients, (clients.len() > 1).then_some(t!("Choose…"))))
            (credential_form::show_input(&spec.credential.seller, None, form, false))
            details open[options(spec).any(|field| form.has(field.name))] {
                summary { (t!("More options")) }
                div .stack {
                    @for field in options(spec) { (credential_form::show_input(field, None, form, false)) }
                    (ui::checkbox(form, "by_fingerprint", "yes", t!("My certificate bears no NIP or PESEL"), t!("You were given your rights by its fingerprint.")))
                }
            }
            div .row { button name="step" value="request" data-downloads { (t!("Download the login request")) } }
            h2 { "2. " (t!("Sign it")) }
            p { (t!("Sign the file within ten minutes, as XAdES with the signature in the same file. The signer must have the right to issue this seller's invoices.")) }
            h2 { "3. " (t!("Hand it back")) }
            (Input::new(SIGNED, t!("The signed file")).kind("file").not_kept(form))
            div .row { button .primary name="step" value="enroll" { (t!("Obtain certificates")) } }
        }
    };
    let lead = t!(
        "Kwit logs in once with your signature, and obtains one certificate for logging in and one for offline codes. It renews them by itself."
    );
    Ok(Screen::new(t!("Certificates from a signature"), body).lead(lead))
}

async fn act(request: PageRequest) -> Result<Response> {
    request.tenant(Scope::Admin)?;
    match carry_out(&request).await {
        Err(failure) => Ok(screen(&request).await?.after(not_saved(failure)).into_response()),
        done => done,
    }
}

async fn carry_out(request: &PageRequest) -> Result<Response> {
    let (form, spec) = (&request.form, chosen_channel(request)?);
    if let Some(failure) = missing_client(request).await? {
        return Err(failure);
    }
    let named = [&spec.credential.seller].into_iter().chain(options(spec));
    let fields =
        named.filter_map(|field| Some((field.name.to_owned(), form.get(field.name)?.into()))).collect();
    let seller = NewCredential {
        client: form.parse("client")?,
        channel: Some(spec.channel),
        fields,
        ..NewCredential::default()
    };
    let credentials = request.engine.credentials(request.tenant(Scope::Admin)?);
    let refused = |error| credential_faults::refusal(spec, form, error);

    if form.get("step") == Some("request") {
        let made =
            credentials.login_request(None, seller, form.has("by_fingerprint")).await.map_err(refused)?;
        return Ok(attachment("login-request.xml", "application/xml", made.document));
    }
    let signed = form.files(SIGNED).next().and_then(|file| String::from_utf8(file.bytes.to_vec()).ok());
    let signed = signed.ok_or_else(|| form.refuse(SIGNED, t!("Choose the signed file. It is XML.")))?;
    let options = EnrollmentOptions { signed_request: Some(signed), ..EnrollmentOptions::default() };
    let stored = credentials.enroll(None, seller, options).await.map_err(refused)?;
    Ok(Done::new(first_steps::next_page(form, address(&stored)), credential_upkeep::enrolled(&stored))
        .into_response())
}
