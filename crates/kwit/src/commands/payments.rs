//! `kwit payments`: what is to be paid, one transfer for several invoices, and a seller's look-up of a title.

use anyhow::Result;
use clap::{Args, Subcommand};
use jiff::civil::Date;
use kwit_core::{ClientId, Id, TaxId};
use kwit_engine::{Engine, Paging, Payment, PaymentFilter, PaymentIdentifier, PaymentState, Transfer};

use crate::{
    commands::ALL,
    exit::{Exit, usage},
    files::TableFlags,
    output::{self, Output, note, or_dash},
};

#[derive(Args)]
pub struct Arguments {
    /// Only this client's
    #[arg(long, global = true)]
    client: Option<ClientId>,
    /// Only those due on or before this day, and those with no due date
    #[arg(long, value_name = "DATE")]
    due_to: Option<Date>,
    /// Only this seller's
    #[arg(long, value_name = "ID")]
    seller: Option<TaxId>,
    /// to_pay, on_hold, not_by_transfer or owed_back [default: to_pay]
    #[arg(long)]
    state: Option<PaymentState>,
    #[command(flatten)]
    table: TableFlags,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Get KSeF's collective identifier and the title of one transfer for several invoices of one seller
    Identifier {
        /// Ids from the payment list
        #[arg(required = true, value_name = "ID")]
        ids: Vec<Id>,
    },
    /// Find which of your own invoices a title on a bank statement names
    Lookup {
        /// The title, a KSeF number or a collective identifier
        #[arg(required = true)]
        title: Vec<String>,
    },
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let Arguments { client, due_to, seller, state, table, action } = arguments;
    let format = table.format()?;
    if action.is_some() && (due_to.is_some() || seller.is_some() || state.is_some() || format.is_some()) {
        return Err(usage("--due-to, --seller, --state, --format and --output are for the list alone"));
    }
    match action {
        None => {
            list(
                PaymentFilter { client, state: state.unwrap_or_default(), seller, due_to },
                &table,
                engine,
                out,
            )
            .await
        }
        Some(Action::Identifier { ids }) => {
            match engine.payments(&ALL.acting_for(client.as_ref())).identifier(ids).await {
                Err(error) if error.slug() == "network-unavailable" => {
                    note(error);
                    Ok(Exit::UnderWay)
                }
                made => {
                    let it = made?.item;
                    out.show(&it, || describe_identifier(&it));
                    Ok(Exit::Done)
                }
            }
        }
        Some(Action::Lookup { title }) => {
            let found = engine.payments(ALL).look_up(client, &title.join(" ")).await?;
            out.table(&found, ["NUMBER", "TOTAL", "PAID", "CURRENCY", "NETWORK ID", "ID"], |it| {
                let (number, currency) = (or_dash(it.number.as_ref()), or_dash(it.currency.as_ref()));
                [
                    number,
                    or_dash(it.total),
                    or_dash(it.amount),
                    currency,
                    it.network_id.clone(),
                    or_dash(it.invoice_id),
                ]
            });
            Ok(Exit::Done)
        }
    }
}

async fn list(filter: PaymentFilter, table: &TableFlags, engine: &Engine, out: Output) -> Result<Exit> {
    let (payments, mut paging) = (engine.payments(ALL), Paging::first(Paging::MAX_LIMIT));
    let mut page = payments.list(filter.clone(), paging.clone()).await?;
    if page.items.is_empty() {
        note(format_args!("No purchase is {}. `kwit inbox` fetches new invoices.", filter.state));
    }
    match table.format()? {
        Some(format) => table.save(payments.table(filter.clone(), format).await?, out).await?,
        None => loop {
            page.items.iter().for_each(|it| out.show(it, || describe(it)));
            let Some(next) = page.next.take() else { break };
            paging.cursor = Some(next);
            page = payments.list(filter.clone(), paging.clone()).await?;
        },
    }
    let apart = [
        (PaymentState::OnHold, page.apart.on_hold),
        (PaymentState::NotByTransfer, page.apart.not_by_transfer),
        (PaymentState::OwedBack, page.apart.owed_back),
    ];
    for (state, count) in apart.into_iter().filter(|&(state, count)| count > 0 && state != filter.state) {
        note(format_args!("{count} more under --state {state}"));
    }
    Ok(Exit::Done)
}

fn describe(it: &Payment) -> String {
    let due = it.due_date.map(|day| format!("  due {day}")).unwrap_or_default();
    let head = format!(
        "{}  {}  {}{due}  client {}",
        it.id,
        or_dash(it.number.as_ref()),
        or_dash(it.payee.as_ref()),
        it.client
    );
    let settles = match &it.settles[..] {
        [_] => String::new(),
        ids => format!("\n  Settles: {}", Vec::from_iter(ids.iter().map(ToString::to_string)).join(" ")),
    };
    head + &describe_transfer(&it.transfer, it.account.as_deref())
        + &settles
        + &output::findings(&it.warnings)
}

fn describe_identifier(it: &PaymentIdentifier) -> String {
    let invoices = it
        .invoices
        .iter()
        .map(|it| format!("\n  For: {}  {}  {}", it.id, or_dash(it.number.as_ref()), it.amount));
    let choice = it.transfer.split_title.as_ref().filter(|_| !it.transfer.split_payment);
    format!(
        "{}  {}{}{}{}{}",
        it.identifier,
        or_dash(it.payee.as_ref()),
        describe_transfer(&it.transfer, it.account.as_deref()),
        choice.map(|title| format!("\n  Or by split payment: {title}")).unwrap_or_default(),
        invoices.collect::<String>(),
        output::findings(&it.warnings)
    )
}

/// Indented lines to follow a row.
fn describe_transfer(it: &Transfer, account: Option<&str>) -> String {
    let account = account.map(|account| format!(" to {account}")).unwrap_or_default();
    let split = if it.split_payment && it.vat_transfer.is_none() { ", by split payment" } else { "" };
    let mut rows =
        vec![format!("Amount: {} {}{account}{split}", or_dash(it.amount), or_dash(it.currency.as_ref()))];
    rows.extend(it.title.iter().map(|title| format!("Title: {title}")));
    rows.extend(
        it.vat_transfer
            .iter()
            .map(|vat| format!("And by split payment: {} {}, {}", vat.amount, vat.currency, vat.title)),
    );
    rows.iter().map(|row| format!("\n  {row}")).collect()
}
