//! A client's mail: whom its copies come from, who gets its alerts, and its logo.

use axum::{
    Router,
    extract::Path,
    http::header,
    response::{IntoResponse, Response},
    routing::get,
};
use kwit_core::{ClientId, EmailAddress, Locale, Secret};
use kwit_engine::{Client, ClientSettings, Scope};
use maud::html;
use serde_json::{Map, Value, json};

use super::{clients::find, edits};
use crate::App;
use crate::console::{
    Result, alerts,
    form::Form,
    reader,
    session::PageRequest,
    ui::{self, Done, Failure, Input, Screen},
};

/// Each field with its label and its hint.
type Fields = Vec<(&'static str, &'static str, &'static str)>;

fn sender() -> Fields {
    vec![
        (
            "from",
            t!("Sender's address"),
            t!(
                "Bounces go there, so someone must read it. Without a relay of the client's own, only the operator can change it."
            ),
        ),
        ("reply_to", t!("Answers go to"), t!("If not to the sender.")),
    ]
}

fn relay() -> Fields {
    vec![
        (
            "smtp_host",
            t!("Mail relay"),
            t!("Such as smtp.example.com. Leave it empty for the installation's."),
        ),
        ("smtp_port", t!("Port"), t!("587 unless given.")),
        ("smtp_tls", "TLS", t!("starttls or tls. The port decides unless given.")),
        ("smtp_user", t!("User name"), ""),
        (
            "smtp_token_url",
            t!("OAuth token address"),
            t!("For a relay that takes OAuth in place of a password."),
        ),
        ("smtp_client_id", t!("OAuth client id"), ""),
        ("smtp_scope", t!("OAuth scope"), t!("The default is Microsoft 365's.")),
    ]
}

fn secrets() -> Fields {
    let kept = t!("Leave it empty to keep the stored one.");
    vec![("smtp_password", t!("Password"), kept), ("smtp_client_secret", t!("OAuth client secret"), kept)]
}

const ALERT_LANGUAGE: &str = "alert_language";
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
    sender().into_iter().chain(relay()).map(|it| it.0).chain([ALERT_EMAILS, ALERT_LANGUAGE])
}

fn stored(client: &Client) -> Form {
    let (mail, emails) =
        (json!(client.mail), Vec::from_iter(client.alert_emails.iter().map(EmailAddress::as_str)));
    let form =
        sender().into_iter().chain(relay()).fold(Form::default(), |form, (name, ..)| match &mail[name] {
            Value::Number(port) => form.with(name, Some(&port.to_string())),
            text => form.with(name, text.as_str()),
        });
    let form = form
        .with(ALERT_EMAILS, Some(&emails.join(", ")))
        .with(ALERT_LANGUAGE, client.alert_language.map(Locale::as_str));
    let shown = edits::as_shown(form, shown_names());
    // Whoever names the first recipients most likely wants their own language for them.
    if emails.is_empty() && client.alert_language.is_none() {
        shown.with(ALERT_LANGUAGE, Some(reader::locale().as_str()))
    } else {
        shown
    }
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
            h2 { (t!("Alerts")) }
            (Input::new(ALERT_EMAILS, t!("Who is mailed its alerts")).hint(t!("Up to ten addresses, with commas between them.")).kept(form))
            (ui::select(form, ALERT_LANGUAGE, t!("Language of the alerts"), [("", t!("The installation's")), ("pl", "Polski"), ("en", "English")]))
            h2 { (t!("Copies for buyers")) }
            @for (name, label, hint) in sender() { (Input::new(name, label).hint(hint).kept(form)) }
            details open[form.has("smtp_host")] {
                summary { (t!("A relay of its own")) }
                div .stack {
                    @for (name, label, hint) in relay() { (Input::new(name, label).hint(hint).kept(form)) }
                    @for (name, label, hint) in secrets() { (Input::new(name, label).hint(hint).secret(form)) }
                }
            }
            div .row { button .primary { (t!("Save")) } }
        }
        @if !client.alert_emails.is_empty() { div .narrow { (alerts::test_form(request, Some(&client.name))) } }
        form .card.narrow method="post" action=(logo) enctype="multipart/form-data" {
            (request.token())
            h2 { (t!("Logo")) }
            @if client.has_logo { img .logo src=(logo) alt=(t!("The present logo")); } @else { p .quiet { (t!("Its PDFs have none.")) } }
            label .field { span { (t!("A PNG or JPEG file")) } input type="file" name="logo" accept="image/png,image/jpeg"; }
            div .row {
                button { (t!("Set the logo")) }
                @if client.has_logo { button name="remove" value="yes" { (t!("Remove it")) } }
            }
        }
    };
    Screen::new(t!("Mail and logo"), body).lead(client.name.as_str()).at(address(&client.name))
}

async fn save(request: PageRequest, Path(name): Path<String>) -> Result<Response> {
    let (client, form) = (find(&request, &name).await?, &request.form);
    let saved = async {
        let mut patch = Map::new();
        for (name, ..) in
            [sender(), relay(), secrets()].concat().into_iter().filter(|it| edits::is_edited(form, it.0))
        {
            let value =
                if name == "smtp_port" { json!(form.parse::<u16>(name)?) } else { json!(form.get(name)) };
            patch.insert(name.to_owned(), value);
        }
        let typed =
            form.get(ALERT_EMAILS).unwrap_or_default().split([',', ';', ' ']).filter(|it| !it.is_empty());
        let emails = typed.map(|it| form.parse_value(ALERT_EMAILS, it));
        let settings = ClientSettings {
            mail: (!patch.is_empty()).then(|| Secret::new(patch.into())),
            alert_emails: edits::is_edited(form, ALERT_EMAILS).then(|| emails.collect()).transpose()?,
            alert_language: (form.has(ALERT_EMAILS) && edits::is_edited(form, ALERT_LANGUAGE))
                .then(|| form.parse(ALERT_LANGUAGE))
                .transpose()?,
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
        Ok(_) => Done::new(address(&client.name), t!("Saved.")).into_response(),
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
            None => return Err(Failure::invalid(t!("Choose a PNG or JPEG file."))),
        };
        Ok(request.engine.clients(request.tenant(Scope::Admin)?).set_logo(client.name.clone(), file).await?)
    };
    Ok(match saved.await {
        Ok(it) => Done::new(
            address(&it.name),
            if it.has_logo { t!("The logo is set.") } else { t!("The logo is removed.") },
        )
        .into_response(),
        Err(failure) => screen(&request, &client, &stored(&client)).after(failure).into_response(),
    })
}
