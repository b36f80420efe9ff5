//! Setting Kwit up: clients, their credentials, API keys and webhooks. All need the `admin` scope.

mod client_mail;
mod clients;
mod credential_faults;
mod credential_form;
mod credential_list;
mod credential_upkeep;
mod credentials;
pub(super) mod edits;
mod keys;
mod signed_login;
mod webhook_form;
mod webhooks;

use axum::Router;

pub(super) use self::{
    client_mail::address as mail_settings,
    clients::{PATH as CLIENTS, address as client_address, find as find_client},
    credential_list::status as credential_status,
    credentials::{
        NEW as NEW_CREDENTIAL, PATH as CREDENTIALS, address as credential_address,
        remedy as credential_remedy, spec_behind,
    },
    webhooks::PATH as WEBHOOKS,
};
use super::parse_id;
use crate::App;

pub(super) fn routes() -> Router<App> {
    clients::routes()
        .merge(client_mail::routes())
        .merge(credentials::routes())
        .merge(credential_upkeep::routes())
        .merge(signed_login::routes())
        .merge(keys::routes())
        .merge(webhooks::routes())
}
