//! The tenants.

use jiff::Timestamp;
use kwit_core::{Channel, ClientId, Doubt, EmailAddress, Locale, TaxId};
use serde::Serialize;
use utoipa::ToSchema;

use super::{AddedBy, ClientMail};
use crate::{AccountKey, Error, Page, Paging, Result, Tx, db::Json};

stored_as_text!(Locale);

/// The tenant that owns invoices, credentials and webhooks.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Client {
    /// The same as `name`.
    pub id: ClientId,
    pub name: ClientId,
    /// The sellers that `route=seller` leads to this client, besides those of the credentials that the operator added.
    pub tax_ids: Vec<TaxId>,
    /// What fills in the seller of a JSON invoice.
    #[schema(value_type = Option<Object>)]
    pub seller_defaults: Option<serde_json::Value>,
    /// Its keys and new invoices are refused, and nothing is fetched for it. What was taken in before is still delivered.
    pub disabled: bool,
    /// The doubts that are let through for all its invoices.
    pub allow: Vec<Doubt>,
    /// It also invoices with other software. An invoice that KSeF holds under its seller and that Kwit did not send then
    /// raises no alert, and does not make the month incomplete.
    pub other_software: bool,
    /// Whom its copies come from. The relay's secrets are never shown.
    pub mail: Option<ClientMail>,
    /// Who is mailed its alerts.
    pub alert_emails: Vec<EmailAddress>,
    /// The language of those mails. Null for that of the setting `alerts.language`.
    pub alert_language: Option<Locale>,
    /// Whether its PDFs bear a logo.
    pub has_logo: bool,
    /// Its erasure has begun and not ended. Nothing else can be done with it.
    pub erasing: bool,
    /// Null for `local`, which always exists.
    pub created_at: Option<Timestamp>,
}

