//! What an administrator sets up: clients, their credentials, and API keys.

mod clients;
mod credentials;
mod keys;
mod sessions;

pub use self::{
    clients::ClientSettings,
    credentials::NewCredential,
    keys::{NewKey, ShownKey},
};
