//! Moves the rows of release 0.1's tables into those of migration 13.
//!
//! Each chunk is a transaction that also deletes the old rows. An upgrade that is cut short therefore
//! carries on where it stopped, and the space that one chunk frees is used by the next.
//!
//! The SQL here names the columns as migration 13 left them, and must not follow later migrations.

use std::{collections::BTreeMap, num::NonZero, time::Duration};

use jiff::Timestamp;
use kwit_core::{Channel, ClientId, Corrected, Figures, Party, connector::Particulars};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{Json, Packed, SearchedId, Value, folded, migrations::SETS_OLD_TABLES_ASIDE};
use crate::{
    AccountKey, Error, InvoiceKey, Result, Tx,
    inbox::{ReceivedKey, supplier_of},
    invoices::searched_words,
};

/// How often a server of any earlier release reports to the store.
const OLD_HEARTBEAT: Duration = Duration::from_secs(20);

const CHUNK_INVOICES: usize = 2000;
const CHUNK_BYTES: u64 = 16_000_000;

/// The columns that go unchanged from `old_invoices` to `invoices`.
const UNCHANGED: &str =
    "id, client, channel, seller, kind, issue_date, upload_id, lot, content_hash, deadline_at,
    created_at, sha256, size";
const UNCHANGED_COUNT: usize = 13;

/// What an upgrade needs from the program around the store.
pub struct Upgrade<'a> {
    pub readers: Readers,
    /// Is told how many invoices have been converted, and of how many.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

/// How old documents are read for what was not stored with them.
#[derive(Clone, Copy)]
pub struct Readers {
    pub sent: ReadFigures,
    /// Is given the document, what is known of it, and when it was received.
    pub received: fn(&[u8], Particulars, Timestamp) -> Particulars,
}

impl Readers {
    /// Where there is nothing to convert.
    pub(crate) const FOR_EMPTY_STORE: Self =
        Self { sent: |_| Figures::default(), received: |_, known, _| known };
}

type ReadFigures = fn(&OldInvoice) -> Figures;

/// An invoice that was stored without its [`Figures`].
pub struct OldInvoice {
    pub channel: Channel,
    pub created_at: Timestamp,
    /// `None` while a correction waits for its original.
    pub document: Option<Vec<u8>>,
    /// The JSON that it was made from, if it was.
    pub source: Option<Vec<u8>>,
}

struct Sent {
    key: InvoiceKey,
    account: AccountKey,
    number: String,
    external_id: Option<String>,
    details: String,
    old: OldInvoice,
    receipt: Option<(String, Vec<u8>)>,
    unchanged: Vec<Value<'static>>,
}

/// What is worked out for a [`Sent`].
struct Converted {
    details: String,
    named: Named,
    /// The document, its source and its receipt.
    packed: [Option<Packed>; 3],
}

#[derive(Deserialize)]
struct Named {
    buyer: Party,
    #[serde(default)]
    corrects: Vec<Corrected>,
}

