//! The built binary, as a user runs it.
#![allow(clippy::unwrap_used)]

mod anaf;
mod commands;
mod france;
mod ministry;
mod postgres;
mod privacy;
mod processes;
mod send;
mod settings;
mod site;
