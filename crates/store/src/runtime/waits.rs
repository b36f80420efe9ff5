//! Which stored times move when the clock is set, so that each wait keeps its length.

use jiff::SignedDuration;

use super::clock::Micros;
use crate::{Result, Tx};

/// A column as `table.column`, and which of its rows are meant.
type Column = (&'static str, &'static str);
const ALL: &str = "1 = 1";

/// Ending one of these early would break a promise, and ending it late would hold work up.
const WAITS: &[Column] = &[
    ("accounts.called_at", ALL),
    ("accounts.due_at", "leased = 1"),
    ("accounts.last_arrival", ALL),
    ("accounts.woken_at", ALL),
    ("alert_groups.quiet_until", ALL),
    ("alert_mails.due_at", ALL),
    ("answers.expires_at", ALL),
    ("api_calls.made_at", ALL),
    ("capped_calls.at", ALL),
    ("capped_calls.ends_at", ALL),
    ("console_sessions.expires_at", ALL),
    ("copies.held_up_since", ALL),
    ("copy_lanes.free_at", ALL),
    ("credentials.retest_at", ALL),
    ("credentials.upkeep_at", ALL),
    ("credentials.upkeep_locked_until", ALL),
    ("deliveries.due_at", ALL),
    ("duties.held_until", ALL),
    ("grants.answered_at", ALL),
    ("host_circuits.closed_at", ALL),
    ("host_circuits.probe_at", ALL),
    ("host_circuits.worked_at", ALL),
    ("inbox_items.failing_since", ALL),
    ("keychains.locked_until", ALL),
    ("lifecycle_feeds.listed_at", ALL),
    ("lifecycle_feeds.news_at", ALL),
    ("lifecycle_notices.heard_at", "due_at IS NOT NULL"),
    ("network_limits.read_at", ALL),
    ("nodes.seen_at", ALL),
    ("outbox.next_attempt_at", ALL),
    ("outbox.trouble_since", ALL),
    ("payment_identifiers.unsettled_until", ALL),
    ("quotas.paused_until", ALL),
    ("restores.gap_ended_at", ALL),
    ("seller_circuits.tried_at", ALL),
    ("signs.counted_until", ALL),
    ("source_links.free_at", ALL),
    ("source_links.paused_until", ALL),
    ("watched_folders.care_at", ALL),
    ("watched_folders.looked_at", ALL),
    ("watched_folders.worked_at", ALL),
    ("webhooks.due_at", ALL),
    ("webhooks.free_at", ALL),
    ("webhooks.old_secret_until", ALL),
    ("webhooks.paused_until", ALL),
];

/// When a worker next looks at something. It works these out before it stores them, and looking early does no harm.
const LOOKS: &[Column] = &[
    ("accounts.due_at", "leased = 0"),
    ("accounts.probe_at", ALL),
    ("accounts.send_at", ALL),
    ("copies.due_at", ALL),
    ("filing_checks.due_at", ALL),
    ("inbox_feeds.collect_at", ALL),
    ("inbox_feeds.due_at", ALL),
    ("inbox_items.due_at", ALL),
    ("invoice_responses.due_at", ALL),
    ("lifecycle_feeds.due_at", ALL),
    ("lifecycle_messages.due_at", ALL),
    ("lifecycle_notices.due_at", ALL),
    ("shipments.due_at", ALL),
    ("source_documents.due_at", ALL),
    ("wanted_receipts.due_at", ALL),
];

/// These must never come later than they were set for, as they may lead up to a deadline. They move only back.
const REMINDERS: &[Column] = &[
    ("copies.care_at", ALL),
    ("invoice_responses.care_at", ALL),
    ("outbox.care_at", "care_at IS DISTINCT FROM open_deadline_at"),
    ("outbox.look_at", ALL),
    ("restores.backed_up_at", ALL),
    ("source_documents.care_at", ALL),
    ("watched_files.care_at", ALL),
];