impl Tx<'_> {
    /// How many sent and received invoices an upgrade has yet to convert.
    pub(crate) fn invoices_to_convert(&mut self) -> Result<u64> {
        let (sent, received) = match self.format()? {
            SETS_OLD_TABLES_ASIDE => ("old_invoices", "old_inbox"),
            1..SETS_OLD_TABLES_ASIDE => ("invoices", "inbox"),
            _ => return Ok(0),
        };
        self.sure_value(
            &format!("SELECT (SELECT COUNT(*) FROM {sent}) + (SELECT COUNT(*) FROM {received})"),
            &[],
        )
    }

    /// Refuses to change the tables under a node of the earlier release, which would then fail on every invoice.
    pub(super) fn check_no_node_is_running(&mut self) -> Result<()> {
        let is_leased =
            self.any("SELECT 1 FROM accounts WHERE leased = 1 AND due_at > ?1 LIMIT 1", params![self.now()])?;
        if is_leased || self.server_seen_within(OLD_HEARTBEAT * 2)? {
            Err(Error::EarlierReleaseRunning)
        } else {
            Ok(())
        }
    }

    /// [`Tx::mark_restored`] for the backup of a store that has not been upgraded.
    pub(super) fn mark_old_format_restored(&mut self, backed_up_at: Timestamp) -> Result<()> {
        self.add_restore(backed_up_at)?;
        self.run(
            "UPDATE invoices SET maybe_filed = 1
             WHERE state <> 'accepted' AND state NOT IN ('rejected', 'cancelled', 'resolved')",
            &[],
        )
    }

    /// Converts a chunk and says how many invoices it had. `None` once nothing is left.
    pub(super) fn convert_some(&mut self, read: Readers) -> Result<Option<u64>> {
        // Starting after the last chunk spares PostgreSQL a walk through the rows that it has deleted.
        let after = self.value("SELECT MAX(key) FROM invoices", &[])?.unwrap_or(0);
        let sizes =
            "SELECT key, size + COALESCE((SELECT LENGTH(bytes) FROM old_receipts WHERE invoice = key), 0)
            FROM old_invoices WHERE key > ?1 ORDER BY key LIMIT ?2";
        if let Some(last) = self.end_of_chunk(sizes, after)? {
            return self.convert_sent(after, last, read.sent).map(Some);
        }
        let sizes = "SELECT invoice, (SELECT LENGTH(bytes) FROM inbox_documents d WHERE d.invoice = old_inbox.invoice)
            FROM old_inbox WHERE invoice > ?1 ORDER BY invoice LIMIT ?2";
        if let Some(last) = self.end_of_chunk(sizes, 0)? {
            return self.convert_received(last, read).map(Some);
        }
        Ok(self.convert_session_receipts()?.then_some(0))
    }

    /// The last key of the next chunk, from a query that gives keys and sizes.
    fn end_of_chunk(&mut self, sizes: &str, after: i64) -> Result<Option<i64>> {
        let rows = self.rows(sizes, params![after, CHUNK_INVOICES], |row| Ok((row.take()?, row.take()?)))?;
        let mut bytes = 0;
        let fitting = rows.into_iter().take_while(|&(_, size): &(i64, u64)| {
            let has_room = bytes < CHUNK_BYTES;
            bytes += size;
            has_room
        });
        Ok(fitting.last().map(|(key, _)| key))
    }

    fn convert_sent(&mut self, after: i64, last: i64, read: ReadFigures) -> Result<u64> {
        let sql = format!(
            "SELECT key, account, number, external_id, details, channel, created_at, d.bytes, source, media_type,
                 r.bytes, {UNCHANGED}
             FROM old_invoices LEFT JOIN old_documents d ON d.invoice = key LEFT JOIN old_receipts r ON r.invoice = key
             WHERE key > ?1 AND key <= ?2 ORDER BY key"
        );
        let chunk = self.rows(&sql, params![after, last], |row| {
            Ok(Sent {
                key: row.take()?,
                account: row.take()?,
                number: row.take()?,
                external_id: row.take()?,
                details: row.take()?,
                old: OldInvoice {
                    channel: row.take()?,
                    created_at: row.take()?,
                    document: row.take()?,
                    source: row.take()?,
                },
                receipt: row.take::<Option<_>>()?.zip(row.take()?),
                unchanged: (0..UNCHANGED_COUNT)
                    .map(|_| row.value().map(Value::into_owned))
                    .collect::<Result<_>>()?,
            })
        })?;
        let converted = on_all_cores(&chunk, |it| it.convert(read))?;

        // The old rows go first, so that the new ones take their place in the file.
        self.convert_states(after, last)?;
        for (table, key) in [
            ("old_invoices", "key"),
            ("old_documents", "invoice"),
            ("old_receipts", "invoice"),
            ("undelivered", "invoice"),
        ] {
            self.run(&format!("DELETE FROM {table} WHERE {key} > ?1 AND {key} <= ?2"), params![after, last])?;
        }
        let columns = "key, account, number, external_id, folded_external_id, buyer, buyer_country, details";
        let insert = super::insert_sql("invoices", &format!("{columns}, {UNCHANGED}"));
        for (it, Converted { details, named, packed: [document, source, receipt] }) in
            chunk.iter().zip(&converted)
        {
            let (buyer, external) =
                (SearchedId::of(named.buyer.tax_id.as_ref()), it.external_id.as_deref().map(folded));
            let changed: &[Value<'_>] = params![
                it.key,
                it.account,
                it.number,
                it.external_id,
                external,
                buyer.national,
                buyer.country,
                details
            ];
            self.append(&insert, &[changed, &it.unchanged].concat())?;
            let words = searched_words(&it.number, &named.buyer);
            self.append("INSERT INTO invoice_words VALUES (?1, ?2, ?3)", params![it.key, it.account, words])?;
            self.append("INSERT INTO documents VALUES (?1, ?2, ?3)", params![it.key, document, source])?;
            if let Some((media_type, _)) = &it.receipt {
                self.append(
                    "INSERT INTO receipts VALUES (?1, ?2, ?3)",
                    params![it.key, media_type, receipt],
                )?;
            }
            self.add_references(it.account, it.key, &named.corrects)?;
        }
        self.connection.set_last_key("invoices", last)?;
        Ok(chunk.len() as u64)
    }

    fn convert_states(&mut self, after: i64, last: i64) -> Result<()> {
        const SHARED: &str = "key, state, version, updated_at, problem, extended_deadline_at, network_id, proof,
            accepted_at, marked_offline, receipt_ready, shipment, session, attempts, failures, unsent_rounds, handed_at,
            maybe_filed, holds_number, superseded";
        self.run(
            &format!(
                "INSERT INTO outbox SELECT {SHARED}, next_attempt_at, hold, awaits, trouble_since,
                     i.account, i.client, i.channel, i.lot, i.issue_date, i.deadline_at, created_at,
                     u.deadline_at, u.kind, code, care_at, look_at, stage_told, care_told
                 FROM undelivered u JOIN old_invoices i ON key = invoice WHERE invoice > ?1 AND invoice <= ?2"
            ),
            params![after, last],
        )?;
        self.run(
            &format!(
                "INSERT INTO verdicts SELECT {SHARED}, CASE WHEN accepted_at >= deadline_at THEN issue_date END
                 FROM old_invoices
                 WHERE key > ?1 AND key <= ?2 AND NOT EXISTS (SELECT 1 FROM undelivered WHERE invoice = key)"
            ),
            params![after, last],
        )
    }

    fn convert_received(&mut self, last: i64, read: Readers) -> Result<u64> {
        let chunk: Vec<(ReceivedKey, ClientId, Particulars, Timestamp, Vec<u8>)> = self.rows(
            "SELECT key, client, particulars, received_at, bytes
             FROM old_inbox old JOIN inbox ON key = old.invoice JOIN inbox_documents d ON d.invoice = key
             WHERE old.invoice <= ?1 ORDER BY key",
            params![last],
            |row| Ok((row.take()?, row.take()?, row.json()?, row.take()?, row.take()?)),
        )?;
        let reread =
            on_all_cores(&chunk, |(.., known, at, bytes)| Ok((read.received)(bytes, known.clone(), *at)))?;
        for ((key, client, ..), it) in chunk.iter().zip(reread) {
            let buyer = SearchedId::of(it.buyer.tax_id.as_ref());
            let [number, seller_name] = [&it.number, &it.seller.name].map(|text| text.as_deref().map(folded));
            self.run(
                "UPDATE inbox SET particulars = ?2, number = ?3, seller_name = ?4, buyer = ?5, buyer_country = ?6,
                     supplier = ?7, booking = ?8
                 WHERE key = ?1",
                params![key, Json(&it), number, seller_name, buyer.national, buyer.country, supplier_of(&it), Json(&it.booking)],
            )?;
            // Nothing says which of them were paid, and a warning on every usual account would soon be ignored.
            self.trust_accounts(client, &it, None)?;
            self.link_corrections(*key, client, &it)?;
        }
        self.run("DELETE FROM old_inbox WHERE invoice <= ?1", params![last])?;
        Ok(chunk.len() as u64)
    }

    /// Says whether there were any.
    fn convert_session_receipts(&mut self) -> Result<bool> {
        let names: Vec<(AccountKey, String)> = self.rows(
            "SELECT account, session FROM old_session_receipts LIMIT ?1",
            params![CHUNK_INVOICES],
            |row| Ok((row.take()?, row.take()?)),
        )?;
        let mut bytes = 0;
        for (account, session) in &names {
            let (media_type, receipt): (String, Vec<u8>) = self
                .row(
                    "DELETE FROM old_session_receipts WHERE account = ?1 AND session = ?2 RETURNING media_type, bytes",
                    params![account, session],
                    |row| Ok((row.take()?, row.take()?)),
                )?
                .ok_or(Error::Corrupt("a session's receipt"))?;
            let sql = "INSERT INTO session_receipts VALUES (?1, ?2, ?3, ?4)";
            self.run(sql, params![account, session, media_type, Packed::of(&receipt)?])?;
            bytes += receipt.len() as u64;
            if bytes >= CHUNK_BYTES {
                break;
            }
        }
        Ok(!names.is_empty())
    }
}

