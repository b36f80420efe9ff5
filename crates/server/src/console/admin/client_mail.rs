//! A client's mail: whom its copies come from, who gets its alerts, and its logo.

use axum::{
    Router,
    extract::Path,
    http::header,
    response::{IntoResponse, Response},
    routing::get,
};
use kwit_core::{ClientId, EmailAddress, Secret};
use kwit_engine::{Client, ClientSettings, Scope};
use maud::html;
use serde_json::{Map, Value, json};

use super::{clients::find, edits};
use crate::App;
use crate::console::{
    Result, alerts,
    form::Form,
    session::PageRequest,
    ui::{Done, Failure, Input, Screen},
};

/// Each field with its label and its hint.
type Fields = &'static [(&'static str, &'static str, &'static str)];

const SENDER: Fields = &[
    (
        "from",
        "Sender's address",
        "Bounces go there, so someone must read it. Without a relay of the client's own, only the operator can change it.",
    ),
    ("reply_to", "Answers go to", "If not to the sender."),
];
const RELAY: Fields = &[
    ("smtp_host", "Mail relay", "Such as smtp.example.com. Leave it empty for the installation's."),
    ("smtp_port", "Port", "587 unless given."),
    ("smtp_tls", "TLS", "starttls or tls. The port decides unless given."),
    ("smtp_user", "User name", ""),
    ("smtp_token_url", "OAuth token address", "For a relay that takes OAuth in place of a password."),
    ("smtp_client_id", "OAuth client id", ""),
    ("smtp_scope", "OAuth scope", "The default is Microsoft 365's."),
];
const SECRETS: Fields = &[
    ("smtp_password", "Password", "Leave it empty to keep the stored one."),
    ("smtp_client_secret", "OAuth client secret", "Likewise."),
];
const ALERT_EMAILS: &str = "alert_emails";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/console/clients/{name}/mail", get(show).post(save))
        .route("/console/clients/{name}/logo", get(logo).post(save_logo))
}

pub(in crate::console) fn address(name: &ClientId) -> String {
    format!("/console/clients/{name}/mail")
}

fn shown_names() -> impl Iterator<Item = &'static str> {
    SENDER.iter().chain(RELAY).map(|it| it.0).chain([ALERT_EMAILS])
}

fn stored(client: &Client) -> Form {
    let (mail, emails) =
        (json!(client.mail), Vec::from_iter(client.alert_emails.iter().map(EmailAddress::as_str)));
    let form = SENDER.iter().chain(RELAY).fold(Form::default(), |form, (name, ..)| match &mail[name] {
        Value::Number(port) => form.with(name, Some(&port.to_string())),
        text => form.with(name, text.as_str()),
    });
    edits::as_shown(form.with(ALERT_EMAILS, Some(&emails.join(", "))), shown_names())
}

async fn show(request: PageRequest, Path(name): Path<String>) -> Result<Screen> {
    let client = find(&request, &name).await?;
    Ok(screen(&request, &client, &stored(&client)))
}

fn screen(request: &PageRequest, client: &Client, form: &Form) -> Screen {
    let logo = format!("/console/clients/{}/logo", client.name);
    let body = html! {
        form .card.narrow method="post" action=(address(&client.name)) {
            (request.token())
            (edits::remember(form, shown_names()))
            h2 { "Alerts" }
            (Input::new(ALERT_EMAILS, "Who is mailed its alerts").hint("Up to ten addresses, with commas between them.").kept(form))
            h2 { "Copies for buyers" }
            @for (name, label, hint) in SENDER { (Input::new(name, label).hint(hint).kept(form)) }
            details open[form.has("smtp_host")] {
                summary { "A relay of its own" }
                div .stack {
                    @for (name, label, hint) in RELAY { (Input::new(name, label).hint(hint).kept(form)) }
                    @for (name, label, hint) in SECRETS { (Input::new(name, label).kind("password").autocomplete("new-password").hint(hint)) }
                }
            }
            div .row { button .primary { "Save" } }
        }
        @if !client.alert_emails.is_empty() { div .narrow { (alerts::test_form(request, Some(&client.name))) } }
        form .card.narrow method="post" action=(logo) enctype="multipart/form-data" {
            (request.token())
            h2 { "Logo" }
            @if client.has_logo { img .logo src=(logo) alt="The present logo"; } @else { p .quiet { "Its PDFs have none." } }
            label .field { span { "A PNG or JPEG file" } input type="file" name="logo" accept="image/png,image/jpeg"; }
            div .row {
                button { "Set the logo" }
                @if client.has_logo { button name="remove" value="yes" { "Remove it" } }
            }
        }
    };
    Screen::new("Mail and logo", body).lead(client.name.as_str())
}

async fn save(request: PageRequest, Path(name): Path<String>) -> Result<Response> {
    let (client, form) = (find(&request, &name).await?, &request.form);
    let saved = async {
        let mut patch = Map::new();
        for &(name, ..) in SENDER.iter().chain(RELAY).chain(SECRETS).filter(|it| edits::is_edited(form, it.0))
        {
            let value =
                if name == "smtp_port" { json!(form.parse::<u16>(name)?) } else { json!(form.get(name)) };
            patch.insert(name.to_owned(), value);
        }
        let typed =
            form.get(ALERT_EMAILS).unwrap_or_default().split([',', ';', ' ']).filter(|it| !it.is_empty());
        let emails =
            typed.map(|it| it.parse().map_err(|why| Failure::invalid(format!("Check “{it}”: {why}."))));
        let settings = ClientSettings {
            mail: (!patch.is_empty()).then(|| Secret::new(patch.into())),
            alert_emails: edits::is_edited(form, ALERT_EMAILS).then(|| emails.collect()).transpose()?,
            ..ClientSettings::default()
        };
        Result::Ok(
            request
                .engine
                .clients(request.tenant(Scope::Admin)?)
                .update(client.name.clone(), settings)
                .await?,
        )
    };
    Ok(match saved.await {
        Ok(_) => Done::new(address(&client.name), "Saved.").into_response(),
        Err(failure) => screen(&request, &client, form).after(failure).into_response(),
    })
}

async fn logo(request: PageRequest, Path(name): Path<String>) -> Result<Response> {
    let client = find(&request, &name).await?;
    let logo = request.engine.clients(request.tenant(Scope::Admin)?).logo(client.name).await?;
    Ok(([(header::CONTENT_TYPE, logo.media_type())], logo.bytes().to_vec()).into_response())
}

async fn save_logo(request: PageRequest, Path(name): Path<String>) -> Result<Response> {
    let (client, form) = (find(&request, &name).await?, &request.form);
    let saved = async {
        let file = match form.files("logo").next() {
            _ if form.has("remove") => None,
            Some(file) => Some(file.bytes.clone()),
            None => return Err(Failure::invalid("Choose a PNG or JPEG file.")),
        };
        Ok(request.engine.clients(request.tenant(Scope::Admin)?).set_logo(client.name.clone(), file).await?)
    };
    Ok(match saved.await {
        Ok(it) => Done::new(
            address(&it.name),
            if it.has_logo { "The logo is set." } else { "The logo is removed." },
        )
        .into_response(),
        Err(failure) => screen(&request, &client, &stored(&client)).after(failure).into_response(),
    })
}
