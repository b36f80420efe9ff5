//! The built binary, as a user runs it.
#![allow(clippy::unwrap_used)]

mod anaf;
mod as4;
mod backup;
mod bad_input;
mod cases;
mod changes;
mod commands;
mod copies;
mod corrections;
mod credentials;
mod decisions;
mod doctor;
mod doubts;
mod exports;
mod folders;
mod france;
mod inbox;
mod mail_recipients;
mod ministry;
mod moves;
mod postgres;
mod privacy;
mod processes;
mod read_back;
mod released;
mod routes;
mod send;
mod settings;
mod site;
mod stores;
mod stripe;
mod stripe_settings;
mod unheard_alerts;
mod upgrades;
