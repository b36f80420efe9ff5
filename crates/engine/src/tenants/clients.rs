//! Clients.

use kwit_core::{ClientId, Doubt, TaxId};
use kwit_documents::SellerDefaults;
use kwit_store::{Client, Page, Paging, Tx};

use crate::{Engine, Error, Result, TenantScope};

const MAX_TAX_IDS: usize = 100;
const MAX_TAX_ID: usize = 50;

/// All that can be set on a client.
#[derive(Debug, Clone, Default)]
pub struct ClientSettings {
    pub tax_ids: Vec<TaxId>,
    pub seller_defaults: Option<SellerDefaults>,
    pub disabled: bool,
    /// `None` keeps the doubts that are allowed now.
    pub allow: Option<Vec<Doubt>>,
}

/// The clients that a tenant may see: all of them, or only itself.
#[derive(Clone, Copy)]
pub struct Clients<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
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
            .write(move |_, tx| {
                if !tx.ensure_client(&name)? {
                    return Err(Error::conflict(
                        "client-exists",
                        format!("There is a client `{name}` already."),
                    ));
                }
                apply(tx, &TenantScope::Operator, &name, settings)
            })
            .await
    }

    /// A client's own key may change only its seller defaults and the doubts that it allows, since
    /// its tax ids decide where the operator's uploads are routed.
    pub async fn replace(self, name: ClientId, settings: ClientSettings) -> Result<Client> {
        let tenant = self.tenant.clone();
        self.engine.write(move |_, tx| apply(tx, &tenant, &name, settings)).await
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
        self.engine.write(move |_, tx| {
            find(tx, &tenant, &name)?;
            tenant.require_operator()?;
            if name == ClientId::local() || tx.client_is_needed(&name)? {
                let message = "`local`, a client with invoices and one whose certificate others use cannot be removed. Disable it instead.";
                return Err(Error::conflict("client-in-use", message));
            }
            Ok(tx.remove_client(&name)?)
        })
        .await
    }
}

fn find(tx: &mut Tx<'_>, tenant: &TenantScope, name: &ClientId) -> Result<Client> {
    tx.client(name)?.filter(|_| tenant.covers(name)).ok_or(Error::NotFound("client"))
}

fn apply(tx: &mut Tx<'_>, tenant: &TenantScope, name: &ClientId, settings: ClientSettings) -> Result<Client> {
    let ClientSettings { mut tax_ids, seller_defaults, disabled, allow } = settings;
    let client = find(tx, tenant, name)?;
    if tax_ids.len() > MAX_TAX_IDS || tax_ids.iter().any(|id| !(1..=MAX_TAX_ID).contains(&id.as_str().len()))
    {
        let message =
            format!("A client has at most {MAX_TAX_IDS} tax ids, each of 1 to {MAX_TAX_ID} characters.");
        return Err(Error::invalid("invalid-request", message));
    }
    tax_ids.sort();
    tax_ids.dedup();
    let mut allow = allow.unwrap_or_else(|| client.allow.clone());
    allow.sort();
    allow.dedup();
    // That doubt keeps the operator from filing other clients' invoices under this one.
    let takes_others = |allow: &[Doubt]| allow.contains(&Doubt::SellerOfOtherClient);
    if disabled != client.disabled
        || (takes_others(&allow) && !takes_others(&client.allow))
        || tax_ids.iter().any(|id| !client.tax_ids.contains(id))
    {
        tenant.require_operator()?;
    }
    let seller_defaults = seller_defaults.map(serde_json::to_value).transpose();
    let seller_defaults =
        seller_defaults.map_err(|_| Error::Internal("seller defaults cannot be written"))?;
    let client = Client { tax_ids, seller_defaults, disabled, allow, ..client };
    tx.save_client(&client)?;
    Ok(client)
}
