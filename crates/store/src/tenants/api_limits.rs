//! The latest API calls of each client, numbered so that a window is checked with one look-up.

use jiff::Timestamp;
use kwit_core::ClientId;

use crate::{Result, Tx};

/// One client's calls against one budget, locked until the transaction ends.
pub struct CallLog<'a> {
    client: ClientId,
    budget: &'a str,
    latest: i64,
}

impl Tx<'_> {
    /// A client that does not exist has no log, and gets that of `local`.
    pub fn lock_call_log<'a>(&mut self, client: &ClientId, budget: &'a str) -> Result<CallLog<'a>> {
        let known = self.value("SELECT name FROM clients WHERE name = ?1", params![client])?;
        let client = known.unwrap_or_else(ClientId::local);
        self.connection.exclude(&format!("budget {client} {budget}"))?;
        let sql = "SELECT MAX(number) FROM api_calls WHERE client = ?1 AND budget = ?2";
        let latest = self.value(sql, params![client, budget])?.unwrap_or(0);
        Ok(CallLog { client, budget, latest })
    }

    /// When the call was made that is `nth` from the end, counting from 1.
    pub fn nth_last_call(&mut self, log: &CallLog<'_>, nth: u32) -> Result<Option<Timestamp>> {
        let sql = "SELECT made_at FROM api_calls WHERE client = ?1 AND budget = ?2 AND number = ?3";
        self.value(sql, params![log.client, log.budget, log.latest + 1 - i64::from(nth)])
    }

    /// Logs a call now, and keeps only the last `kept`.
    pub fn log_call(&mut self, log: CallLog<'_>, kept: u32) -> Result<()> {
        let CallLog { client, budget, latest } = log;
        self.run(
            "INSERT INTO api_calls VALUES (?1, ?2, ?3, ?4)",
            params![client, budget, latest + 1, self.now()],
        )?;
        self.run(
            "DELETE FROM api_calls WHERE client = ?1 AND budget = ?2 AND number <= ?3",
            params![client, budget, latest + 1 - i64::from(kept)],
        )
    }
}
