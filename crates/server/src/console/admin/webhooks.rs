//! Webhooks: their settings, their log, replay, and a new secret.

use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kwit_core::Id;
use kwit_engine::{DeliveryState, Replay, Replayed, Scope, Webhook, WebhookDelivery};
use maud::{Markup, html};

use super::{parse_id, shown_once, webhook_form};
use crate::{
    App,
    console::{
        Result,
        form::Form,
        session::PageRequest,
        ui::{self, Done, Failure, Screen, Tone, time, words},
    },
};

const PATH: &str = "/console/webhooks";
const ALL_CLIENTS: &str = "All clients";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(async |request: PageRequest| list(&request).await).post(create))
        .route("/console/webhooks/{id}", get(show).post(save))
        .route("/console/webhooks/{id}/rotate", post(rotate))
        .route("/console/webhooks/{id}/replay", post(replay))
        .route("/console/webhooks/{id}/remove", post(remove))
}

fn address(id: Id) -> String {
    format!("{PATH}/{id}")
}

async fn find(request: &PageRequest, id: &str) -> Result<Webhook> {
    Ok(request.engine.webhooks(request.tenant(Scope::Admin)?).get(parse_id(id, "webhook")?).await?)
}

async fn list(request: &PageRequest) -> Result<Screen> {
    let page = request.engine.webhooks(request.tenant(Scope::Admin)?).list(None, request.paging()).await?;
    let clients = request.client_choices().await?;
    let rows = page.items.iter().map(|it| {
        [
            html! { a href=(address(it.id)) { (it.url) } },
            html! { (audience(it)) },
            html! { @if it.events.is_empty() { "All" } @for event in &it.events { p { (event) } } },
            status(it),
        ]
    });
    let body = html! {
        section .card {
            @if page.items.is_empty() { (ui::empty("No webhooks yet.")) }
            @else { (ui::table([("Address", "name"), ("Client", "text"), ("Events", ""), ("Status", "text")], rows)) }
        }
        (ui::pager(request, PATH, page.next.as_deref()))
        form .card.narrow method="post" action=(PATH) {
            h2 { "New webhook" }
            (request.token())
            (ui::client_select(&request.form, &clients, Some(ALL_CLIENTS)))
            (webhook_form::fields(&request.form))
            div .row { button .primary { "Add webhook" } }
        }
    };
    Ok(Screen::new("Webhooks", body)
        .lead("Kwit tells your own software what happens, so that it need not ask."))
}

async fn create(request: PageRequest) -> Result<Screen> {
    let settings = webhook_form::settings(&request.form)?;
    match request.engine.webhooks(request.tenant(Scope::Admin)?).create(settings).await {
        Ok(shown) => {
            screen(&request, &shown.about, &webhook_form::filled(&shown.about), Some(shown.secret.expose()))
                .await
        }
        Err(error) => Ok(list(&request).await?.after(error.into())),
    }
}

async fn show(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    let webhook = find(&request, &id).await?;
    Ok(screen(&request, &webhook, &webhook_form::filled(&webhook), None).await?.refreshed(Some(3)))
}

async fn screen(
    request: &PageRequest,
    webhook: &Webhook,
    form: &Form,
    secret: Option<&String>,
) -> Result<Screen> {
    let log = request
        .engine
        .webhooks(request.tenant(Scope::Admin)?)
        .deliveries(webhook.id, None, request.paging())
        .await?;
    let here = address(webhook.id);
    let columns = [("Event", "name"), ("Queued", ""), ("Result", "text"), ("", "figure")];
    let body = html! {
        @if let Some(secret) = secret { (shown_once("signing secret", secret)) }
        div .stack.narrow {
            details .choice open[request.form.has("url") && secret.is_none()] {
                summary { "Change its settings" }
                form .stack method="post" action=(here) {
                    (request.token())
                    (webhook_form::fields_to_change(form))
                    button .primary { "Save" }
                }
            }
            (ui::confirmed(request, &format!("{here}/rotate"), "Rotate the secret",
                "You get a new secret. For a day, messages are signed with the old one too; change your software within that time."))
            (ui::confirmed(request, &format!("{here}/remove"), "Remove this webhook", "Nothing more is sent to it, and its log is deleted."))
        }
        section .card {
            header { h2 { "Log" } (replay_button(request, &here, None, "Retry all that failed")) }
            @if log.items.is_empty() { (ui::empty("Nothing has been sent yet.")) }
            @else { (ui::table(columns, log.items.iter().map(|delivery| row(request, &here, delivery)))) }
        }
        (ui::pager(request, &here, log.next.as_deref()))
    };
    Ok(Screen::new(&webhook.url, body).lead(html! { (audience(webhook)) " · " (status(webhook)) }))
}

