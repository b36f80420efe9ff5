//! Credentials for the networks. Their secret part is sealed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId, Id, Problem, TaxId,
    connector::{InboxRole, LoginDetails, Material, Rights},
    words,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Enrollment, Replacement};
use crate::{
    AccountName, Error, Page, Paging, Result, Tx,
    db::{Json, Row},
};

words! {
    /// What the network last said to a credential.
    pub enum CredentialStatus {
        Working = "working",
        /// The network could not be asked.
        Untested = "untested",
        Refused = "refused",
    }
}

words! {
    /// Whose key added a credential. Only the operator's credentials lead `route=seller` to their client.
    pub enum AddedBy {
        Operator = "operator",
        Client = "client",
    }
}
stored_as_text!(CredentialStatus, AddedBy);

/// A credential, without its secrets.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct Credential {
    pub id: Id,
    pub client: ClientId,
    pub channel: Channel,
    /// The seller that it files for.
    pub seller: TaxId,
    /// The taxpayer that it logs in under, if that is named apart from the seller.
    #[serde(skip)]
    pub context: Option<TaxId>,
    /// How it logs in, such as `token` or `certificate`.
    pub kind: String,
    /// The credential whose certificate it borrows.
    pub uses: Option<Id>,
    /// Whether the taxpayer's invoices are fetched into the inbox.
    pub sync: bool,
    /// In which roles. Empty without `sync`.
    pub sync_roles: Vec<InboxRole>,
    /// Whether it has a certificate for invoices issued offline.
    pub signs_offline: bool,
    /// Its own fields that are no secret, by name. The care list leaves this out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub settings: Option<BTreeMap<String, String>>,
    /// The names of the secrets and files that it has. The care list leaves this out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub secrets: Option<Vec<String>>,
    /// The earliest end of its login and its offline certificate.
    pub expires_at: Option<Timestamp>,
    #[serde(rename = "rights", serialize_with = "only_rights")]
    #[schema(value_type = Rights)]
    pub details: LoginDetails,
    /// What a person should see to although it works, such as an expiry or a missing right. The care list leaves
    /// this empty.
    pub warnings: Vec<Problem>,
    pub enrollment: Option<Enrollment>,
    pub added_by: AddedBy,
    /// Grows each time its login is replaced.
    pub version: u32,
    /// Grows with each change to its login, its options or its replacement.
    #[serde(skip)]
    pub revision: u64,
    pub status: CredentialStatus,
    pub problem: Option<Problem>,
    /// A new login that has not taken over.
    pub replacement: Option<Replacement>,
    pub tested_at: Option<Timestamp>,
    /// When a refused credential is next tried.
    pub retest_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

fn only_rights<S: serde::Serializer>(details: &LoginDetails, to: S) -> Result<S::Ok, S::Error> {
    details.rights.serialize(to)
}

impl Credential {
    pub fn has_warning(&self, code: &str) -> bool {
        self.warnings.iter().any(|it| it.code == code)
    }

    pub fn account(&self) -> AccountName {
        AccountName { client: self.client.clone(), channel: self.channel, seller: self.seller.clone() }
    }
}

/// A credential with its secrets.
#[derive(Debug, Clone)]
pub struct CredentialRecord {
    pub credential: Credential,
    pub material: Material,
}

const PURPOSE: &str = "credential";

const COLUMNS: &str =
    "id, client, channel, seller, kind, uses, sync, sync_roles, signs_offline,
    COALESCE((SELECT expires_at FROM keychains WHERE name = keychain), expires_at), version, status, problem, tested_at, retest_at, created_at, updated_at,
    added_by, revision, replacement, context, details, enrollment";

/// Nothing is done with a disabled client's credential, unless an invoice or a borrower still needs it.
pub(super) const IS_NEEDED: &str = "(client NOT IN (SELECT name FROM clients WHERE disabled = 1)
    OR id IN (SELECT uses FROM credentials WHERE uses IS NOT NULL)
    OR EXISTS (
        SELECT 1 FROM accounts a JOIN tallies t ON t.account = a.key
        WHERE a.seller = credentials.seller AND a.channel = credentials.channel AND a.client = credentials.client
        AND t.invoices > 0 AND t.state NOT IN ('accepted', 'rejected', 'cancelled', 'resolved')
    ))";

fn read(row: &mut Row<'_>) -> Result<Credential> {
    Ok(Credential {
        id: row.take()?,
        client: row.take()?,
        channel: row.take()?,
        seller: row.take()?,
        kind: row.take()?,
        uses: row.take()?,
        sync: row.take()?,
        sync_roles: row.json::<Option<_>>()?.unwrap_or_default(),
        signs_offline: row.take()?,
        expires_at: row.take()?,
        version: row.take()?,
        status: row.take()?,
        problem: row.json()?,
        tested_at: row.take()?,
        retest_at: row.take()?,
        created_at: row.take()?,
        updated_at: row.take()?,
        added_by: row.take()?,
        revision: row.take()?,
        replacement: row.json()?,
        context: row.take()?,
        details: row.json::<Option<_>>()?.unwrap_or_default(),
        enrollment: row.json()?,
        warnings: Vec::new(),
        settings: None,
        secrets: None,
    })
}