impl Sent {
    fn convert(&self, read: ReadFigures) -> Result<Converted> {
        let Figures { amounts, due_date, booking } = read(&self.old);
        let with_figures = || {
            let mut details: BTreeMap<&str, Box<RawValue>> = serde_json::from_str(&self.details)?;
            details.extend([
                ("amounts", to_raw_value(&amounts)?),
                ("due_date", to_raw_value(&due_date)?),
                ("booking", to_raw_value(&booking)?),
            ]);
            serde_json::Result::Ok((serde_json::to_string(&details)?, serde_json::from_str(&self.details)?))
        };
        let (details, named) = with_figures().map_err(|_| Error::Corrupt("an invoice's details"))?;
        let receipt = self.receipt.as_ref().map(|(_, bytes)| &bytes[..]);
        let [document, source, receipt] = [self.old.document.as_deref(), self.old.source.as_deref(), receipt]
            .map(|bytes| bytes.map(Packed::of).transpose());
        Ok(Converted { details, named, packed: [document?, source?, receipt?] })
    }
}

fn on_all_cores<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    std::thread::scope(|scope| {
        let parts = items.chunks(items.len().div_ceil(cores).max(1));
        let threads: Vec<_> =
            parts.map(|part| scope.spawn(|| part.iter().map(&work).collect::<Vec<_>>())).collect();
        let failed = |_| vec![Err(Error::Corrupt("a document"))];
        threads.into_iter().flat_map(|thread| thread.join().unwrap_or_else(failed)).collect()
    })
}