/// Times that stand for "long ago" or "never" stay as they are. This is in the year 8307.
const NEVER: Micros = 200_000_000_000_000_000;

impl Tx<'_> {
    pub(super) fn shift_waits(&mut self, step: Micros) -> Result<()> {
        let reminders = if step < 0 { REMINDERS } else { &[] };
        for &column in [WAITS, LOOKS, reminders].into_iter().flatten() {
            self.shift(column, step, 0)?;
        }
        for credential in self.credentials_with_replacement()? {
            let Some(mut it) = credential.replacement else { continue };
            it.retest_at =
                it.retest_at.map(|at| at.checked_add(SignedDuration::from_micros(step)).unwrap_or(at));
            self.note_replacement(credential.id, &it)?;
        }
        Ok(())
    }

    /// After a step back: shifts the looks that lie so far ahead that they may go by the old clock.
    pub(super) fn shift_stragglers(&mut self, step: Micros, now: Micros) -> Result<()> {
        LOOKS.iter().try_for_each(|&column| self.shift(column, step, now - step / 2))
    }

    fn shift(&mut self, (name, rows): Column, step: Micros, after: Micros) -> Result<()> {
        let (table, column) = name.split_once('.').unwrap_or_default();
        self.run(
            &format!(
                "UPDATE {table} SET {column} = {column} + ?1 WHERE {column} > ?2 AND {column} < ?3 AND {rows}"
            ),
            params![step, after, NEVER],
        )
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::db::{Connection, Intent, MigrationStep, SecretKey, Sqlite, Vault, tables};

    /// Legal deadlines, the networks' own times, and records of when something happened.
    const FIXED: &str = "
        alerts.raised_at api_keys.created_at attempts.settled_at clients.created_at credentials.created_at
        credentials.expires_at credentials.tested_at credentials.updated_at deliveries.queued_at events.at
        history.at idempotency_keys.created_at inbox.received_at inbox_items.at invoices.created_at invoices.deadline_at
        keychains.expires_at keychains.touched_at lifecycle_feeds.since lifecycle_messages.at outbox.accepted_at
        outbox.created_at outbox.deadline_at outbox.extended_deadline_at outbox.handed_at outbox.open_deadline_at
        outbox.updated_at shipments.accepted_at shipments.dispatched_at shipments.submitted_at
        source_documents.created_at source_documents.deadline_at source_documents.updated_at
        source_links.caught_up_at verdicts.accepted_at verdicts.extended_deadline_at verdicts.handed_at
        verdicts.updated_at webhooks.created_at webhooks.updated_at month_end_notes.created_at
        watched_files.created_at watched_files.deadline_at watched_files.updated_at";

    #[test]
    fn every_time_column_is_either_shifted_or_fixed() {
        let (mut connection, vault) =
            (Sqlite::in_memory().unwrap(), Vault::new(&SecretKey::generate().unwrap()).unwrap());
        connection.begin(Intent::Write).unwrap();
        let mut tx = Tx::new(&mut connection, &vault, jiff::Timestamp::UNIX_EPOCH);
        while let MigrationStep::Converted(_) = tx.migrate(crate::Readers::FOR_EMPTY_STORE).unwrap() {}
        tx.shift_waits(-1).unwrap();

        let mut times = BTreeSet::new();
        for table in tables() {
            let is_time = |column: &String| {
                matches!(column.rsplit('_').next(), Some("at" | "until" | "since" | "arrival"))
            };
            let columns = tx.connection.columns(table).unwrap().into_iter().filter(is_time);
            times.extend(columns.map(|column| format!("{table}.{column}")));
        }
        let shifted = [WAITS, LOOKS, REMINDERS].into_iter().flatten().map(|&(name, _)| name);
        let listed: BTreeSet<_> = shifted.chain(FIXED.split_whitespace()).map(str::to_owned).collect();
        assert_eq!(Vec::from_iter(times.symmetric_difference(&listed)), Vec::<&String>::new());
    }
}
