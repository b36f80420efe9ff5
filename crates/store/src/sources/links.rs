//! Links, and their leases. A lease only keeps a link to one call at a time: what guards a
//! document is its version.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{ClientId, Secret, billing::Link, waits::after};

use crate::{Error, Result, Tx, db::Json};

const SECRETS: &str = "source_secrets";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkName {
    pub client: ClientId,
    pub source: String,
}

#[derive(Debug, Clone)]
pub struct LinkRecord {
    pub link: Link,
    /// Grows with each change of the settings.
    pub version: i64,
    pub paused_until: Timestamp,
    /// When the last complete catch-up under these settings began.
    pub caught_up_at: Option<Timestamp>,
}

impl Tx<'_> {
    pub fn link(&mut self, name: &LinkName) -> Result<Option<LinkRecord>> {
        let vault = self.vault;
        self.row(
            "SELECT settings, secrets, version, paused_until, caught_up_at FROM source_links
             WHERE client = ?1 AND source = ?2",
            params![name.client, name.source],
            |row| {
                let settings = row.json()?;
                let secrets = serde_json::from_slice(vault.open(SECRETS, row.take()?)?.expose())
                    .map_err(|_| Error::Corrupt("a source's secrets"))?;
                Ok(LinkRecord {
                    link: Link { settings, secrets: Secret::new(secrets) },
                    version: row.take()?,
                    paused_until: row.take()?,
                    caught_up_at: row.take()?,
                })
            },
        )
    }

    pub fn lock_link(&mut self, name: &LinkName) -> Result<Option<LinkRecord>> {
        let sql = "SELECT 1 FROM source_links WHERE client = ?1 AND source = ?2 {lock}";
        self.any(sql, params![name.client, name.source])?;
        self.link(name)
    }

    pub fn linked_clients(&mut self, source: &str) -> Result<Vec<ClientId>> {
        self.column("SELECT client FROM source_links WHERE source = ?1 ORDER BY client", params![source])
    }

    pub fn save_link(&mut self, name: &LinkName, link: &Link) -> Result<()> {
        let secrets = self.vault.seal(SECRETS, link.secrets.expose().to_string().as_bytes())?;
        // The first version is the time, so that a link that is removed and made again has a new one.
        self.run(
            "INSERT INTO source_links AS was VALUES (?1, ?2, ?3, ?4, ?5, 0, 0, 0, NULL)
             ON CONFLICT (client, source) DO UPDATE SET
                 settings = ?3, secrets = ?4, version = was.version + 1, caught_up_at = NULL",
            params![name.client, name.source, Json(&link.settings), secrets, self.now()],
        )
    }

    pub fn remove_link(&mut self, name: &LinkName) -> Result<()> {
        self.run(
            "DELETE FROM source_links WHERE client = ?1 AND source = ?2",
            params![name.client, name.source],
        )
    }

    /// The link whose work can start soonest, and when. A disabled client's work waits.
    pub fn next_link_due(&mut self) -> Result<Option<(LinkName, Timestamp)>> {
        let links = self.rows(
            "SELECT client, source, free_at, paused_until, (
                 SELECT MIN(due_at) FROM source_documents d
                 WHERE d.client = l.client AND d.source = l.source AND due_at IS NOT NULL
             ) FROM source_links l WHERE client NOT IN (SELECT name FROM clients WHERE disabled = 1)
             ORDER BY client, source",
            &[],
            |row| {
                let name = LinkName { client: row.take()?, source: row.take()? };
                let free_at = row.take::<Timestamp>()?.max(row.take()?);
                Ok(row.take::<Option<Timestamp>>()?.map(|due_at| (name, due_at.max(free_at))))
            },
        )?;
        Ok(links.into_iter().flatten().min_by_key(|&(_, at)| at))
    }

    /// The lease's number, unless the link is taken or paused.
    pub fn lease_link(&mut self, name: &LinkName, length: Duration) -> Result<Option<i64>> {
        self.value(
            "UPDATE source_links SET lease = lease + 1, free_at = ?4
             WHERE client = ?1 AND source = ?2 AND free_at <= ?3 AND paused_until <= ?3 RETURNING lease",
            params![name.client, name.source, self.now(), after(self.now(), length)],
        )
    }

    pub fn release_link(&mut self, name: &LinkName, lease: i64) -> Result<()> {
        self.run(
            "UPDATE source_links SET free_at = ?4 WHERE client = ?1 AND source = ?2 AND lease = ?3",
            params![name.client, name.source, lease, self.now()],
        )
    }

    pub fn pause_link(&mut self, name: &LinkName, until: Timestamp) -> Result<()> {
        self.run(
            "UPDATE source_links SET paused_until = ?3 WHERE client = ?1 AND source = ?2 AND paused_until < ?3",
            params![name.client, name.source, until],
        )
    }

    /// Says nothing of settings that have changed since `version`.
    pub fn note_caught_up(&mut self, name: &LinkName, version: i64, at: Timestamp) -> Result<()> {
        self.run(
            "UPDATE source_links SET caught_up_at = ?4 WHERE client = ?1 AND source = ?2 AND version = ?3",
            params![name.client, name.source, version, at],
        )
    }
}