impl Tx<'_> {
    /// Says whether it is new.
    pub fn ensure_client(&mut self, name: &ClientId) -> Result<bool> {
        let is_new = self.any(
            "INSERT INTO clients (name, disabled, created_at) VALUES (?1, 0, ?2) ON CONFLICT DO NOTHING RETURNING name",
            params![name, self.now()],
        )?;
        self.check_not_erased(name).map(|()| is_new)
    }

    /// Whether it exists, and is not being erased.
    pub fn has_client(&mut self, name: &ClientId) -> Result<bool> {
        self.any("SELECT 1 FROM clients WHERE name = ?1 AND erasing = 0", params![name])
    }

    /// For a write that found its client in an earlier transaction, or through one of the client's rows.
    pub fn check_not_erased(&mut self, name: &ClientId) -> Result<()> {
        self.has_client(name)?.then_some(()).ok_or(Error::ClientErased)
    }

    /// One that is being erased is not found.
    pub fn client(&mut self, name: &ClientId) -> Result<Option<Client>> {
        Ok(self.listed_client(name)?.filter(|client| !client.erasing))
    }

    /// As the list of clients shows it, which it does until its erasure has ended.
    pub fn listed_client(&mut self, name: &ClientId) -> Result<Option<Client>> {
        let found = self.row(
            "SELECT seller_defaults, disabled, allowed_doubts, other_software, mail, alert_emails, alert_language,
                 (SELECT COUNT(*) FROM logos WHERE client = ?1), erasing, created_at
             FROM clients WHERE name = ?1",
            params![name],
            |row| {
                Ok(Client {
                    id: name.clone(),
                    name: name.clone(),
                    tax_ids: Vec::new(),
                    seller_defaults: row.json()?,
                    disabled: row.take()?,
                    allow: row.json::<Option<_>>()?.unwrap_or_default(),
                    other_software: row.take()?,
                    mail: row.json()?,
                    alert_emails: row.json::<Option<_>>()?.unwrap_or_default(),
                    alert_language: row.take()?,
                    has_logo: row.take()?,
                    erasing: row.take()?,
                    created_at: Some(row.take()?).filter(|&at| at != Timestamp::UNIX_EPOCH),
                })
            },
        )?;
        let Some(client) = found else { return Ok(None) };
        let tax_ids = self
            .column("SELECT tax_id FROM client_tax_ids WHERE client = ?1 ORDER BY tax_id", params![name])?;
        Ok(Some(Client { tax_ids, ..client }))
    }

    pub fn clients(&mut self, only: Option<&ClientId>, paging: &Paging) -> Result<Page<Client>> {
        let names: Vec<ClientId> = self.column(
            "SELECT name FROM clients WHERE name = COALESCE(?1, name) AND name > ?2 ORDER BY name LIMIT ?3",
            params![only, paging.after_text(), paging.rows()],
        )?;
        let clients =
            names.iter().filter_map(|name| self.listed_client(name).transpose()).collect::<Result<_>>()?;
        Ok(paging.page(clients, |client: &Client| client.name.to_string()))
    }

    /// Makes others who change the client wait for this transaction.
    pub fn lock_client(&mut self, name: &ClientId) -> Result<()> {
        self.connection.exclude(&format!("client {name}"))
    }

    pub fn client_is_disabled(&mut self, name: &ClientId) -> Result<bool> {
        self.any("SELECT 1 FROM clients WHERE name = ?1 AND disabled = 1", params![name])
    }

    /// The client's accounts, in the order in which they must be locked.
    pub fn client_accounts(&mut self, name: &ClientId) -> Result<Vec<AccountKey>> {
        let mut accounts: Vec<((Channel, TaxId), AccountKey)> =
            self.rows("SELECT channel, seller, key FROM accounts WHERE client = ?1", params![name], |row| {
                Ok(((row.take()?, row.take()?), row.take()?))
            })?;
        accounts.sort();
        Ok(accounts.into_iter().map(|(_, key)| key).collect())
    }

    pub fn save_client(&mut self, client: &Client) -> Result<()> {
        self.run(
            "UPDATE clients SET seller_defaults = ?2, disabled = ?3, allowed_doubts = ?4, other_software = ?5, mail = ?6,
                 alert_emails = ?7, alert_language = ?8
             WHERE name = ?1",
            params![
                client.name, Json(&client.seller_defaults), client.disabled, Json(&client.allow), client.other_software,
                Json(&client.mail), Json(&client.alert_emails), client.alert_language
            ],
        )?;
        self.run("DELETE FROM client_tax_ids WHERE client = ?1", params![client.name])?;
        client.tax_ids.iter().try_for_each(|tax_id| {
            self.run(
                "INSERT INTO client_tax_ids VALUES (?1, ?2) ON CONFLICT DO NOTHING",
                params![client.name, tax_id],
            )
        })
    }

    /// Whether it has invoices, or a certificate that another client borrows.
    pub fn client_is_needed(&mut self, name: &ClientId) -> Result<bool> {
        Ok(self.any("SELECT 1 FROM invoices WHERE client = ?1 LIMIT 1", params![name])?
            || self.any("SELECT 1 FROM inbox WHERE client = ?1 LIMIT 1", params![name])?
            || self.any(
                "SELECT 1 FROM credentials lender JOIN credentials borrower ON borrower.uses = lender.id
                 WHERE lender.client = ?1 AND borrower.client <> ?1 LIMIT 1",
                params![name],
            )?)
    }

    /// Its tax ids, and the sellers of its credentials.
    pub fn taxpayers_of(&mut self, name: &ClientId) -> Result<Vec<TaxId>> {
        self.column("SELECT tax_id FROM client_tax_ids WHERE client = ?1 UNION SELECT seller FROM credentials WHERE client = ?1", params![name])
    }

    /// The clients that have the seller among their tax ids, disabled ones too.
    pub fn clients_listing(&mut self, seller: &TaxId) -> Result<Vec<ClientId>> {
        // A client's tax id may have been typed without its country.
        let sql = "SELECT DISTINCT client FROM client_tax_ids WHERE tax_id IN (?1, ?2) ORDER BY client";
        self.column(sql, params![seller, seller.national()])
    }

    /// The clients that hold such a credential for the seller, disabled ones too.
    pub fn clients_with_credential(
        &mut self,
        channel: Option<Channel>,
        seller: &TaxId,
        added_by: AddedBy,
    ) -> Result<Vec<ClientId>> {
        self.column(
            "SELECT DISTINCT client FROM credentials
             WHERE seller = ?1 AND channel = COALESCE(?2, channel) AND added_by = ?3 ORDER BY client",
            params![seller, channel, added_by],
        )
    }
}
