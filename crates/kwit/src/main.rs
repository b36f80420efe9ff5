//! The one binary: settings, command line and wiring.

mod cli;
mod commands;
mod exit;
mod files;
mod gateway;
mod inputs;
mod left_behind;
mod logs;
mod networks;
mod output;
mod progress;
mod settings;
mod signals;
mod watch;

use std::process::ExitCode;

use clap::Parser;

/// glibc's allocator keeps what each thread once used, so memory crept up with every large package.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let exit = commands::run(cli::Cli::parse()).await.unwrap_or_else(|error| exit::report(&error));
    ExitCode::from(exit as u8)
}
