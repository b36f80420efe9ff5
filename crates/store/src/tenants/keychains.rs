//! Logins whose tokens rotate, and the lock that lets one node renew them.

use std::time::Duration;

use kwit_core::{
    Id, Sha256,
    connector::{KeychainLock, Keys},
    waits::{after, before},
};

use crate::{Result, Tx};

const PURPOSE: &str = "keychain";

/// A keychain that no credential names is kept this long, since its upload may be mended and
/// repeated with a token that the first trial has spent.
const ORPHAN_KEPT: Duration = Duration::from_secs(30 * 86_400);

const UNUSED: &str =
    "NOT EXISTS (SELECT 1 FROM credentials WHERE keychains.name IN (keychain, replacement_keychain))";

impl Tx<'_> {
    pub fn keychain(&mut self, name: Sha256) -> Result<Option<Keys>> {
        let vault = self.vault;
        let sql = "SELECT generation, state, expires_at FROM keychains WHERE name = ?1 AND state IS NOT NULL";
        self.row(sql, params![name], |row| {
            Ok(Keys {
                generation: row.take()?,
                state: vault.open(PURPOSE, row.take()?)?,
                expires_at: row.take()?,
            })
        })
    }

    /// `None` while another holds it.
    pub fn lock_keychain(&mut self, name: Sha256, length: Duration) -> Result<Option<KeychainLock>> {
        let number = self.value(
            "INSERT INTO keychains (name, touched_at, locked_until) VALUES (?1, ?2, ?3)
             ON CONFLICT (name) DO UPDATE SET holder = keychains.holder + 1, touched_at = ?2, locked_until = ?3
             WHERE keychains.locked_until IS NULL OR keychains.locked_until <= ?2 RETURNING holder",
            params![name, self.now(), after(self.now(), length)],
        )?;
        number.map(|number| Ok(KeychainLock { number, keys: self.keychain(name)? })).transpose()
    }

    /// Saves `keys` even if the lock has run out, unless a later generation is there.
    pub fn unlock_keychain(&mut self, name: Sha256, holder: i64, keys: Option<&Keys>) -> Result<()> {
        if let Some(keys) = keys {
            let sealed = self.vault.seal(PURPOSE, keys.state.expose())?;
            self.run(
                "UPDATE keychains SET generation = ?2, state = ?3, expires_at = ?4 WHERE name = ?1 AND generation <= ?2",
                params![name, keys.generation, sealed, keys.expires_at],
            )?;
        }
        self.run(
            "UPDATE keychains SET locked_until = NULL WHERE name = ?1 AND holder = ?2",
            params![name, holder],
        )
    }

    pub(crate) fn remove_unused_keychain(&mut self, name: Sha256) -> Result<()> {
        self.run(&format!("DELETE FROM keychains WHERE name = ?1 AND {UNUSED}"), params![name])
    }

    /// Puts the credential on a keychain, or on none. The one it leaves goes if no other is on it.
    pub fn set_keychain(&mut self, credential: Id, name: Option<Sha256>) -> Result<()> {
        let left: Option<Sha256> =
            self.value("SELECT keychain FROM credentials WHERE id = ?1", params![credential])?;
        self.run("UPDATE credentials SET keychain = ?2 WHERE id = ?1", params![credential, name])?;
        let sql =
            format!("DELETE FROM keychains WHERE (name = ?1 OR touched_at < ?2) AND {UNUSED} RETURNING 1");
        self.rows(&sql, params![left, before(self.now(), ORPHAN_KEPT)], |_| Ok(())).map(drop)
    }
}
