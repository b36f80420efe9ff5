//! `kwit paid` and `kwit responses`.

use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};
use jiff::civil::Date;
use kwit_core::{Amount, ClientId, Id, InvoiceId, InvoiceResponse, ResponseState, settings::duration};
use kwit_engine::{Added, Engine, InvoiceFilter, NewPayment, ResponseFilter, ResponseOutcome};

use super::{
    ALL,
    decide::{Why, actor},
    worker::work_while,
};
use crate::{
    exit::{Exit, usage},
    output::{self, Output, note, or_dash},
    signals,
};

#[derive(Args)]
pub struct Paid {
    /// The sent invoice's id, or its number if no other invoice has that
    invoice: String,
    /// With VAT, such as 120.00; negative for money that is paid back
    #[arg(long, allow_negative_numbers = true)]
    amount: Amount,
    /// The day on which the money came, such as 2027-01-15
    #[arg(long)]
    date: Date,
    /// Your id for the payment, such as the bank's; the same one is never reported twice
    #[arg(long, value_name = "TEXT")]
    reference: String,
    /// Why, for a negative amount
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    wait: Wait,
}

#[derive(Args, Clone, Copy)]
pub struct Wait {
    /// How long to wait for the network
    #[arg(long, default_value = "2m", value_parser = duration)]
    timeout: Duration,
}

#[derive(Args)]
pub struct Arguments {
    /// Only this client's
    #[arg(long)]
    client: Option<ClientId>,
    /// Only those in this state, such as blocked
    #[arg(long)]
    state: Option<ResponseState>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Set one going again; if it may have arrived, the network is only asked
    Retry {
        id: Id,
        #[command(flatten)]
        why: Why,
        #[command(flatten)]
        wait: Wait,
    },
    /// Record what a person found out about one
    Resolve {
        id: Id,
        /// sent, not_sent (which sends it again), elsewhere or cancelled
        outcome: ResponseOutcome,
        #[command(flatten)]
        why: Why,
        #[command(flatten)]
        wait: Wait,
    },
}

pub async fn paid(
    Paid { invoice, amount, date, reference, note, wait }: Paid,
    engine: &Engine,
    out: Output,
) -> Result<Exit> {
    let id = invoice_named(&invoice, engine).await?;
    let added =
        engine.responses(ALL).add_payment(id, NewPayment { reference, amount, date, note }, &actor()).await;
    see_through(added, wait, engine, out).await
}

/// What is sent cannot be taken back, so a number that several invoices have picks none of them.
pub async fn invoice_named(name: &str, engine: &Engine) -> Result<InvoiceId> {
    if let Ok(id) = name.parse() {
        return Ok(id);
    }
    let filter = InvoiceFilter { number: Some(name.trim().to_owned()), ..InvoiceFilter::default() };
    let mut found = super::all(|paging| engine.invoices(ALL).list(filter.clone(), paging)).await?;
    if found.iter().any(|it| !it.state.is_given_up()) {
        found.retain(|it| !it.state.is_given_up());
    }
    match &found[..] {
        [only] => Ok(only.id),
        [] => Err(usage(format!("No sent invoice has the id or the number `{name}`."))),
        several => {
            let rows = several
                .iter()
                .map(|it| format!("\n  {}  {}, client {}, {}", it.id, it.issue_date, it.client, it.state));
            Err(usage(format!(
                "Several invoices have the number `{name}`. Give the id of one:{}",
                String::from_iter(rows)
            )))
        }
    }
}

pub async fn run(
    Arguments { client, state, action }: Arguments,
    engine: &Engine,
    out: Output,
) -> Result<Exit> {
    let responses = engine.responses(ALL);
    let (decided, wait) = match action {
        Some(Action::Retry { id, why, wait }) => (responses.retry(id, None, why.decision()).await, wait),
        Some(Action::Resolve { id, outcome, why, wait }) => {
            (responses.resolve(id, None, outcome, why.decision()).await, wait)
        }
        None => {
            let all = super::all(async |paging| {
                responses.list(ResponseFilter { client: client.clone(), state }, paging).await
            })
            .await?;
            all.iter().for_each(|it| out.show(it, || describe(it)));
            if all.is_empty() {
                note("There are no answers or payments.");
            }
            return Ok(Exit::Done);
        }
    };
    see_through(decided.map(|item| Added { item, is_new: true }), wait, engine, out).await
}

/// Sends it if it is under way, and says how it has ended.
pub async fn see_through(
    given: kwit_engine::Result<Added<InvoiceResponse>>,
    wait: Wait,
    engine: &Engine,
    out: Output,
) -> Result<Exit> {
    let Added { item, is_new } = match given {
        Err(error) if !error.is_ours() => {
            note(
                error
                    .to_string()
                    .replace("`reason_code`", "--reason-code")
                    .replace("`reason`", "--reason")
                    .replace("`note`", "--note"),
            );
            return Ok(Exit::Refused);
        }
        given => given?,
    };
    if !is_new {
        note("That had been given already, and is not repeated.");
    }
    let present = async || engine.responses(ALL).get(item.id).await;
    if item.state.is_under_way() {
        let is_awaited = async || Ok(present().await?.state.is_under_way());
        work_while(engine, ("sending", wait.timeout), &signals::stop_token()?, is_awaited).await?;
    }
    let it = present().await?;
    out.show(&it, || describe(&it));
    Ok(match it.state {
        state if state.is_under_way() => Exit::UnderWay,
        ResponseState::Rejected | ResponseState::Blocked => Exit::Refused,
        _ => Exit::Done,
    })
}

pub fn describe(it: &InvoiceResponse) -> String {
    let what = match it.status {
        Some(answer) => format!("`{answer}` on"),
        None => format!(
            "{} {} ({}) for",
            or_dash(it.amount),
            or_dash(it.currency.as_ref()),
            or_dash(it.reference.as_ref())
        ),
    };
    let state = match (it.state, &it.code) {
        (ResponseState::Recorded, _) => {
            "recorded, and not sent: only France and Peppol have such a message, and only for their own invoices".to_owned()
        }
        (ResponseState::Accepted, Some(code)) => format!("sent as {code}"),
        (state, _) => state.to_string(),
    };
    let problem = it.problem.as_ref().map(output::problem).unwrap_or_default();
    format!("{}  {what} invoice {}  {state}{problem}", it.id, or_dash(it.number.as_ref()))
}
