//! API keys, of which only a hash is kept.

use jiff::Timestamp;
use kwit_core::{ClientId, Id, Sha256, words};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Page, Paging, Result, Tx,
    db::{Json, Row},
};

words! {
    /// What a key may do. None implies another.
    pub enum Scope {
        Submit = "submit",
        Read = "read",
        Admin = "admin",
    }
}

/// An API key, without its secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct ApiKey {
    pub id: Id,
    /// Null for the operator's key, which reaches every client.
    pub client: Option<ClientId>,
    pub scopes: Vec<Scope>,
    pub label: Option<String>,
    /// The first characters of the key, to tell keys apart by.
    pub prefix: String,
    pub created_at: Timestamp,
}

const SELECT: &str = "SELECT id, client, scopes, label, prefix, created_at FROM api_keys";

fn read(row: &mut Row<'_>) -> Result<ApiKey> {
    Ok(ApiKey {
        id: row.take()?,
        client: row.take()?,
        scopes: row.json()?,
        label: row.take()?,
        prefix: row.take()?,
        created_at: row.take()?,
    })
}

impl Tx<'_> {
    pub fn add_key(&mut self, key: &ApiKey, hash: Sha256) -> Result<()> {
        self.run(
            "INSERT INTO api_keys VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            params![key.id, hash, key.client, Json(&key.scopes), key.label, key.prefix, key.created_at],
        )
    }

    pub fn key(&mut self, id: Id) -> Result<Option<ApiKey>> {
        self.row(&format!("{SELECT} WHERE id = ?1"), params![id], read)
    }

    /// The key of a disabled client is not found.
    pub fn usable_key(&mut self, hash: Sha256) -> Result<Option<ApiKey>> {
        let sql = format!(
            "{SELECT} WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM clients WHERE name = client AND disabled = 1)"
        );
        self.row(&sql, params![hash], read)
    }

    /// The key's client, if that is disabled.
    pub fn disabled_client_of_key(&mut self, hash: Sha256) -> Result<Option<ClientId>> {
        self.value(
            "SELECT client FROM api_keys JOIN clients ON name = client WHERE hash = ?1 AND disabled = 1",
            params![hash],
        )
    }

    pub fn keys(&mut self, only: Option<&ClientId>, paging: &Paging) -> Result<Page<ApiKey>> {
        let sql = format!("{SELECT} WHERE (client = ?1 OR ?1 IS NULL) AND id > ?2 ORDER BY id LIMIT ?3");
        let keys = self.rows(&sql, params![only, paging.after_text(), paging.rows()], read)?;
        Ok(paging.page(keys, |key| key.id.to_string()))
    }

    pub fn remove_key(&mut self, id: Id) -> Result<()> {
        self.run("DELETE FROM api_keys WHERE id = ?1", params![id])
    }
}
