//! Clients and what belongs to each: API keys, console sessions, credentials and API limits.
//!
//! `scope` is the wall between clients, which every view goes through.

mod api_limits;
mod clients;
mod credentials;
mod keys;
mod login;
mod logos;
mod mail;
mod scope;
mod sessions;

pub use self::{
    api_limits::{ApiBudget, BudgetSpent},
    clients::{ClientSettings, Clients},
    credentials::{Credentials, EnrollmentOptions, NewCredential},
    keys::{ApiKeys, NewKey, ShownKey},
    scope::TenantScope,
};
pub(crate) use self::{
    clients::{disabled_client, find as find_client},
    credentials::{EXPIRY_WARNING, NO_LOGIN_YET},
    login::Login,
    mail::Sender,
};
