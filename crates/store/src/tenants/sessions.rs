//! The console's sessions, of which only a hash is kept.

use jiff::Timestamp;
use kwit_core::{Id, Sha256};

use crate::{ApiKey, Result, Tx};

impl Tx<'_> {
    /// Also sweeps away those that have expired, which bounds the table without a chore.
    pub fn add_session(&mut self, hash: Sha256, key: Id, expires_at: Timestamp) -> Result<()> {
        self.run("DELETE FROM console_sessions WHERE expires_at <= ?1", params![self.now()])?;
        self.run("INSERT INTO console_sessions VALUES (?1, ?2, ?3)", params![hash, key, expires_at])
    }

    /// The key behind a session, while both are good.
    pub fn session_key(&mut self, hash: Sha256) -> Result<Option<ApiKey>> {
        let sql = "SELECT api_keys.hash FROM console_sessions JOIN api_keys ON id = api_key
                   WHERE console_sessions.hash = ?1 AND expires_at > ?2";
        match self.value(sql, params![hash, self.now()])? {
            Some(key) => self.usable_key(key),
            None => Ok(None),
        }
    }

    pub fn remove_session(&mut self, hash: Sha256) -> Result<()> {
        self.run("DELETE FROM console_sessions WHERE hash = ?1", params![hash])
    }
}
