//! The one binary: settings, command line and wiring.

mod cli;
mod commands;
mod exit;
mod gateway;
mod inputs;
mod logs;
mod networks;
mod output;
mod settings;
mod signals;

use std::process::ExitCode;

use clap::Parser;

#[tokio::main]
async fn main() -> ExitCode {
    let exit = commands::run(cli::Cli::parse()).await.unwrap_or_else(|error| exit::report(&error));
    ExitCode::from(exit as u8)
}
