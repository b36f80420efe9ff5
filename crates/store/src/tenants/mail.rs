//! What a client's copies are sent with: its sender, its relay and its logo.

use kwit_core::{ClientId, EmailAddress, Secret, connector::Material};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result, Tx};

const SECRETS: &str = "mail_secrets";

/// Whom a client's copies come from. Without an `smtp_host` they go through the installation's relay.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ClientMail {
    /// The sender's address. Bounces go there, so someone must read it.
    pub from: Option<EmailAddress>,
    /// Where the buyer's answers go, if not to the sender.
    pub reply_to: Option<EmailAddress>,
    /// The client's own relay. This and the other `smtp_` fields mean what they do in an XRechnung credential.
    pub smtp_host: Option<String>,
    pub smtp_port: Option<u16>,
    pub smtp_tls: Option<String>,
    pub smtp_user: Option<String>,
    pub smtp_token_url: Option<String>,
    pub smtp_client_id: Option<String>,
    pub smtp_scope: Option<String>,
}

impl Tx<'_> {
    /// A JSON object, which may be empty.
    pub fn mail_secrets(&mut self, client: &ClientId) -> Result<Material> {
        let sealed = self.value("SELECT mail_secrets FROM clients WHERE name = ?1", params![client])?;
        let Some(sealed) = sealed else { return Ok(Secret::new(serde_json::json!({}))) };
        let fields = serde_json::from_slice(self.vault.open(SECRETS, sealed)?.expose());
        fields.map(Secret::new).map_err(|_| Error::Corrupt("a relay's secrets"))
    }

    pub fn save_mail_secrets(&mut self, client: &ClientId, secrets: &Material) -> Result<()> {
        let sealed = self.vault.seal(SECRETS, secrets.expose().to_string().as_bytes())?;
        self.run("UPDATE clients SET mail_secrets = ?2 WHERE name = ?1", params![client, sealed])
    }

    pub fn logo(&mut self, client: &ClientId) -> Result<Option<Vec<u8>>> {
        self.value("SELECT bytes FROM logos WHERE client = ?1", params![client])
    }

    pub fn save_logo(&mut self, client: &ClientId, logo: Option<&[u8]>) -> Result<()> {
        self.run("DELETE FROM logos WHERE client = ?1", params![client])?;
        logo.map_or(Ok(()), |bytes| self.run("INSERT INTO logos VALUES (?1, ?2)", params![client, bytes]))
    }
}
