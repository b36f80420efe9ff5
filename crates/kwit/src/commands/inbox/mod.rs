//! `kwit inbox`: brings the inbox up to date, and then lists its invoices or saves them.

mod actions;
mod folder;
mod mark;
mod sync;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use clap::Args;
use jiff::{Timestamp, civil::Date};
use kwit_core::{Amount, Channel, ClientId, TaxId, connector::InboxRole, settings::duration};
use kwit_engine::{
    Coverage, Engine, InboxFilter, Paging, ReceivedInvoice, SyncOptions, TableFormat, TenantScope,
};

use self::folder::Folder;
use crate::{
    exit::{Exit, usage},
    files::{self, TableFlags},
    output::{Output, note, or_dash},
    signals,
};

#[derive(Args)]
pub struct Arguments {
    /// Save the documents here; files that are there already are left alone
    #[arg(value_name = "DIR", conflicts_with_all = ["format", "output"])]
    folder: Option<PathBuf>,
    /// Save a PDF beside each document
    #[arg(long, requires = "folder")]
    pdf: bool,
    /// Print a CSV table in place of the list
    #[arg(long, conflicts_with_all = ["folder", "json", "format", "output"])]
    csv: bool,
    #[command(flatten)]
    table: TableFlags,
    /// Do not call the network; show what is stored
    #[arg(long)]
    no_sync: bool,
    /// Fetch again all that the network has stored since this day
    #[arg(long, value_name = "DATE", conflicts_with = "no_sync")]
    resync_from: Option<Date>,
    /// How long to wait for the sync
    #[arg(long, default_value = "10m", value_parser = duration)]
    timeout: Duration,
    /// Say that the present gaps have been dealt with
    #[arg(long, conflicts_with = "no_sync")]
    accept_gaps: bool,
    #[command(flatten)]
    filter: Filter,
    #[command(subcommand)]
    action: Option<actions::Action>,
}

