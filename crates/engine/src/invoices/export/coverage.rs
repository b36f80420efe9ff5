//! What an export leaves out. Sent and received invoices are exported apart, and somebody who wants
//! all of a client's month must not take either half for the whole.

use jiff::civil::Date;
use kwit_core::ClientId;
use kwit_store::{InboxFilter, InvoiceFilter, Paging, Tx};
use serde::Serialize;

use super::ExportFormat;
use crate::{Error, Result};

/// How much of its client's period an export holds, counted as it begins.
#[derive(Debug, Clone)]
pub struct Coverage {
    /// It has not one invoice's document or row.
    pub is_empty: bool,
    pub left_out: LeftOut,
    pub period: Period,
}

/// How many of each thing an export lacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    /// The period's received invoices, in an export of sent ones.
    pub received: u64,
    /// The period's sent invoices, in an export of received ones.
    pub sent: u64,
    /// Those that have not been written, as of a correction that waits for its original's number.
    pub documents: u64,
    /// Those of invoices that are accepted or may yet be.
    pub receipts: u64,
}

/// The filters that sent and received invoices share.
#[derive(Debug, Clone)]
pub struct Period {
    client: Option<ClientId>,
    issued_from: Option<Date>,
    issued_to: Option<Date>,
}

impl Coverage {
    pub(super) fn of_sent(tx: &mut Tx<'_>, filter: &InvoiceFilter, format: ExportFormat) -> Result<Self> {
        let period = Period::checked(tx, filter.client.clone(), filter.issued_from, filter.issued_to)?;
        let counts = tx.export_counts(filter)?;
        let (documents, receipts) = match format {
            ExportFormat::Zip => (counts.without_document, counts.without_receipt),
            ExportFormat::Csv | ExportFormat::PolishCsv | ExportFormat::Xlsx => (0, 0),
        };
        let received = tx.received_count(period.client.as_ref(), period.issued_from, period.issued_to)?;
        let left_out = LeftOut { received, sent: 0, documents, receipts };
        Ok(Self { is_empty: counts.invoices == documents, left_out, period })
    }

    pub(crate) fn of_received(tx: &mut Tx<'_>, filter: &InboxFilter) -> Result<Self> {
        let period = Period::checked(tx, filter.client.clone(), filter.issued_from, filter.issued_to)?;
        let Period { client, issued_from, issued_to } = period.clone();
        let sent =
            tx.export_counts(&InvoiceFilter { client, issued_from, issued_to, ..InvoiceFilter::default() })?;
        let is_empty = tx.inbox(filter, &Paging::first(1))?.items.is_empty();
        Ok(Self { is_empty, left_out: LeftOut { sent: sent.invoices, ..LeftOut::default() }, period })
    }

    /// A line for each thing that is left out, with where to get it. None if the export is whole.
    pub fn notes(&self) -> Vec<String> {
        let LeftOut { received, sent, documents, receipts } = self.left_out;
        let (flags, query) = (self.period.flags(), self.period.query());
        let notes = [
            (
                received,
                format!(
                    "Received invoices that are not in this export: {received}. `kwit inbox DIR --no-sync{flags}` \
                     saves them, and `GET /inbox/export{query}` is their table."
                ),
            ),
            (
                sent,
                format!(
                    "Sent invoices that are not in this export: {sent}. `kwit export{flags}` or \
                     `GET /export{query}` gives them."
                ),
            ),
            (
                documents,
                format!(
                    "Invoices with no document in this export: {documents}. A correction's is written only \
                     once its original has a number."
                ),
            ),
            (
                receipts,
                format!(
                    "Invoices with no receipt in this export: {receipts}. They are not accepted yet, their \
                     receipt has not come, or a person marked them as filed. The table's `receipt_ready` shows which."
                ),
            ),
        ];
        let empty = self.is_empty.then(|| "There is nothing to export for these filters.".to_owned());
        empty
            .into_iter()
            .chain(notes.into_iter().filter(|(count, _)| *count > 0).map(|(_, note)| note))
            .collect()
    }
}

impl Period {
    /// A misspelt client would otherwise give an empty export.
    fn checked(
        tx: &mut Tx<'_>,
        client: Option<ClientId>,
        issued_from: Option<Date>,
        issued_to: Option<Date>,
    ) -> Result<Self> {
        if let Some(name) = &client {
            tx.client(name)?.ok_or_else(|| Error::UnknownClient(name.clone()))?;
        }
        Ok(Self { client, issued_from, issued_to })
    }

    /// Such as `?client=acme&issued_from=2027-01-01`, or nothing. No value needs escaping.
    pub fn query(&self) -> String {
        let pairs: Vec<_> = self.filters().map(|(name, value)| format!("{name}={value}")).collect();
        if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) }
    }

    /// Each with a space in front.
    fn flags(&self) -> String {
        self.filters().map(|(name, value)| format!(" --{} {value}", name.replace('_', "-"))).collect()
    }

    fn filters(&self) -> impl Iterator<Item = (&'static str, String)> {
        let client = self.client.as_ref().map(|client| ("client", client.to_string()));
        let day = |name, day: Option<Date>| day.map(|day| (name, day.to_string()));
        [client, day("issued_from", self.issued_from), day("issued_to", self.issued_to)].into_iter().flatten()
    }
}
