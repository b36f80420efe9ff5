//! `kwit clients erase`.

use std::io::{IsTerminal, Write, stderr, stdin};

use anyhow::{Context, Result};
use clap::Args;
use kwit_core::ClientId;
use kwit_engine::{Engine, EraseRequest, ErasurePlan, Holdings, TenantScope};
use serde_json::json;

use crate::{
    exit::{Exit, usage},
    output::{Output, note},
    progress::Progress,
};

#[derive(Args)]
pub struct Arguments {
    name: ClientId,
    /// The client's name again, in place of typing it when asked
    #[arg(long, value_name = "NAME")]
    confirm: Option<String>,
    /// Go ahead although a network is still asked for receipts, as after the client has withdrawn its login
    #[arg(long)]
    give_up_receipts: bool,
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let Arguments { name, confirm, give_up_receipts } = arguments;
    let clients = engine.clients(&TenantScope::Operator);
    let confirm = match confirm {
        Some(given) => given,
        None => {
            // Nobody should type a name only to be refused.
            let plan = clients.erasure_plan(name.clone()).await?;
            plan.check(give_up_receipts)?;
            ask(&name, &plan)?
        }
    };
    let erasure = clients
        .begin_erasure(name.clone(), EraseRequest { confirm: Some(confirm), give_up_receipts })
        .await?;
    let (holdings, progress) = (erasure.holdings, Progress::new("Erasing", "invoices"));
    erasure.finish(|done| super::show_progress(&progress, done, holdings)).await.with_context(|| {
        format!(
            "`{name}` can no longer be used, but its erasure is not finished. Run this again to finish it"
        )
    })?;

    let Holdings { sent, received, responses } = holdings;
    let erased =
        json!({"client": name, "sent": sent, "received": received, "responses": responses, "finished": true});
    out.show(&erased, || format!("`{name}` is erased: {}.", super::in_words(holdings)));
    note("Backups that were made earlier still have it.");
    Ok(Exit::Done)
}

fn ask(name: &ClientId, plan: &ErasurePlan) -> Result<String> {
    if !stdin().is_terminal() {
        return Err(usage(format!(
            "nothing was erased. There is no terminal to confirm at, so give `--confirm {name}`"
        )));
    }
    if plan.begun {
        note(format_args!("The erasure of `{name}` has begun, and this finishes it."));
    } else {
        note(format_args!(
            "This erases `{name}` for good: {}, with its receipts, keys, credentials and webhooks.\n\
             `kwit clients export {name} DIR` saves them first.",
            super::in_words(plan.holdings)
        ));
    }
    if plan.needing_care > 0 {
        note(format_args!(
            "Invoices that are still on the care list, such as rejected ones: {}.",
            plan.needing_care
        ));
    }
    write!(stderr(), "To go on, type the client's name: ")?;
    let mut typed = String::new();
    stdin().read_line(&mut typed)?;
    Ok(typed)
}
