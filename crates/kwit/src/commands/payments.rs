//! `kwit payments`.

use anyhow::Result;
use clap::Args;
use kwit_engine::Engine;

use crate::{exit::Exit, output::Output};

#[derive(Args)]
pub struct Arguments {}

pub async fn run(_arguments: Arguments, _engine: &Engine, _out: Output) -> Result<Exit> {
    Ok(Exit::Done)
}
