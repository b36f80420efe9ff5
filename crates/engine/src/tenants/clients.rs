//! Clients.

use kwit_core::{ClientId, Doubt, EmailAddress, Locale, Secret, TaxId};
use kwit_documents::{SellerDefaults, read_listed_id};
use kwit_store::{Client, Page, Paging, Tx};
use serde_json::Value;

use crate::{
    Engine, Error, Result, TenantScope,
    patch::{self, sorted},
};

const MAX_TAX_IDS: usize = 100;
const MAX_ALERT_EMAILS: usize = 10;

/// What to set on a client. `None` keeps what it has.
#[derive(Debug, Clone, Default)]
pub struct ClientSettings {
    pub tax_ids: Option<Vec<TaxId>>,
    /// Laid over the stored ones field by field, where `null` clears a field, or all of them.
    pub seller_defaults: Option<Value>,
    pub disabled: Option<bool>,
    pub allow: Option<Vec<Doubt>>,
    pub other_software: Option<bool>,
    /// Laid over the stored ones likewise. It may hold `smtp_password` and `smtp_client_secret`.
    pub mail: Option<Secret<Value>>,
    pub alert_emails: Option<Vec<EmailAddress>>,
    pub alert_language: Option<Option<Locale>>,
}

/// The clients that a tenant may see: all of them, or only itself.
#[derive(Clone, Copy)]
pub struct Clients<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) tenant: &'a TenantScope,
}

impl Engine {
    pub fn clients<'a>(&'a self, tenant: &'a TenantScope) -> Clients<'a> {
        Clients { engine: self, tenant }
    }
}

impl Clients<'_> {
    pub async fn create(self, name: ClientId, settings: ClientSettings) -> Result<Client> {
        self.tenant.require_operator()?;
        self.engine
            .write(move |engine, tx| {
                if !tx.ensure_client(&name)? {
                    return Err(Error::conflict(
                        "client-exists",
                        format!("There is a client `{name}` already."),
                    ));
                }
                apply(engine, tx, &TenantScope::Operator, &name, settings)
            })
            .await
    }

    /// A client's own key may not change its tax ids, which decide where the operator's uploads are routed, nor
    /// the address that it has on the operator's relay.
    pub async fn update(self, name: ClientId, settings: ClientSettings) -> Result<Client> {
        let tenant = self.tenant.clone();
        let client =
            self.engine.change(move |engine, tx| apply(engine, tx, &tenant, &name, settings)).await?;
        self.engine.wake_sources.notify_one();
        Ok(client)
    }

    pub async fn get(self, name: ClientId) -> Result<Client> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| find(tx, &tenant, &name)).await
    }

    pub async fn list(self, paging: Paging) -> Result<Page<Client>> {
        let only = self.tenant.narrow(None)?;
        self.engine.read(move |_, tx| Ok(tx.clients(only.as_ref(), &paging)?)).await
    }

    /// Removes a client that has no invoices, with its keys and credentials.
    pub async fn remove(self, name: ClientId) -> Result<()> {
        let tenant = self.tenant.clone();
        self.engine.store.write_alone(move |tx| {
            find(tx, &tenant, &name)?;
            tenant.require_operator()?;
            tx.check_not_erased(&name)?;
            if name == ClientId::local() || tx.client_is_needed(&name)? {
                let message = "`local`, a client with invoices and one whose certificate others use cannot be removed. Disable it instead, or export and erase it.";
                return Err(Error::conflict("client-in-use", message));
            }
            Ok(tx.remove_client(&name)?)
        })
        .await
    }
}

/// It may be one that is being erased.
pub(crate) fn find(tx: &mut Tx<'_>, tenant: &TenantScope, name: &ClientId) -> Result<Client> {
    tx.listed_client(name)?.filter(|_| tenant.covers(name)).ok_or(Error::NotFound("client"))
}

