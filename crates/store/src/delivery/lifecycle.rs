//! Lifecycle messages, on their way from a network's list into an invoice's history.

use jiff::Timestamp;
use kwit_core::{
    Invoice,
    connector::{Listing, Message, NetworkStatus, Notice},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{AccountKey, EventKind, InvoiceKey, InvoiceRecord, Result, Tx, db::Json, invoices::STATES};

row_key! {
    /// A notice's row.
    NoticeKey
}

/// Where an account stands in its network's messages.
#[derive(Debug, Clone)]
pub struct Feed {
    pub since: Timestamp,
    pub cursor: Option<String>,
    /// When an invoice was last sent, accepted or given a status.
    pub news_at: Timestamp,
    pub due_at: Option<Timestamp>,
    /// When the list was last read to its end.
    pub listed_at: Option<Timestamp>,
}

/// A notice that is not in a history yet.
#[derive(Debug, Clone)]
pub struct WaitingNotice {
    pub key: NoticeKey,
    pub notice: Notice,
    pub heard_at: Timestamp,
    pub progress: Option<String>,
}

/// An invoice, and the status that has just been reported for it.
#[derive(Serialize, ToSchema)]
pub struct InvoiceWithStatus {
    #[serde(flatten)]
    invoice: Invoice,
    status: NetworkStatus,
}

/// A status can overtake the verdict that it follows, so it waits while an invoice under its
/// number may be at the network without one.
const RIPE: &str = "FROM lifecycle_notices notice WHERE account = ?1 AND due_at IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM invoices i {outbox_of i.key} LEFT JOIN verdicts v ON v.invoice = i.key
    WHERE i.number = notice.number AND i.account = ?1 AND (COALESCE(o.shipment, v.shipment) IS NOT NULL
        OR o.maybe_filed = 1 AND o.state IN ('queued', 'blocked', 'dead_letter')))";

