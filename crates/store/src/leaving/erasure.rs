//! Erasing a client: one transaction that shuts it, any number of pieces, and one that removes its name.
//!
//! The first and the last must be written alone, so that no write which still saw the client open commits
//! after them. Every piece is safe to repeat, also by two processes at once.

use std::collections::BTreeSet;

use kwit_core::{ClientId, Id, Sha256};

use super::tables::{FIRST, LAST, Lock, OF_ACCOUNTS, Rows, STEPS, Step, WORKERS_STEPS};
use crate::{Result, Tx, db::List};

/// A piece has at most this many rows of its step, and ends with the one that takes it past this many bytes.
const ROWS_A_PIECE: u32 = 250;
const BYTES_A_PIECE: u64 = 2_000_000;

/// The start of the name of a row in `settings`. The rest is the client's pseudonym.
const UNSCRUBBED: &str = "unscrubbed ";

/// As much as one transaction erases. The default is the place before the first.
#[derive(Debug, Clone, Default)]
pub struct Piece {
    step: usize,
    keys: Vec<i64>,
    /// How many of the client's invoices, sent or received, it removes.
    pub invoices: u64,
}

/// The note that a client's rows are deleted, while their bytes may still be in the files.
#[derive(Debug, Clone)]
pub struct Unscrubbed {
    name: String,
    since: String,
}

fn steps() -> impl Iterator<Item = &'static Step> {
    STEPS.iter().chain(WORKERS_STEPS)
}

