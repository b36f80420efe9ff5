//! The files that list many things: the tables of invoices, and other records as JSON Lines.

use std::collections::VecDeque;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use kwit_core::ClientId;
use kwit_store::{InboxFilter, InvoiceFilter, Page, Paging, SourceFilter, Tx};
use serde::Serialize;

use super::{LongFile, UNWRITABLE};
use crate::{Engine, ExportFormat, Result, TableFormat, TenantScope};

type ReadPage<T> = fn(&mut Tx<'_>, &ClientId, &Paging) -> kwit_store::Result<Page<T>>;

pub(super) async fn all(engine: &Engine, client: &ClientId) -> Result<VecDeque<LongFile>> {
    let (tenant, mut files) = (TenantScope::Client(client.clone()), VecDeque::new());
    for (export, table) in [(ExportFormat::Xlsx, TableFormat::Xlsx), (ExportFormat::Csv, TableFormat::Csv)] {
        let sent = engine.invoices(&tenant).export(InvoiceFilter::default(), export).await?;
        let received = engine.inbox(&tenant).table(InboxFilter::default(), table).await?;
        files.push_back(LongFile { name: format!("sent.{table}"), parts: sent.into_stream() });
        files.push_back(LongFile { name: format!("received.{table}"), parts: received.pieces });
    }
    files.extend(
        stored(engine, client, "filed-elsewhere", |tx, client, paging| tx.foreign_filings_of(client, paging))
            .await?,
    );
    files.extend(
        stored(engine, client, "month-end-notes", |tx, client, _| tx.month_end_notes_of(client)).await?,
    );
    files.extend(
        stored(engine, client, "payment-identifiers", |tx, client, paging| {
            tx.client_identifiers(client, paging)
        })
        .await?,
    );
    // These say what became of each document of a billing system, also of those that never became an invoice.
    for source in engine.networks.sources.iter().map(|source| source.name()).collect::<Vec<_>>() {
        let (engine, tenant) = (engine.clone(), tenant.clone());
        let page = move |paging| {
            let (engine, tenant) = (engine.clone(), tenant.clone());
            async move { engine.sources(&tenant).documents(source, SourceFilter::default(), paging).await }
        };
        files.extend(json_lines(source, page).await?);
    }
    Ok(files)
}

async fn stored<T: Serialize + Send + 'static>(
    engine: &Engine,
    client: &ClientId,
    stem: &str,
    read: ReadPage<T>,
) -> Result<Option<LongFile>> {
    let (engine, client) = (engine.clone(), client.clone());
    let page = move |paging| {
        let (engine, client) = (engine.clone(), client.clone());
        async move { engine.read(move |_, tx| Ok(read(tx, &client, &paging)?)).await }
    };
    json_lines(stem, page).await
}

/// `None` if the list is empty.
async fn json_lines<T: Serialize, F: Future<Output = Result<Page<T>>> + Send + 'static>(
    stem: &str,
    page: impl Fn(Paging) -> F + Send + 'static,
) -> Result<Option<LongFile>> {
    if page(Paging::first(1)).await?.items.is_empty() {
        return Ok(None);
    }
    let pages = stream::try_unfold(Some(Paging::first(Paging::MAX_LIMIT)), move |paging| {
        let coming = paging.map(&page);
        async move {
            let Some(coming) = coming else { return Ok(None) };
            let (Page { items, next }, mut lines) = (coming.await?, Vec::new());
            for item in items {
                serde_json::to_writer(&mut lines, &item).map_err(|_| UNWRITABLE)?;
                lines.push(b'\n');
            }
            let paging = next.map(|cursor| Paging { cursor: Some(cursor), limit: Some(Paging::MAX_LIMIT) });
            Ok(Some((Bytes::from(lines), paging)))
        }
    });
    Ok(Some(LongFile { name: format!("{stem}.jsonl"), parts: pages.boxed() }))
}
