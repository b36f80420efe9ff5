//! A webhook's form, and what a posted one means.
//!
//! A browser posts every field, touched or not. So the form also carries what it showed, and only
//! what differs from that is changed. Otherwise a page that was left open would undo what has
//! happened since, such as the webhook being disabled.

use std::collections::BTreeSet;

use kwit_engine::{Audience, EventKind, Webhook, WebhookChanges, WebhookSettings};
use maud::{Markup, html};

use crate::console::{
    Result,
    form::Form,
    ui::{self, Input},
};

const SHOWN_URL: &str = "shown_url";
const SHOWN_EVENTS: &str = "shown_events";
const SHOWN_DISABLED: &str = "shown_disabled";

pub(super) fn fields(form: &Form) -> Markup {
    html! {
        (Input::new("url", "Address").kind("url").required().kept(form))
        fieldset {
            legend { "Events" small { "Tick none to get them all." } }
            div .pair { @for event in EventKind::ALL { (ui::checkbox(form, "events", event.as_str(), event.as_str(), "")) } }
        }
    }
}

pub(super) fn fields_to_change(form: &Form) -> Markup {
    html! {
        @for name in [SHOWN_URL, SHOWN_EVENTS, SHOWN_DISABLED] {
            @for value in form.all(name) { input type="hidden" name=(name) value=(value); }
        }
        (fields(form))
        (ui::checkbox(form, "disabled", "yes", "Disabled", "Once enabled again, it is sent what it has missed."))
    }
}

pub(super) fn filled(webhook: &Webhook) -> Form {
    let mut fields = vec![("url", webhook.url.as_str()), (SHOWN_URL, webhook.url.as_str())];
    for event in &webhook.events {
        fields.extend([("events", event.as_str()), (SHOWN_EVENTS, event.as_str())]);
    }
    if webhook.disabled {
        fields.extend([("disabled", "yes"), (SHOWN_DISABLED, "yes")]);
    }
    fields.into_iter().collect()
}

pub(super) fn settings(form: &Form) -> Result<WebhookSettings> {
    Ok(WebhookSettings {
        client: form.parse("client")?.map(Audience::Client),
        url: form.text("url").unwrap_or_default(),
        events: form.parse_all("events")?,
        disabled: false,
    })
}

pub(super) fn changes(form: &Form) -> Result<WebhookChanges> {
    let differs = |name, shown| BTreeSet::from_iter(form.all(name)) != BTreeSet::from_iter(form.all(shown));
    Ok(WebhookChanges {
        client: None,
        url: differs("url", SHOWN_URL).then(|| form.text("url").unwrap_or_default()),
        events: differs("events", SHOWN_EVENTS).then(|| form.parse_all("events")).transpose()?,
        disabled: differs("disabled", SHOWN_DISABLED).then(|| form.has("disabled")),
    })
}
