//! Setting Kwit up: clients, their credentials, API keys and webhooks. All need the `admin` scope.

mod clients;
mod credential_form;
mod credential_upkeep;
mod credentials;
mod edits;
mod keys;
mod webhook_form;
mod webhooks;

use axum::Router;
use kwit_core::Id;
use kwit_engine::Error;
use maud::{Markup, html};

pub(super) use self::credentials::remedy as credential_remedy;
use super::{
    Result,
    ui::{self, Tone},
};
use crate::App;

pub(super) fn routes() -> Router<App> {
    clients::routes()
        .merge(credentials::routes())
        .merge(credential_upkeep::routes())
        .merge(keys::routes())
        .merge(webhooks::routes())
}

fn parse_id(text: &str, kind: &'static str) -> Result<Id> {
    Ok(text.parse().map_err(|_| Error::NotFound(kind))?)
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
