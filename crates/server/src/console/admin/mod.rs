//! Setting Kwit up: clients, their credentials, API keys and webhooks. All need the `admin` scope.

mod client_mail;
mod clients;
mod credential_form;
mod credential_upkeep;
mod credentials;
mod edits;
mod keys;
mod webhook_form;
mod webhooks;

use axum::Router;
use maud::{Markup, html};

pub(super) use self::{client_mail::address as mail_settings, credentials::remedy as credential_remedy};
use super::{
    parse_id,
    ui::{self, Tone},
};
use crate::App;

pub(super) fn routes() -> Router<App> {
    clients::routes()
        .merge(client_mail::routes())
        .merge(credentials::routes())
        .merge(credential_upkeep::routes())
        .merge(keys::routes())
        .merge(webhooks::routes())
}

/// It is in the answer to the form itself, so that it passes through no address or cookie.
fn shown_once(what: &str, secret: &str) -> Markup {
    let content = html! {
        p { strong { "Copy this " (what) " now." } " Kwit will not show it again." }
        div .row {
            code #secret .secret { (secret) }
            button .small type="button" data-copy="secret" hidden { "Copy" }
        }
    };
    ui::notice(Tone::Good, content)
}
