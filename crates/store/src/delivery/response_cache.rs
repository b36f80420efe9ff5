//! A cache of networks' responses. Each is encrypted under its own subject, and expires.

use jiff::Timestamp;
use kwit_core::{Channel, Sha256};

use crate::{Result, Tx};

fn name(channel: Channel, subject: &str) -> String {
    format!("answer {}", Sha256::of(format!("{channel} {subject}").as_bytes()))
}

impl Tx<'_> {
    pub fn cached_response(&mut self, channel: Channel, subject: &str) -> Result<Option<Vec<u8>>> {
        let name = name(channel, subject);
        let sealed: Option<Vec<u8>> = self.value(
            "SELECT answer FROM answers WHERE subject = ?1 AND expires_at > ?2",
            params![name, self.now()],
        )?;
        sealed.map(|sealed| Ok(self.vault.open(&name, sealed)?.expose().clone())).transpose()
    }

    pub fn cache_response(
        &mut self,
        channel: Channel,
        subject: &str,
        answer: &[u8],
        until: Timestamp,
    ) -> Result<()> {
        let name = name(channel, subject);
        let sealed = self.vault.seal(&name, answer)?;
        self.run(
            "INSERT INTO answers (subject, answer, expires_at) VALUES (?1, ?2, ?3)
             ON CONFLICT (subject) DO UPDATE SET answer = ?2, expires_at = ?3",
            params![name, sealed, until],
        )
    }

    pub fn forget_response(&mut self, channel: Channel, subject: &str) -> Result<()> {
        self.run("DELETE FROM answers WHERE subject = ?1", params![name(channel, subject)])
    }

    pub fn forget_old_responses(&mut self) -> Result<()> {
        self.run("DELETE FROM answers WHERE expires_at <= ?1", params![self.now()])
    }
}