/// The refusal of something new for a disabled client.
pub(crate) fn disabled_client(name: &ClientId) -> Error {
    Error::invalid("client-disabled", format!("Client `{name}` is disabled."))
}

fn apply(
    engine: &Engine,
    tx: &mut Tx<'_>,
    tenant: &TenantScope,
    name: &ClientId,
    settings: ClientSettings,
) -> Result<Client> {
    tx.lock_client(name)?;
    let before = find(tx, tenant, name)?;
    tx.check_not_erased(name)?;
    let mut client = before.clone();
    if let Some(typed) = settings.tax_ids {
        client.tax_ids = tax_ids(&before.tax_ids, typed)?;
    }
    if let Some(patch) = settings.seller_defaults {
        client.seller_defaults = seller_defaults(before.seller_defaults.clone(), patch)?;
    }
    if let Some(allow) = settings.allow {
        client.allow = sorted(allow);
    }
    let has_new_mail = settings.mail.is_some();
    if let Some(patch) = settings.mail {
        engine.change_mail(tx, tenant, &mut client, patch.expose().clone())?;
    }
    if let Some(addresses) = settings.alert_emails.map(sorted) {
        if addresses.len() > MAX_ALERT_EMAILS {
            return Err(invalid(format!("A client has at most {MAX_ALERT_EMAILS} `alert_emails`.")));
        }
        client.alert_emails = addresses;
    }
    client.alert_language = settings.alert_language.unwrap_or(before.alert_language);
    client.disabled = settings.disabled.unwrap_or(before.disabled);
    client.other_software = settings.other_software.unwrap_or(before.other_software);

    // That doubt keeps the operator from filing other clients' invoices under this one.
    let takes_others = |client: &Client| client.allow.contains(&Doubt::SellerOfOtherClient);
    if client.disabled != before.disabled
        || (takes_others(&client) && !takes_others(&before))
        || sorted(client.tax_ids.clone()) != sorted(before.tax_ids)
    {
        tenant.require_operator()?;
    }
    tx.save_client(&client)?;
    if before.disabled && !client.disabled {
        // Its inbox and the tests of its credentials have been waiting.
        for account in tx.client_accounts(name)? {
            tx.wake_account(account, tx.now())?;
        }
    }
    // After the accounts, which are always locked before a copy.
    if has_new_mail {
        crate::copies::retest_setup(tx, name)?;
    }
    Ok(client)
}

/// An id that the client has already is not checked again.
fn tax_ids(stored: &[TaxId], typed: Vec<TaxId>) -> Result<Vec<TaxId>> {
    if typed.len() > MAX_TAX_IDS {
        return Err(invalid(format!("A client has at most {MAX_TAX_IDS} tax ids.")));
    }
    let read = |id: TaxId| {
        if stored.iter().any(|it| *it == id || it.as_str() == id.national()) {
            return Ok(id);
        }
        read_listed_id(id.as_str()).map_err(|why| invalid(format!("Check `tax_ids`. {why}")))
    };
    typed.into_iter().map(read).collect::<Result<_>>().map(sorted)
}

fn seller_defaults(stored: Option<Value>, patch: Value) -> Result<Option<Value>> {
    let stored = stored.unwrap_or_default();
    let merged = patch::merged(stored.clone(), patch);
    if merged.is_null() || merged.as_object().is_some_and(|fields| fields.is_empty()) {
        return Ok(None);
    }
    let defaults: SellerDefaults =
        serde_json::from_value(merged).map_err(|why| invalid(format!("Field `seller_defaults`: {why}.")))?;
    if stored["tax_id"].as_str().map(TaxId::new) != Some(defaults.tax_id()) {
        defaults
            .check_tax_id()
            .map_err(|why| invalid(format!("Check the `tax_id` in the seller defaults. {why}")))?;
    }
    serde_json::to_value(defaults).map(Some).map_err(|_| Error::Internal("seller defaults cannot be written"))
}

fn invalid(message: String) -> Error {
    Error::invalid("invalid-request", message)
}
