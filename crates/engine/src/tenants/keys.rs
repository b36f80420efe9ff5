//! API keys.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use kwit_core::{ClientId, Id, Secret, Sha256};
use kwit_store::{ApiKey, Page, Paging, Scope};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Engine, Error, Result, TenantScope};

const MAX_LABEL: usize = 100;
const SHOWN_CHARACTERS: usize = 11;

/// What a new key may do.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// Binds the key to this client, which is created if need be. Without it, the operator's key
    /// makes another operator's key, and a bound key makes one for its own client.
    pub client: Option<ClientId>,
    pub scopes: Vec<Scope>,
    pub label: Option<String>,
}

/// A new key, with the secret that is shown this once.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ShownKey {
    #[serde(flatten)]
    pub about: ApiKey,
    #[schema(value_type = String)]
    pub key: Secret<String>,
}

/// A tenant's API keys.
#[derive(Clone, Copy)]
pub struct ApiKeys<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn keys<'a>(&'a self, tenant: &'a TenantScope) -> ApiKeys<'a> {
        ApiKeys { engine: self, tenant }
    }
}

impl ApiKeys<'_> {
    pub async fn create(self, new: NewKey) -> Result<ShownKey> {
        let NewKey { client, mut scopes, label } = new;
        scopes.sort();
        scopes.dedup();
        if scopes.is_empty()
            || label
                .as_ref()
                .is_some_and(|it| it.chars().count() > MAX_LABEL || it.contains(char::is_control))
        {
            let message = format!(
                "A key needs at least one scope, and its label is one line of at most {MAX_LABEL} characters."
            );
            return Err(Error::invalid("invalid-request", message));
        }
        // 256 random bits cannot be guessed, so a fast hash is enough to store.
        let mut bytes = [0; 32];
        aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Error::Internal("the system gave no random bytes"))?;
        let key = format!("kwit_{}", URL_SAFE_NO_PAD.encode(bytes));
        let about = ApiKey {
            id: Id::new(self.engine.now(), &*self.engine.random),
            client: self.tenant.narrow(client)?,
            scopes,
            label,
            prefix: key.chars().take(SHOWN_CHARACTERS).collect(),
            created_at: self.engine.now(),
        };
        self.engine
            .write(move |_, tx| {
                about.client.iter().try_for_each(|client| tx.ensure_client(client).map(drop))?;
                tx.add_key(&about, Sha256::of(key.as_bytes()))?;
                Ok(ShownKey { about, key: Secret::new(key) })
            })
            .await
    }

    pub async fn list(self, client: Option<ClientId>, paging: Paging) -> Result<Page<ApiKey>> {
        let only = self.tenant.narrow(client)?;
        self.engine.read(move |_, tx| Ok(tx.keys(only.as_ref(), &paging)?)).await
    }

    pub async fn remove(self, id: Id) -> Result<()> {
        let tenant = self.tenant.clone();
        self.engine
            .write(move |_, tx| {
                let reachable =
                    |key: &ApiKey| tenant == TenantScope::Operator || tenant == TenantScope::of(key);
                tx.key(id)?.filter(reachable).ok_or(Error::NotFound("key"))?;
                Ok(tx.remove_key(id)?)
            })
            .await
    }
}

impl Engine {
    /// `None` for a key that is unknown, removed, or a disabled client's.
    pub async fn authenticate(&self, key: &str) -> Result<Option<ApiKey>> {
        let hash = Sha256::of(key.as_bytes());
        let engine = self.clone();
        let look_up = move |callers: Vec<()>| async move {
            Ok(vec![engine.read(move |_, tx| Ok(tx.usable_key(hash)?)).await?; callers.len()])
        };
        self.key_lookups.run(hash, (), look_up).await
    }
}