impl Tx<'_> {
    pub fn credential(&mut self, id: Id) -> Result<Option<Credential>> {
        self.row(&format!("SELECT {COLUMNS} FROM credentials WHERE id = ?1"), params![id], read)
    }

    pub fn credential_of(&mut self, account: &AccountName) -> Result<Option<Credential>> {
        let sql =
            format!("SELECT {COLUMNS} FROM credentials WHERE seller = ?1 AND channel = ?2 AND client = ?3");
        self.row(&sql, params![account.seller, account.channel, account.client], read)
    }

    pub fn credentials(&mut self, only: Option<&ClientId>, paging: &Paging) -> Result<Page<Credential>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM credentials WHERE client = COALESCE(?1, client) AND id > ?2 ORDER BY id LIMIT ?3"
        );
        let credentials = self.rows(&sql, params![only, paging.after_text(), paging.rows()], read)?;
        Ok(paging.page(credentials, |credential| credential.id.to_string()))
    }

    /// Those that are needed, and are refused or expire by `until`.
    pub fn credentials_needing_care(
        &mut self,
        only: Option<&ClientId>,
        until: Timestamp,
    ) -> Result<Vec<Credential>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM credentials
             WHERE client = COALESCE(?1, client) AND (status = 'refused' OR expires_at <= ?2) AND {IS_NEEDED}
             ORDER BY id"
        );
        self.rows(&sql, params![only, until], read)
    }

    pub fn credentials_on(&mut self, channel: Channel, only: Option<&ClientId>) -> Result<Vec<Credential>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM credentials WHERE channel = ?1 AND client = COALESCE(?2, client) ORDER BY id"
        );
        self.rows(&sql, params![channel, only], read)
    }

    pub fn credentials_with_enrollment(&mut self) -> Result<Vec<Credential>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM credentials WHERE enrollment IS NOT NULL AND {IS_NEEDED} ORDER BY id"
        );
        self.rows(&sql, &[], read)
    }

    /// The taxpayer that the account's calls are counted for.
    pub fn quota_context(&mut self, account: &AccountName) -> Result<TaxId> {
        Ok(self.credential_of(account)?.and_then(|it| it.context).unwrap_or_else(|| account.seller.clone()))
    }

    /// The same for all accounts that work under a context of their own naming.
    pub fn named_contexts(&mut self) -> Result<BTreeMap<AccountName, TaxId>> {
        let sql = "SELECT client, channel, seller, context FROM credentials WHERE context IS NOT NULL AND status = 'working'";
        let read = |row: &mut Row<'_>| {
            Ok((AccountName { client: row.take()?, channel: row.take()?, seller: row.take()? }, row.take()?))
        };
        Ok(self.rows(sql, &[], read)?.into_iter().collect())
    }

    pub fn credentials_with_replacement(&mut self) -> Result<Vec<Credential>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM credentials WHERE replacement IS NOT NULL AND {IS_NEEDED} ORDER BY id"
        );
        self.rows(&sql, &[], read)
    }

    /// False if its client is disabled, and no invoice or borrower needs it.
    pub fn credential_is_needed(&mut self, id: Id) -> Result<bool> {
        self.any(&format!("SELECT 1 FROM credentials WHERE id = ?1 AND {IS_NEEDED}"), params![id])
    }

    /// Those that use this one's certificate.
    pub fn borrowers(&mut self, lender: Id) -> Result<Vec<Credential>> {
        self.rows(
            &format!("SELECT {COLUMNS} FROM credentials WHERE uses = ?1 ORDER BY id"),
            params![lender],
            read,
        )
    }

    pub fn credential_material(&mut self, id: Id) -> Result<Material> {
        let sealed = self.sure_value("SELECT material FROM credentials WHERE id = ?1", params![id])?;
        serde_json::from_slice(self.vault.open(PURPOSE, sealed)?.expose())
            .map_err(|_| Error::Corrupt("a credential"))
    }

    /// Adds or replaces it, by id.
    pub fn put_credential(&mut self, record: &CredentialRecord) -> Result<()> {
        let CredentialRecord { credential: it, material } = record;
        let sealed = self.vault.seal(PURPOSE, material.expose().to_string().as_bytes())?;
        self.run(
            "INSERT INTO credentials (id, client, channel, seller, material, uses, sync, version, created_at,
                 updated_at, kind, signs_offline, status, sync_roles, added_by)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9, '', 0, '', ?10, ?11)
             ON CONFLICT (id) DO UPDATE SET material = ?5, uses = ?6, sync = ?7, sync_roles = ?10,
                 revision = credentials.revision + 1",
            params![
                it.id,
                it.client,
                it.channel,
                it.seller,
                sealed,
                it.uses,
                it.sync,
                it.version,
                it.created_at,
                Json(&it.sync_roles),
                it.added_by,
            ],
        )?;
        self.save_credential(it)
    }

    /// Notes that a person has changed it, with the parts of it that need no test.
    pub fn revise_credential(&mut self, id: Id, sync_roles: &[InboxRole], added_by: AddedBy) -> Result<()> {
        self.run(
            "UPDATE credentials SET sync = ?2, sync_roles = ?3, added_by = ?4, revision = revision + 1 WHERE id = ?1",
            params![id, !sync_roles.is_empty(), Json(&sync_roles), added_by],
        )
    }

    /// Saves what is known about it, and leaves its secrets as they are.
    pub fn save_credential(&mut self, it: &Credential) -> Result<()> {
        self.run(
            "UPDATE credentials SET kind = ?2, signs_offline = ?3, expires_at = ?4, version = ?5, status = ?6,
                 problem = ?7, tested_at = ?8, retest_at = ?9, updated_at = ?10, context = ?11, details = ?12
             WHERE id = ?1",
            params![
                it.id, it.kind, it.signs_offline, it.expires_at, it.version, it.status,
                Json(&it.problem), it.tested_at, it.retest_at, it.updated_at, it.context, Json(&it.details),
            ],
        )
    }

    pub fn remove_credential(&mut self, id: Id) -> Result<()> {
        self.set_keychain(id, None)?;
        self.run("DELETE FROM credentials WHERE id = ?1", params![id])
    }
}