impl Tx<'_> {
    /// Notes that there will be something to hear about, and has the list read by `due_at`.
    pub fn expect_statuses(&mut self, account: AccountKey, due_at: Timestamp) -> Result<()> {
        self.run(
            "INSERT INTO lifecycle_feeds AS was (account, since, news_at, due_at) VALUES (?1, ?2, ?2, ?3)
             ON CONFLICT (account) DO UPDATE SET news_at = ?2,
                 due_at = CASE WHEN was.due_at < ?3 THEN was.due_at ELSE ?3 END",
            params![account, self.now(), due_at],
        )
    }

    pub fn feed(&mut self, account: AccountKey) -> Result<Option<Feed>> {
        let sql = "SELECT since, place, news_at, due_at, listed_at FROM lifecycle_feeds WHERE account = ?1";
        self.row(sql, params![account], |row| {
            Ok(Feed {
                since: row.take()?,
                cursor: row.take()?,
                news_at: row.take()?,
                due_at: row.take()?,
                listed_at: row.take()?,
            })
        })
    }

    pub fn schedule_feed(&mut self, account: AccountKey, due_at: Option<Timestamp>) -> Result<()> {
        self.run("UPDATE lifecycle_feeds SET due_at = ?2 WHERE account = ?1", params![account, due_at])
    }

    /// Stores the cursor, and those of the messages that are new.
    pub fn add_listing(&mut self, account: AccountKey, listing: &Listing) -> Result<()> {
        for message in &listing.messages {
            self.run(
                "INSERT INTO lifecycle_messages (account, id, at, tries, due_at) VALUES (?1, ?2, ?3, 0, ?4)
                 ON CONFLICT DO NOTHING",
                params![account, message.id, message.at, self.now()],
            )?;
        }
        self.run(
            "UPDATE lifecycle_feeds SET place = ?2, listed_at = COALESCE(?3, listed_at) WHERE account = ?1",
            params![account, listing.cursor, (!listing.more).then_some(self.now())],
        )
    }

    /// Whether a listed message has yet to be tried, or a notice to be applied.
    pub fn has_unread_statuses(&mut self, account: AccountKey) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM lifecycle_messages WHERE account = ?1 AND due_at IS NOT NULL AND tries = 0
             UNION ALL SELECT 1 {RIPE} AND due_at <= ?2 LIMIT 1"
        );
        self.any(&sql, params![account, self.now()])
    }

    /// For a message that came among the incoming documents. Says whether it is new.
    pub fn note_message(&mut self, account: AccountKey, message: &Message) -> Result<bool> {
        self.any(
            "INSERT INTO lifecycle_messages (account, id, at, tries) VALUES (?1, ?2, ?3, 0)
             ON CONFLICT DO NOTHING RETURNING key",
            params![account, message.id, message.at],
        )
    }

    /// Those that are due, each with how often it has been asked for in vain.
    pub fn unread_messages(&mut self, account: AccountKey, limit: u32) -> Result<Vec<(Message, u32)>> {
        self.rows(
            "SELECT id, at, tries FROM lifecycle_messages WHERE account = ?1 AND due_at <= ?2
             ORDER BY due_at, key LIMIT ?3",
            params![account, self.now(), limit],
            |row| Ok((Message { id: row.take()?, at: row.take()? }, row.take()?)),
        )
    }

    /// With no `due_at`, it has been read.
    pub fn schedule_message(
        &mut self,
        account: AccountKey,
        message: &Message,
        due_at: Option<Timestamp>,
        tries: u32,
    ) -> Result<()> {
        self.run(
            "UPDATE lifecycle_messages SET due_at = ?3, tries = ?4 WHERE account = ?1 AND id = ?2",
            params![account, message.id, due_at, tries],
        )
    }

    pub fn add_notice(&mut self, account: AccountKey, notice: &Notice) -> Result<()> {
        self.run(
            "INSERT INTO lifecycle_notices (account, number, notice, heard_at, due_at) VALUES (?1, ?2, ?3, ?4, ?4)",
            params![account, notice.number, Json(notice), self.now()],
        )
    }

    pub fn ripe_notices(&mut self, account: AccountKey, limit: u32) -> Result<Vec<WaitingNotice>> {
        let sql = format!(
            "SELECT key, notice.notice, heard_at, progress {RIPE} AND due_at <= ?2 ORDER BY due_at, key LIMIT ?3"
        );
        self.rows(&sql, params![account, self.now(), limit], |row| {
            Ok(WaitingNotice {
                key: row.take()?,
                notice: row.json()?,
                heard_at: row.take()?,
                progress: row.take()?,
            })
        })
    }

    pub fn postpone_notice(
        &mut self,
        key: NoticeKey,
        due_at: Timestamp,
        progress: Option<&str>,
    ) -> Result<()> {
        self.run(
            "UPDATE lifecycle_notices SET due_at = ?2, progress = ?3 WHERE key = ?1",
            params![key, due_at, progress],
        )
    }

    /// Ties the notice to the invoice's latest version, and publishes its status.
    pub fn settle_notice(&mut self, waiting: &WaitingNotice, about: &InvoiceRecord) -> Result<()> {
        let (key, it) = (waiting.key, &about.invoice);
        let data = InvoiceWithStatus { invoice: it.clone(), status: waiting.notice.status.clone() };
        self.publish(
            format!("{}-{}-status", it.id, it.version),
            Some(&it.client),
            EventKind::InvoiceStatus,
            &data,
        )?;
        self.run(
            "UPDATE lifecycle_notices SET due_at = NULL, progress = NULL, invoice = ?2, version = ?3 WHERE key = ?1",
            params![key, about.key, about.invoice.version],
        )
    }

    /// For a notice that is about none of the account's invoices. It is kept only if one of them
    /// has its number, and so may yet turn out to be meant.
    pub fn shelve_notice(&mut self, key: NoticeKey) -> Result<()> {
        self.run("UPDATE lifecycle_notices SET due_at = NULL WHERE key = ?1", params![key])?;
        self.run(
            "DELETE FROM lifecycle_notices WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM invoices
                 WHERE number = lifecycle_notices.number AND account = lifecycle_notices.account)",
            params![key],
        )
    }

    /// Has those that were shelved under the invoice's number looked at again.
    pub fn unshelve_notices(&mut self, record: &InvoiceRecord) -> Result<()> {
        self.run(
            "UPDATE lifecycle_notices SET due_at = heard_at
             WHERE account = ?1 AND number = ?2 AND invoice IS NULL AND due_at IS NULL",
            params![record.account, record.invoice.number],
        )
    }

    /// Those in the invoice's history.
    pub fn notices(&mut self, invoice: InvoiceKey) -> Result<Vec<Notice>> {
        let sql = "SELECT notice FROM lifecycle_notices WHERE invoice = ?1 ORDER BY version";
        self.rows(sql, params![invoice], |row| row.json())
    }

    /// When the list, a message or a notice is next due.
    pub fn next_lifecycle_due(&mut self, account: AccountKey) -> Result<Option<Timestamp>> {
        let sql = format!(
            "SELECT MIN(due_at) FROM (
                 SELECT due_at FROM lifecycle_feeds WHERE account = ?1
                 UNION ALL SELECT MIN(due_at) FROM lifecycle_messages WHERE account = ?1 AND due_at IS NOT NULL
                 UNION ALL SELECT (SELECT due_at {RIPE} ORDER BY due_at LIMIT 1)
             ) times"
        );
        self.value(&sql, params![account])
    }

    /// Whether another client's invoice has been accepted under this one's number, since this one
    /// was and by `at`.
    pub fn number_passed_on(&mut self, record: &InvoiceRecord, at: Timestamp) -> Result<bool> {
        self.any(
            &format!(
                "SELECT 1 FROM invoices own JOIN invoices i ON i.number = own.number {STATES}
                 WHERE own.key = ?1 AND i.account <> own.account AND i.channel = own.channel
                     AND i.seller || '' = own.seller AND COALESCE(o.accepted_at, v.accepted_at) <= ?2
                     AND COALESCE(o.accepted_at, v.accepted_at) > COALESCE(?3, CAST(0 AS BIGINT))
                 LIMIT 1"
            ),
            params![record.key, at, record.invoice.accepted_at],
        )
    }
}
