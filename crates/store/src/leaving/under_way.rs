//! The work that a client has under way, apart from its undelivered invoices, which the tallies count.

use jiff::Timestamp;
use kwit_core::{ClientId, Id};

use super::tables::OF_ACCOUNTS;
use crate::{EventKind, Result, Tx, db::Json};

#[derive(Debug, Clone, Default)]
pub struct UnderWay {
    pub wanted_receipts: u64,
    /// Those that the network is still being asked about.
    pub open_shipments: u64,
    pub filing_checks: u64,
    /// Answers and payments that are being sent, or wait for a person.
    pub responses: u64,
    /// Copies that are being sent, or wait for a person. Those on their second channel count as invoices.
    pub copies: u64,
    /// Those of a connected source that have yet to be read, filed, decided on or written back.
    pub source_documents: u64,
    /// Messages and mails that a sync has listed and not finished with.
    pub inbox_items: u64,
    /// The folders that are watched for it.
    pub folders: u64,
    /// Dropped files that are refused, or are waiting to be taken.
    pub files: u64,
    /// Requests for a collective identifier that may still reach the network.
    pub identifiers: u64,
    /// The enabled webhooks that have yet to be sent some of its events, and how many.
    pub webhook_posts: Vec<(Id, u64)>,
    /// Other clients' credentials that use a login of its own.
    pub borrowers: Vec<(ClientId, Id)>,
}

impl Tx<'_> {
    pub fn under_way(&mut self, client: &ClientId) -> Result<UnderWay> {
        let mut count =
            |rows: &str| self.sure_value(&format!("SELECT COUNT(*) FROM {rows}"), params![client]);
        Ok(UnderWay {
            wanted_receipts: count(&format!("wanted_receipts WHERE {OF_ACCOUNTS}"))?,
            open_shipments: count(&format!("shipments WHERE {OF_ACCOUNTS} AND due_at IS NOT NULL"))?,
            filing_checks: count(&format!("filing_checks WHERE {OF_ACCOUNTS}"))?,
            responses: count(
                "invoice_responses WHERE client = ?1
                 AND state IN ('queued', 'sending', 'submitted', 'reconciling', 'blocked')",
            )?,
            copies: count("copies WHERE client = ?1 AND state IN ('queued', 'sending', 'blocked') AND delivery IS NULL")?,
            source_documents: count(
                "source_documents WHERE client = ?1 AND source IN (SELECT source FROM source_links WHERE client = ?1)
                 AND (due_at IS NOT NULL OR state IN ('pending', 'waiting', 'blocked'))",
            )?,
            inbox_items: count(&format!(
                "inbox_items WHERE due_at IS NOT NULL
                 AND feed IN (SELECT key FROM inbox_feeds WHERE {OF_ACCOUNTS} AND active = 1)"
            ))?,
            folders: count("watched_folders WHERE client = ?1")?,
            files: count("watched_files WHERE client = ?1 AND (care_at IS NOT NULL OR area = 'taking')")?,
            identifiers: self.sure_value(
                "SELECT COUNT(*) FROM payment_identifiers WHERE client = ?1 AND identifier IS NULL AND unsettled_until > ?2",
                params![client, self.now()],
            )?,
            webhook_posts: self.posts_to_come(client)?,
            borrowers: self.rows(
                "SELECT borrower.client, borrower.id FROM credentials lender JOIN credentials borrower ON borrower.uses = lender.id
                 WHERE lender.client = ?1 AND borrower.client <> ?1 ORDER BY 1, 2",
                params![client],
                |row| Ok((row.take()?, row.take()?)),
            )?,
        })
    }

    fn posts_to_come(&mut self, client: &ClientId) -> Result<Vec<(Id, u64)>> {
        let webhooks: Vec<(i64, Id, Json<Vec<EventKind>>, i64)> = self.rows(
            "SELECT key, id, events, last_event FROM webhooks
             WHERE disabled = 0 AND (client IS NULL OR client = ?1) ORDER BY id",
            params![client],
            |row| Ok((row.take()?, row.take()?, row.take()?, row.take()?)),
        )?;
        let mut posts = Vec::new();
        for (key, id, Json(wanted), last_event) in webhooks {
            let queued: u64 = self.sure_value(
                "SELECT COUNT(*) FROM deliveries JOIN events ON key = event
                 WHERE webhook = ?2 AND due_at IS NOT NULL AND client || '' = ?1",
                params![client, key],
            )?;
            let later: Vec<(EventKind, u64)> = self.rows(
                "SELECT kind, COUNT(*) FROM events WHERE client = ?1 AND key > ?2 GROUP BY kind",
                params![client, last_event],
                |row| Ok((row.take()?, row.take()?)),
            )?;
            let later = later.into_iter().filter(|(kind, _)| wanted.is_empty() || wanted.contains(kind));
            posts.push((id, queued + later.map(|(_, count)| count).sum::<u64>()));
        }
        posts.retain(|&(_, count)| count > 0);
        Ok(posts)
    }

    /// Whether an upload has brought the client an invoice after `since`, and has not ended. Its end clears the
    /// `last_arrival` of its accounts.
    pub fn has_open_upload(&mut self, client: &ClientId, since: Timestamp) -> Result<bool> {
        self.any(
            "SELECT 1 FROM (
                 SELECT account, upload_id, created_at FROM invoices WHERE client = ?1 ORDER BY key DESC LIMIT 1000
             ) latest JOIN accounts ON key = account
             WHERE upload_id IS NOT NULL AND created_at = last_arrival AND last_arrival > ?2 LIMIT 1",
            params![client, since],
        )
    }

    /// Whether a worker has a lease on one of its accounts, credentials, copies or sources.
    pub fn is_worked_on(&mut self, client: &ClientId) -> Result<bool> {
        self.any(
            "SELECT 1 FROM accounts WHERE client = ?1 AND leased = 1 AND due_at > ?2
             UNION ALL SELECT 1 FROM credentials WHERE client = ?1 AND upkeep_locked_until > ?2
             UNION ALL SELECT 1 FROM copy_lanes WHERE client = ?1 AND leased = 1 AND free_at > ?2
             UNION ALL SELECT 1 FROM source_links WHERE client = ?1 AND free_at > ?2",
            params![client, self.now()],
        )
    }
}