fn row(request: &PageRequest, here: &str, delivery: &WebhookDelivery) -> [Markup; 4] {
    let state = match delivery.state {
        DeliveryState::Pending => ui::badge(Tone::Info, "Waiting"),
        DeliveryState::Delivered => ui::badge(Tone::Good, "Delivered"),
        DeliveryState::Failed => ui::badge(Tone::Bad, "Given up"),
    };
    [
        html! { (delivery.kind) small { (delivery.event) } },
        time::exact(delivery.queued_at),
        html! {
            (state)
            @for it in &delivery.tries {
                small {
                    (time::near(it.at, request.now)) ": "
                    @match (&it.error, it.status) {
                        (Some(error), _) => (error),
                        (None, status) => { "answered " (status.unwrap_or_default()) " in " (it.milliseconds) " ms" },
                    }
                }
            }
            @if let Some(at) = delivery.next_attempt_at.filter(|&at| at > request.now) { small { "Next try: " (time::near(at, request.now)) } }
        },
        replay_button(request, here, Some(&delivery.id), "Send again"),
    ]
}

fn replay_button(request: &PageRequest, here: &str, delivery: Option<&str>, label: &str) -> Markup {
    html! {
        form method="post" action={ (here) "/replay" } {
            (request.token())
            button .small name="delivery" value=[delivery] { (label) }
        }
    }
}

async fn save(request: PageRequest, Path(id): Path<String>) -> Result<Response> {
    let (webhook, tenant) = (find(&request, &id).await?, request.tenant(Scope::Admin)?);
    let changes = webhook_form::changes(&request.form)?;
    Ok(match request.engine.webhooks(tenant).update(webhook.id, changes).await {
        Ok(_) => Done::new(address(webhook.id), "Saved.").into_response(),
        Err(error) => {
            screen(&request, &webhook, &request.form, None).await?.after(Failure::from(error)).into_response()
        }
    })
}

async fn rotate(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    let shown = request
        .engine
        .webhooks(request.tenant(Scope::Admin)?)
        .rotate_secret(parse_id(&id, "webhook")?)
        .await?;
    screen(&request, &shown.about, &webhook_form::filled(&shown.about), Some(shown.secret.expose())).await
}

async fn replay(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let (id, replay) =
        (parse_id(&id, "webhook")?, Replay { delivery: request.form.text("delivery"), since: None });
    let message = match request.engine.webhooks(request.tenant(Scope::Admin)?).replay(id, replay).await? {
        Replayed { queued: 0, held: 0 } => "Nothing has failed, so nothing is sent again.".to_owned(),
        Replayed { queued, held: 0 } => format!("{} will be sent again now.", words::count(queued, "event")),
        Replayed { held, .. } => format!(
            "Nothing is sent while the webhook is disabled. Once you enable it, it is sent {} again.",
            words::count(held, "event")
        ),
    };
    Ok(Done::new(address(id), message))
}

async fn remove(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    request.engine.webhooks(request.tenant(Scope::Admin)?).remove(parse_id(&id, "webhook")?).await?;
    Ok(Done::new(PATH, "The webhook is removed."))
}

fn audience(webhook: &Webhook) -> &str {
    webhook.client.client().map_or(ALL_CLIENTS, |client| client.as_str())
}

fn status(webhook: &Webhook) -> Markup {
    html! {
        @match &webhook.last_error {
            _ if webhook.disabled => (ui::badge(Tone::Plain, "Disabled")),
            Some(error) => { (ui::badge(Tone::Bad, "Failing")) " " (error) },
            None => (ui::badge(Tone::Good, "Active")),
        }
    }
}