#[derive(Args)]
#[command(next_help_heading = "Which invoices")]
struct Filter {
    /// Only this client's, in the sync too
    #[arg(long)]
    client: Option<ClientId>,
    /// Only those that came by this channel
    #[arg(long)]
    channel: Option<Channel>,
    /// buyer, seller, third_party or authorised
    #[arg(long)]
    role: Option<InboxRole>,
    /// Only this seller's
    #[arg(long, value_name = "ID")]
    seller: Option<TaxId>,
    /// Only this buyer's
    #[arg(long, value_name = "ID")]
    buyer: Option<TaxId>,
    /// Only those with this number
    #[arg(long)]
    number: Option<String>,
    /// Part of the number or of the seller's name, or a KSeF number
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only those issued in this month
    #[arg(long, value_name = "YYYY-MM", value_parser = super::export::month, conflicts_with_all = ["issued_from", "issued_to"])]
    month: Option<Date>,
    /// Only those issued on or after this day
    #[arg(long, value_name = "DATE")]
    issued_from: Option<Date>,
    /// Only those issued on or before this day
    #[arg(long, value_name = "DATE")]
    issued_to: Option<Date>,
    /// Only those with at least this total
    #[arg(long, value_name = "AMOUNT", allow_negative_numbers = true)]
    total_from: Option<Amount>,
    /// Only those with at most this total
    #[arg(long, value_name = "AMOUNT", allow_negative_numbers = true)]
    total_to: Option<Amount>,
    /// Only those that Kwit stored at or after this instant
    #[arg(long, value_name = "INSTANT")]
    received_since: Option<Timestamp>,
    /// Only those that are booked, or with `false` those that are not
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    booked: Option<bool>,
    /// Only those that are paid, or with `false` those that are not
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    paid: Option<bool>,
    /// Only those whose note has this in it
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

impl From<Filter> for InboxFilter {
    fn from(it: Filter) -> Self {
        Self {
            client: it.client,
            role: it.role,
            seller: it.seller,
            buyer: it.buyer,
            number: it.number,
            network_id: None,
            text: it.search,
            issued_from: it.month.or(it.issued_from),
            issued_to: it.month.map(Date::last_of_month).or(it.issued_to),
            total_from: it.total_from,
            total_to: it.total_to,
            received_since: it.received_since,
            channel: it.channel,
            booked: it.booked,
            paid: it.paid,
            note: it.note,
        }
    }
}

pub async fn run(arguments: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let Arguments { folder, pdf, csv, table, no_sync, resync_from, timeout, accept_gaps, filter, action } =
        arguments;
    if let Some(action) = action {
        return actions::run(action, filter.into(), engine, out).await;
    }
    let format = if csv { Some(TableFormat::Csv) } else { table.format()? };
    let filter = InboxFilter::from(filter);
    if let Some(client) = &filter.client {
        // A typo would otherwise give an empty inbox that looks complete.
        engine.clients(&TenantScope::Operator).get(client.clone()).await?;
    }
    // A run that fetches may well find nothing. One that only saves what is stored is an export.
    if folder.is_some() && no_sync && note_coverage(engine, &filter).await?.is_empty {
        return Ok(Exit::Refused);
    }
    let mut folder = folder.map(|path| Folder::open(path, pdf)).transpose()?;
    let stop = signals::stop_token()?;
    let mut exit = Exit::Done;
    if !no_sync {
        let options = SyncOptions { since: resync_from, accept_gaps, channel: filter.channel };
        let inbox = engine.inbox(&TenantScope::Operator);
        let gapped = if accept_gaps {
            inbox.with_gaps(filter.client.clone(), filter.channel).await?
        } else {
            Vec::new()
        };
        let asked = inbox.sync_now(filter.client.clone(), options).await;
        asked.map_err(|error| match error.slug() {
            "nothing-to-sync" => usage(
                "no credential is synchronised. Add one with `kwit credentials add --sync`, or pass --no-sync",
            ),
            "client-disabled" => usage(format!("{error} Enable it, or pass --no-sync to see what it has")),
            "client-required" => usage("several clients have gaps; say whose you accept with --client"),
            "invalid-date" => usage("--resync-from must be a day in 2020 or later"),
            _ => error.into(),
        })?;
        gapped.iter().for_each(sync::report_accepted);
        exit = sync::finish(engine, filter.client.as_ref(), timeout, &stop).await?;
        if folder.is_some() {
            note_coverage(engine, &filter).await?;
        }
    }

    if let Some(format) = format {
        if note_coverage(engine, &filter).await?.is_empty {
            return Ok(if exit == Exit::Done { Exit::Refused } else { exit });
        }
        let file = engine.inbox(&TenantScope::Operator).table(filter, format).await?;
        if csv {
            files::save(file.pieces, Path::new("-")).await?
        } else {
            table.save(file, out).await?
        }
        return Ok(exit);
    }
    let mut paging = Paging::first(Paging::MAX_LIMIT);
    while !stop.is_cancelled() {
        let page = engine.inbox(&TenantScope::Operator).list(filter.clone(), paging.clone()).await?;
        match &mut folder {
            Some(folder) => folder.save(engine, &page.items, out, &stop).await?,
            None => list(&page.items, out),
        }
        let Some(next) = page.next else { break };
        paging.cursor = Some(next);
    }
    folder.iter().for_each(Folder::sum_up);
    Ok(if stop.is_cancelled() && exit == Exit::Done { Exit::UnderWay } else { exit })
}

/// Says what the table or the folder leaves out.
async fn note_coverage(engine: &Engine, filter: &InboxFilter) -> Result<Coverage> {
    let coverage = engine.inbox(&TenantScope::Operator).coverage(filter.clone()).await?;
    coverage.notes().iter().for_each(note);
    Ok(coverage)
}

fn list(invoices: &[ReceivedInvoice], out: Output) {
    out.table(
        invoices,
        ["ISSUED", "NUMBER", "SELLER", "TOTAL", "CURRENCY", "NETWORK ID", "ID", "WARNINGS"],
        |invoice| {
            let it = &invoice.particulars;
            [
                or_dash(it.issue_date),
                or_dash(it.number.as_ref()),
                or_dash(
                    it.seller
                        .name
                        .clone()
                        .or(it.seller.tax_id.as_ref().map(TaxId::to_string))
                        .or(it.sent_from.clone()),
                ),
                or_dash(it.total),
                or_dash(it.currency.as_ref()),
                or_dash(invoice.network_id.as_ref()),
                invoice.id.to_string(),
                it.warnings.iter().take(3).map(|it| &*it.rule).collect::<Vec<_>>().join(" "),
            ]
        },
    );
}
