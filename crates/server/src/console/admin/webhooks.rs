//! Webhooks: their settings, their log, replay, and a new secret.

use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use kwit_core::Id;
use kwit_engine::{DeliveryState, Replay, Replayed, Scope, ShownWebhook, Webhook, WebhookDelivery};
use maud::{Markup, html};

use super::{edits, keys, parse_id, webhook_form};
use crate::{
    App,
    console::{
        Result,
        form::Form,
        session::PageRequest,
        ui::{self, Done, Failure, Screen, Tone, time, words},
    },
};

pub(in crate::console) const PATH: &str = "/console/webhooks";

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
            html! { @if it.events.is_empty() { (t!("All")) } @for event in &it.events { p { (event) } } },
            status(it),
        ]
    });
    let body = html! {
        section .card {
            @if page.items.is_empty() { (ui::empty_list(request, t!("No webhooks yet."))) }
            @else { (ui::table([(t!("Address"), "name"), (t!("Client"), "text"), (t!("Events"), ""), (t!("Status"), "text")], rows)) }
        }
        (ui::pager(&request.form.only(["cursor"]), PATH, page.next.as_deref()))
        form .card.narrow method="post" action=(PATH) {
            h2 { (t!("New webhook")) }
            (request.token())
            (request.once())
            (keys::client_choice(&request.form, &clients, t!("All clients")))
            (webhook_form::fields(&request.form))
            div .row { button .primary { (t!("Add webhook")) } }
        }
    };
    Ok(Screen::new(t!("Webhooks"), body)
        .lead(t!("Kwit tells your own software what happens, so that it need not ask.")))
}

async fn create(request: PageRequest) -> Result<Screen> {
    let webhooks = request.engine.webhooks(request.tenant(Scope::Admin)?);
    let created = async {
        let settings = webhook_form::settings(&request)?;
        request.refuse_repeat().await?;
        Result::Ok(webhooks.create(settings).await?)
    };
    match created.await {
        Ok(shown) => with_secret(&request, &shown).await,
        Err(failure) => Ok(list(&request).await?.after(failure)),
    }
}

async fn with_secret(request: &PageRequest, shown: &ShownWebhook) -> Result<Screen> {
    let screen = screen(request, &shown.about, &webhook_form::filled(&shown.about)).await?;
    Ok(screen.with_secret(t!("Copy this signing secret now."), shown.secret.expose()))
}

async fn show(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    let webhook = find(&request, &id).await?;
    screen(&request, &webhook, &webhook_form::filled(&webhook)).await
}

async fn screen(request: &PageRequest, webhook: &Webhook, form: &Form) -> Result<Screen> {
    let log = request
        .engine
        .webhooks(request.tenant(Scope::Admin)?)
        .deliveries(webhook.id, None, request.paging())
        .await?;
    let here = address(webhook.id);
    let columns = [(t!("Event"), "name"), (t!("Queued"), ""), (t!("Result"), "text"), ("", "figure")];
    let body = html! {
        div .stack.narrow {
            details .choice open[edits::is_edited(form, "url") || edits::is_edited(form, "events")] {
                summary { (t!("Change its settings")) }
                form .stack method="post" action=(here) {
                    (request.token())
                    (webhook_form::fields_to_change(form))
                    button .primary { (t!("Save")) }
                }
            }
            (ui::confirmed_with(request, &format!("{here}/rotate"), t!("Rotate the secret"),
                t!("You get a new secret. For a day, messages are signed with the old one too; change your software within that time."), request.once()))
            (ui::confirmed(request, &format!("{here}/remove"), t!("Remove this webhook"), t!("Nothing more is sent to it, and its log is deleted.")))
        }
        section .card {
            header { h2 { (t!("Log")) } (replay_button(request, &here, None, t!("Retry all that failed"))) }
            @if log.items.is_empty() { (ui::empty_list(request, t!("Nothing has been sent yet."))) }
            @else { (ui::table(columns, log.items.iter().map(|delivery| row(request, &here, delivery)))) }
        }
        (ui::pager(&request.form.only(["cursor"]), &here, log.next.as_deref()))
    };
    Ok(Screen::new(&webhook.url, body)
        .lead(html! { (audience(webhook)) " · " (status(webhook)) })
        .refreshed(Some(3))
        .at(request.form.only(["cursor"]).link(&here)))
}

fn row(request: &PageRequest, here: &str, delivery: &WebhookDelivery) -> [Markup; 4] {
    let state = match delivery.state {
        DeliveryState::Pending => ui::badge(Tone::Info, t!("Waiting")),
        DeliveryState::Delivered => ui::badge(Tone::Good, t!("Delivered")),
        DeliveryState::Failed => ui::badge(Tone::Bad, t!("Given up")),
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
                        (Some(error), _) => (ui::clause(error)),
                        (None, status) => (t!("answered {status} in {time} ms", status = status.unwrap_or_default(), time = it.milliseconds)),
                    }
                }
            }
            @if let Some(at) = delivery.next_attempt_at.filter(|&at| at > request.now) { small { (rich!("Next try: {time}.", time = time::near(at, request.now))) } }
        },
        replay_button(request, here, Some(&delivery.id), t!("Send again")),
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
        Ok(_) => Done::new(address(webhook.id), t!("Saved.")).into_response(),
        Err(error) => {
            screen(&request, &webhook, &request.form).await?.after(Failure::from(error)).into_response()
        }
    })
}

async fn rotate(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    let webhook = find(&request, &id).await?;
    if let Err(failure) = request.refuse_repeat().await {
        return Ok(screen(&request, &webhook, &webhook_form::filled(&webhook)).await?.after(failure));
    }
    let shown = request.engine.webhooks(request.tenant(Scope::Admin)?).rotate_secret(webhook.id).await?;
    with_secret(&request, &shown).await
}

async fn replay(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let (id, replay) =
        (parse_id(&id, "webhook")?, Replay { delivery: request.form.text("delivery"), since: None });
    let message = match request.engine.webhooks(request.tenant(Scope::Admin)?).replay(id, replay).await? {
        Replayed { queued: 0, held: 0 } => t!("Nothing has failed, so nothing is sent again.").to_owned(),
        Replayed { queued, held: 0 } => {
            t!("{count} {count:event|events} will be sent again now.", count = words::number(queued))
        }
        Replayed { held, .. } => t!(
            "Nothing is sent while the webhook is disabled. Once you enable it, it is sent {count} {count:event|events} again.",
            count = words::number(held)
        ),
    };
    Ok(Done::new(address(id), message))
}

async fn remove(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    request.engine.webhooks(request.tenant(Scope::Admin)?).remove(parse_id(&id, "webhook")?).await?;
    Ok(Done::new(PATH, t!("The webhook is removed.")))
}

fn audience(webhook: &Webhook) -> &str {
    webhook.client.client().map_or(t!("All clients"), |client| client.as_str())
}

fn status(webhook: &Webhook) -> Markup {
    html! {
        @match &webhook.last_error {
            _ if webhook.disabled => (ui::badge(Tone::Plain, t!("Disabled"))),
            Some(error) => { (ui::badge(Tone::Bad, t!("Failing"))) " " (ui::prose(error)) },
            None => (ui::badge(Tone::Good, t!("Active"))),
        }
    }
}
