//! `kwit copies`.

use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use kwit_core::{
    ClientId, CopyRecipient, CopyState, EmailAddress, Id, InvoiceCopy, Language, settings::duration,
};
use kwit_engine::{CopyFilter, CopyOutcome, Engine, NewCopy};

use super::{ALL, decide::Why, responses::invoice_named, worker::work_while};
use crate::{
    exit::Exit,
    output::{self, Output, note},
    signals,
};

#[derive(Args)]
pub struct Arguments {
    /// Only this client's
    #[arg(long)]
    client: Option<ClientId>,
    /// Only those in this state, such as blocked
    #[arg(long)]
    state: Option<CopyState>,
    /// How long to wait for the relay
    #[arg(long, global = true, default_value = "2m", value_parser = duration)]
    timeout: Duration,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Mail a copy of an invoice that Kwit has already
    Send {
        /// The invoice's id, or its number if no other invoice has that
        invoice: String,
        /// An address, or `buyer` for the one on the invoice
        #[arg(long, value_name = "ADDRESS", default_value = "buyer")]
        to: CopyRecipient,
        /// pl, en, de, fr or ro [default: the buyer's]
        #[arg(long)]
        lang: Option<Language>,
        /// Mail it even if that address has been sent this invoice before
        #[arg(long)]
        again: bool,
        #[command(flatten)]
        why: Why,
    },
    /// Set one going again, unless it may have been sent
    Retry {
        id: Id,
        /// Its address is wrong, so mail the invoice and its corrections here instead; also for one that is sent
        #[arg(long, value_name = "ADDRESS")]
        to: Option<EmailAddress>,
        #[command(flatten)]
        why: Why,
    },
    /// Record what a person found out about one, or cancel it
    Resolve {
        id: Id,
        /// sent, not_sent (which sends it again), elsewhere or cancelled
        outcome: CopyOutcome,
        #[command(flatten)]
        why: Why,
    },
}

pub async fn run(
    Arguments { client, state, timeout, action }: Arguments,
    engine: &Engine,
    out: Output,
) -> Result<Exit> {
    let copies = engine.copies(ALL);
    let id = match action {
        Some(Action::Send { invoice, to, lang, again, why }) => {
            let invoice = invoice_named(&invoice, engine).await?;
            let added = copies.request(invoice, NewCopy { email: to, lang, again }, why.decision()).await?;
            if !added.is_new {
                note(
                    "The invoice has a copy to that address already, so no other is made. For one that is sent, see --again.",
                );
            }
            added.item.id
        }
        Some(Action::Retry { id, to, why }) => copies.retry((id, None), to, why.decision()).await?.id,
        Some(Action::Resolve { id, outcome, why }) => {
            copies.resolve((id, None), outcome, why.decision()).await?.id
        }
        None => {
            let all = super::all(|paging| copies.list(CopyFilter { client: client.clone(), state }, paging))
                .await?;
            all.iter().for_each(|it| out.show(it, || describe(it)));
            if all.is_empty() {
                note("There are no copies.");
            }
            return Ok(Exit::Done);
        }
    };
    let is_awaited = async || Ok(copies.get(id).await?.state.is_under_way());
    if is_awaited().await? {
        work_while(engine, ("sending", timeout), &signals::stop_token()?, is_awaited).await?;
    }
    let it = copies.get(id).await?;
    out.show(&it, || describe(&it));
    Ok(match it.state {
        CopyState::Waiting | CopyState::Queued | CopyState::Sending => Exit::UnderWay,
        CopyState::Blocked => Exit::Refused,
        CopyState::Sent | CopyState::Cancelled | CopyState::Resolved => Exit::Done,
    })
}

fn describe(it: &InvoiceCopy) -> String {
    format!("{}  invoice {}  {}", it.id, it.number, output::copy(it))
}
