//! A webhook's form, and what a posted one means.

use kwit_engine::{Audience, EventKind, Webhook, WebhookChanges, WebhookSettings};
use maud::{Markup, html};

use super::{edits, keys};
use crate::console::{
    Result,
    form::Form,
    session::PageRequest,
    ui::{self, Input},
};

const EDITABLE: [&str; 3] = ["url", "events", "disabled"];

pub(super) fn fields(form: &Form) -> Markup {
    html! {
        (Input::new("url", t!("Address")).kind("url").required().kept(form))
        fieldset {
            legend { (t!("Events")) small { (t!("Tick none to get them all.")) } }
            div .pair { @for event in EventKind::ALL { (ui::checkbox(form, "events", event.as_str(), event.as_str(), "")) } }
        }
    }
}

pub(super) fn fields_to_change(form: &Form) -> Markup {
    html! {
        (edits::remember(form, EDITABLE))
        (fields(form))
        (ui::checkbox(form, "disabled", "yes", t!("Disabled"), t!("Once enabled again, it is sent what it has missed.")))
    }
}

pub(super) fn filled(webhook: &Webhook) -> Form {
    let events = webhook.events.iter().map(|event| ("events", event.as_str()));
    let stored = Form::from_iter(events)
        .with("url", Some(&webhook.url))
        .with("disabled", webhook.disabled.then_some("yes"));
    edits::as_shown(stored, EDITABLE)
}

pub(super) fn settings(request: &PageRequest) -> Result<WebhookSettings> {
    let form = &request.form;
    Ok(WebhookSettings {
        client: keys::chosen_client(request)?.map(Audience::Client),
        url: form.text("url").unwrap_or_default(),
        events: form.parse_all("events")?,
        disabled: false,
    })
}

pub(super) fn changes(form: &Form) -> Result<WebhookChanges> {
    Ok(WebhookChanges {
        client: None,
        url: edits::is_edited(form, "url").then(|| form.text("url").unwrap_or_default()),
        events: edits::is_edited(form, "events").then(|| form.parse_all("events")).transpose()?,
        disabled: edits::is_edited(form, "disabled").then(|| form.has("disabled")),
    })
}
