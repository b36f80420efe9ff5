//! `kwit alerts`.

use anyhow::Result;
use clap::{Args, Subcommand};
use kwit_core::ClientId;
use kwit_engine::{AlertFilter, Engine, Paging};

use super::ALL;
use crate::{
    exit::Exit,
    output::{self, Output, note},
};

const SHOWN: u32 = 100;

#[derive(Args)]
pub struct Arguments {
    /// Only this client's
    #[arg(long, global = true)]
    client: Option<ClientId>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Mail a test to the client's `alert_emails`, or with no client to those in `alerts.emails`
    Test,
}

pub async fn run(Arguments { client, action }: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    if let Some(Action::Test) = action {
        let tests = engine.monitoring(ALL).send_test_mail(client).await?;
        for it in &tests {
            out.show(it, || match &it.problem {
                None => format!("{}  taken by the relay", it.email),
                Some(problem) => format!("{}  failed{}", it.email, output::problem(problem)),
            });
        }
        return Ok(if tests.iter().all(|it| it.sent) { Exit::Done } else { Exit::Refused });
    }
    let alerts =
        engine.monitoring(ALL).alerts(AlertFilter { client, kind: None }, Paging::first(SHOWN)).await?.items;
    for it in alerts.iter().rev() {
        let client = it.about.client.as_ref().map(|client| format!(", client {client}")).unwrap_or_default();
        out.show(it, || {
            format!(
                "{}  {}{client}\n  {}\n  Next: {}",
                output::instant(it.raised_at),
                it.severity,
                it.message,
                it.next_step
            )
        });
    }
    if alerts.is_empty() {
        note("No alerts have been raised. Only `kwit serve` raises them.");
    }
    Ok(Exit::Done)
}
