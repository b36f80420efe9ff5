//! `kwit peppol-report`: the messages that Kwit sent as an access point, for a provider's monthly reports.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use futures_util::stream;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use kwit_core::{Cell, Channel, InvoiceId, Proof, State};
use kwit_engine::{Column, Engine, InvoiceFilter, Paging, TableFormat, TablePart, TenantScope};
use kwit_networks::ReportingItem;

use super::export::month;
use crate::{
    exit::Exit,
    files::{self, TableFlags},
    output::{Output, note},
};

#[derive(Args)]
pub struct Arguments {
    /// The month in which they were sent, in UTC
    #[arg(long, value_name = "YYYY-MM", value_parser = month)]
    month: Date,
    #[command(flatten)]
    table: TableFlags,
}

struct Row {
    sent_at: Timestamp,
    invoice: InvoiceId,
    proof: Option<Proof>,
    item: ReportingItem,
}

const COLUMNS: &[Column<Row>] = &[
    ("sent_at", |it| it.sent_at.into()),
    ("transport_protocol", |it| Cell::text(Some(it.item.transport_protocol))),
    ("document_type_scheme", |it| Cell::text(Some(it.item.document_type.0))),
    ("document_type", |it| Cell::text(Some(&it.item.document_type.1))),
    ("process_scheme", |it| Cell::text(Some(it.item.process.0))),
    ("process", |it| Cell::text(Some(&it.item.process.1))),
    ("end_user_country", |it| Cell::text(Some(&it.item.country))),
    ("end_user", |it| Cell::text(Some(&it.item.end_user))),
    ("message_id", |it| Cell::text(Some(&it.item.message_id))),
    ("invoice", |it| Cell::text(Some(it.invoice))),
    ("proof", |it| Cell::text(it.proof)),
];

pub async fn run(Arguments { month, table }: Arguments, engine: &Engine, out: Output) -> Result<Exit> {
    let (format, mut sent) = (table.format()?, std::collections::HashSet::new());
    let mut parts = vec![TablePart::sheet("Messages", COLUMNS)];
    // An invoice changes when it is sent, so none that was sent in the month is older than this.
    let updated_since = Some(TimeZone::UTC.to_timestamp(month.into())?);
    for channel in [Channel::Peppol, Channel::DeXrechnung] {
        let (state, channel) = (Some(State::Accepted), Some(channel));
        let filter =
            InvoiceFilter { state, channel, updated_since, with_copies: true, ..InvoiceFilter::default() };
        let mut paging = Some(Paging::first(Paging::MAX_LIMIT));
        while let Some(asked) = paging.take() {
            let page = engine.invoices(&TenantScope::Operator).list(filter.clone(), asked).await?;
            paging = page.next.map(|cursor| Paging { cursor: Some(cursor), limit: Some(Paging::MAX_LIMIT) });
            let mut rows = Vec::new();
            for invoice in page.items {
                // One that changes meanwhile is listed again.
                rows.extend(row(engine, invoice.id, month).await?.filter(|it| sent.insert(it.invoice)));
            }
            parts.push(TablePart::rows(COLUMNS, &rows, |_| TimeZone::UTC));
        }
    }
    let (stem, parts) =
        (format!("peppol-report_{}", month.strftime("%Y-%m")), stream::iter(parts.into_iter().map(Ok)));
    let file =
        engine.table_file(TenantScope::Operator, (&stem, format.unwrap_or(TableFormat::Csv)), parts)?;
    match format {
        Some(_) => table.save(file, out).await?,
        None => files::save(file.pieces, Path::new("-")).await?,
    }
    note(format!("Messages sent by direct AS4 in {}: {}.", month.strftime("%Y-%m"), sent.len()));
    Ok(Exit::Done)
}

async fn row(engine: &Engine, id: InvoiceId, month: Date) -> Result<Option<Row>> {
    let invoices = engine.invoices(&TenantScope::Operator);
    let detail = invoices.get(id).await?;
    let in_month = |at| TimeZone::UTC.to_datetime(at).date().first_of_month() == month;
    let attempt = detail.attempts.last().filter(|it| in_month(it.started_at));
    let message =
        attempt.and_then(|it| Some((ReportingItem::message_id(it.session.as_deref()?)?, it.started_at)));
    let Some((message_id, sent_at)) = message else { return Ok(None) };
    let (invoice, document) = invoices.document(id).await?;
    let item =
        ReportingItem::new(message_id, &document).with_context(|| format!("invoice {id} cannot be read"))?;
    Ok(Some(Row { sent_at, invoice: id, proof: invoice.proof, item }))
}
