//! `kwit peppol-report`: the messages that Kwit sent as an access point, for a provider's monthly reports.

use std::io::Write;

use anyhow::{Context, Result};
use clap::Args;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use kwit_core::{Channel, InvoiceId, Proof, State};
use kwit_engine::{
    Engine, InvoiceFilter, Paging, TenantScope,
    table::{self, Column, text},
};
use kwit_networks::ReportingItem;

use super::export::month;
use crate::{exit::Exit, output::note};

#[derive(Args)]
pub struct Arguments {
    /// The month in which they were sent, in UTC
    #[arg(long, value_name = "YYYY-MM", value_parser = month)]
    month: Date,
}

struct Row {
    sent_at: Timestamp,
    invoice: InvoiceId,
    proof: Option<Proof>,
    item: ReportingItem,
}

const COLUMNS: &[Column<Row>] = &[
    ("sent_at", |it| it.sent_at.to_string()),
    ("transport_protocol", |it| text(Some(it.item.transport_protocol))),
    ("document_type_scheme", |it| text(Some(it.item.document_type.0))),
    ("document_type", |it| text(Some(&it.item.document_type.1))),
    ("process_scheme", |it| text(Some(it.item.process.0))),
    ("process", |it| text(Some(&it.item.process.1))),
    ("end_user_country", |it| text(Some(&it.item.country))),
    ("end_user", |it| text(Some(&it.item.end_user))),
    ("message_id", |it| text(Some(&it.item.message_id))),
    ("invoice", |it| text(Some(it.invoice))),
    ("proof", |it| text(it.proof)),
];

pub async fn run(Arguments { month }: Arguments, engine: &Engine) -> Result<Exit> {
    let (mut out, mut sent) = (std::io::stdout(), std::collections::HashSet::new());
    out.write_all(&table::write(COLUMNS, [].iter(), true)?)?;
    // An invoice changes when it is sent, so none that was sent in the month is older than this.
    let updated_since = Some(TimeZone::UTC.to_timestamp(month.into())?);
    for channel in [Channel::Peppol, Channel::DeXrechnung] {
        let (state, channel) = (Some(State::Accepted), Some(channel));
        let filter = InvoiceFilter { state, channel, updated_since, ..InvoiceFilter::default() };
        let mut paging = Some(Paging::first(Paging::MAX_LIMIT));
        while let Some(asked) = paging.take() {
            let page = engine.invoices(&TenantScope::Operator).list(filter.clone(), asked).await?;
            paging = page.next.map(|cursor| Paging { cursor: Some(cursor), limit: Some(Paging::MAX_LIMIT) });
            for invoice in page.items {
                // One that changes meanwhile is listed again.
                let row = row(engine, invoice.id, month).await?.filter(|it| sent.insert(it.invoice));
                out.write_all(&table::write(COLUMNS, row.iter(), false)?)?;
            }
        }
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