impl Tx<'_> {
    /// From here on, the client cannot be used, and no worker takes its accounts.
    pub fn begin_erasure(&mut self, client: &ClientId) -> Result<()> {
        self.run(
            "UPDATE clients SET erasing = 1, disabled = 1, seller_defaults = NULL, mail = NULL, mail_secrets = NULL,
                 alert_emails = NULL
             WHERE name = ?1",
            params![client],
        )?;
        // A lease with no end: nothing makes such an account due, and an earlier holder's writes are refused.
        self.run(
            "UPDATE accounts SET lease = lease + 1, leased = 1, due_at = NULL, place = NULL, state = NULL, inbox_state = NULL
             WHERE client = ?1",
            params![client],
        )?;
        self.run(&format!("UPDATE inbox_feeds SET active = 0 WHERE {OF_ACCOUNTS}"), params![client])?;
        self.run(
            "UPDATE copies SET due_at = NULL WHERE client = ?1 AND due_at IS NOT NULL",
            params![client],
        )?;
        self.run("UPDATE webhooks SET disabled = 1 WHERE client = ?1", params![client])?;
        self.erase_access(client)
    }

    /// The clients whose erasure has begun and not ended.
    pub fn clients_being_erased(&mut self) -> Result<Vec<ClientId>> {
        self.column("SELECT name FROM clients WHERE erasing = 1 ORDER BY name", &[])
    }

    /// Locks the client, and says whether it is being erased. A later client of the same name is not.
    pub fn lock_erasure(&mut self, client: &ClientId) -> Result<bool> {
        self.lock_client(client)?;
        self.any("SELECT 1 FROM clients WHERE name = ?1 AND erasing = 1", params![client])
    }

    /// The piece that follows `last`. This may read much, so it is best done outside a write.
    pub fn next_piece(&mut self, client: &ClientId, last: &Piece) -> Result<Option<Piece>> {
        let mut after = last.keys.last().copied().unwrap_or(0);
        for (place, step) in steps().enumerate().skip(last.step) {
            if let Some(piece) = self.find_piece(client, step, after)? {
                return Ok(Some(Piece { step: place, ..piece }));
            }
            after = 0;
        }
        Ok(None)
    }

    fn find_piece(&mut self, client: &ClientId, step: &Step, after: i64) -> Result<Option<Piece>> {
        let (keys, are_invoices) = match step {
            Step::Plain { rows: (table, rows), .. } => {
                let has_more =
                    self.any(&format!("SELECT 1 FROM {table} WHERE {rows} LIMIT 1"), params![client])?;
                return Ok(has_more.then(Piece::default));
            }
            Step::SubjectLimits => (self.subject_calls_after(client, after, ROWS_A_PIECE)?, false),
            Step::Keyed { find, tables, .. } => {
                let sql = format!("{find} ORDER BY key LIMIT ?3");
                let found: Vec<(i64, u64)> =
                    self.rows(&sql, params![client, after, ROWS_A_PIECE], |row| {
                        Ok((row.take()?, row.take()?))
                    })?;
                let (mut keys, mut bytes) = (Vec::new(), 0);
                for (key, size) in found {
                    keys.push(key);
                    bytes += size;
                    if bytes >= BYTES_A_PIECE {
                        break;
                    }
                }
                (keys, matches!(tables.last(), Some(("invoices" | "inbox", _))))
            }
        };
        let invoices = if are_invoices { keys.len() as u64 } else { 0 };
        Ok((!keys.is_empty()).then_some(Piece { step: 0, keys, invoices }))
    }

    /// The caller has made sure of [`Tx::lock_erasure`].
    pub fn erase_piece(&mut self, client: &ClientId, piece: &Piece) -> Result<()> {
        steps().nth(piece.step).map_or(Ok(()), |step| self.erase_rows(client, step, &piece.keys))
    }

    fn erase_rows(&mut self, client: &ClientId, step: &Step, keys: &[i64]) -> Result<()> {
        match step {
            Step::SubjectLimits => self.hide_subject_calls(keys),
            Step::Plain { rows: (table, rows), primary_key, at_once } => self.run(
                &format!(
                    "DELETE FROM {table} WHERE ({primary_key}) IN (SELECT {primary_key} FROM {table} WHERE {rows} LIMIT ?2)"
                ),
                params![client, at_once],
            ),
            Step::Keyed { tables, lock, .. } => {
                match lock {
                    Lock::None => false,
                    // Or one might queue a delivery for an event that is gone.
                    Lock::Webhooks => self.any(
                        "SELECT 1 FROM webhooks WHERE client IS NULL OR client = ?1 ORDER BY key {lock}",
                        params![client],
                    )?,
                    Lock::Accounts => self.any(
                        "SELECT 1 FROM accounts WHERE key IN (SELECT account FROM invoices WHERE key {in ?1}) ORDER BY key {lock}",
                        params![List(keys)],
                    )?,
                };
                let keys = List(keys);
                let both = params![keys, client];
                tables.iter().try_for_each(|(table, rows)| {
                    let params = if rows.contains("?2") { &both[..] } else { &both[..1] };
                    self.run(&format!("DELETE FROM {table} WHERE {rows}"), params)
                })
            }
        }
    }

    /// Removes the client's name, with whatever has been added while the pieces went.
    pub fn end_erasure(&mut self, client: &ClientId) -> Result<()> {
        self.erase_rest(client)?;
        self.run(
            "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2",
            params![self.unscrubbed_name(client)?, self.now().to_string()],
        )
    }

    /// All of an erasure in one transaction, for a client that has no invoices. It must be written alone.
    pub fn remove_client(&mut self, client: &ClientId) -> Result<()> {
        self.erase_at_once(client, WORKERS_STEPS)?;
        self.erase_rest(client)
    }

    fn erase_rest(&mut self, client: &ClientId) -> Result<()> {
        self.erase_at_once(client, STEPS)?;
        self.erase_access(client)?;
        self.delete(client, LAST)?;
        self.forget_old_responses()?;
        self.hide_unused_quotas(client)
    }

    fn erase_at_once(&mut self, client: &ClientId, steps: &[Step]) -> Result<()> {
        for step in steps {
            let mut after = 0;
            while let Some(Piece { keys, .. }) = self.find_piece(client, step, after)? {
                self.erase_rows(client, step, &keys)?;
                after = keys.last().copied().unwrap_or(0);
            }
        }
        Ok(())
    }

    /// Deletes `FIRST`, with the shared rows that are found through those tables and that nobody else needs.
    fn erase_access(&mut self, client: &ClientId) -> Result<()> {
        // A mail relay or an access point may be the client's own.
        let hosts: Vec<String> = self.column(
            "SELECT host FROM seller_circuits WHERE client = ?1 AND host <> ''
             EXCEPT SELECT host FROM seller_circuits WHERE client <> ?1",
            params![client],
        )?;
        self.run("DELETE FROM host_circuits WHERE host {in ?1}", params![List(&hosts)])?;
        self.erase_alert_memory(client, &hosts)?;

        let keychains: Vec<Option<Sha256>> = self.column(
            "SELECT keychain FROM credentials WHERE client = ?1
             UNION SELECT replacement_keychain FROM credentials WHERE client = ?1",
            params![client],
        )?;
        self.delete(client, FIRST)?;
        keychains.into_iter().flatten().try_for_each(|name| self.remove_unused_keychain(name))
    }

    /// What keeps an alert from being raised twice is named by words: its topic, and then whom it is about.
    fn erase_alert_memory(&mut self, client: &ClientId, hosts: &[String]) -> Result<()> {
        let mut own = BTreeSet::from_iter(hosts.iter().cloned().chain([client.to_string()]));
        own.extend(self.column("SELECT id FROM credentials WHERE client = ?1", params![client])?);
        let is_own = |name: &String| {
            let about: Vec<_> = name.split(' ').skip(1).collect();
            // After a credential's id come only numbers and states, and a client may be named like one of those.
            let count =
                if about.first().is_some_and(|it| it.parse::<Id>().is_ok()) { 1 } else { about.len() };
            about[..count].iter().any(|&word| own.contains(word))
        };
        let mut signs: Vec<String> = self.column("SELECT name FROM signs", &[])?;
        signs.retain(is_own);
        self.run("DELETE FROM signs WHERE name {in ?1}", params![List(&signs)])?;

        let mut groups: Vec<String> = self.column("SELECT name FROM alert_groups", &[])?;
        groups.retain(|name| name.split(' ').nth(1) == Some(client.as_str()));
        self.run("DELETE FROM alert_groups WHERE name {in ?1}", params![List(&groups)])
    }

    fn delete(&mut self, client: &ClientId, tables: &[Rows]) -> Result<()> {
        tables.iter().try_for_each(|(table, rows)| {
            self.run(&format!("DELETE FROM {table} WHERE {rows}"), params![client])
        })
    }

    /// Whether all that is left of an erasure of this name is to scrub the files.
    pub fn is_unscrubbed(&mut self, client: &ClientId) -> Result<bool> {
        self.any("SELECT 1 FROM settings WHERE name = ?1", params![self.unscrubbed_name(client)?])
    }

    pub fn unscrubbed(&mut self) -> Result<Vec<Unscrubbed>> {
        self.rows(
            "SELECT name, value FROM settings WHERE name LIKE ?1",
            params![format!("{UNSCRUBBED}%")],
            |row| Ok(Unscrubbed { name: row.take()?, since: row.take()? }),
        )
    }

    /// `done` must have been read before the scrub began.
    pub fn note_scrubbed(&mut self, done: &[Unscrubbed]) -> Result<()> {
        done.iter().try_for_each(|it| {
            self.run("DELETE FROM settings WHERE name = ?1 AND value = ?2", params![it.name, it.since])
        })
    }

    fn unscrubbed_name(&self, client: &ClientId) -> Result<String> {
        Ok(format!("{UNSCRUBBED}{}", self.pseudonym(client.as_str())?))
    }
}
