#![allow(clippy::unwrap_used)]

mod catalogues;
mod messages;
mod notation;
mod source;
