//! Credentials whose keys have been opened.
//!
//! Opening a key that has a password is slow by design, so no transaction does it. One that needs a key which is
//! not open ends with [`Error::KeysClosed`], and is run again once the key has been opened.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId, Sha256,
    connector::{CredentialFacts, Material, OfflineSigner},
    waits::after,
};

use super::{WhenBusy, Work};
use crate::{Engine, Error, Result, TenantScope};

/// One that has not been used for this long is dropped when the next is opened.
const KEPT: Duration = Duration::from_secs(3600);

/// A credential that a transaction needs.
#[derive(Debug, Clone)]
pub struct ClosedKey {
    pub(crate) client: ClientId,
    pub(crate) channel: Channel,
    pub(crate) material: Material,
}

pub(crate) struct OpenedKey {
    /// The error is for the user.
    pub facts: Result<CredentialFacts, String>,
    pub offline_signer: Option<Box<dyn OfflineSigner>>,
}

/// By the hash of the credential, so that one which has changed is not found. Each has the time of its last use.
type ByHash = BTreeMap<(Channel, Sha256), (Arc<OpenedKey>, Timestamp)>;

#[derive(Default)]
pub(crate) struct OpenedKeys(Mutex<ByHash>);

impl OpenedKeys {
    fn lock(&self) -> MutexGuard<'_, ByHash> {
        crate::runtime::lock(&self.0)
    }
}

impl ClosedKey {
    fn name(&self) -> (Channel, Sha256) {
        (self.channel, Sha256::of(self.material.expose().to_string().as_bytes()))
    }
}

impl Engine {
    /// Quick enough for a transaction. The error names all that are not open.
    pub(crate) fn opened(&self, keys: Vec<ClosedKey>) -> Result<Vec<Arc<OpenedKey>>> {
        let (now, mut opened, mut closed) = (self.now(), Vec::new(), Vec::new());
        for key in keys {
            let name = key.name();
            match self.opened_keys.lock().get_mut(&name) {
                Some((found, used_at)) => {
                    *used_at = now;
                    opened.push(Arc::clone(found));
                }
                None => closed.push(key),
            }
        }
        if closed.is_empty() { Ok(opened) } else { Err(Error::KeysClosed(closed)) }
    }

    pub(crate) async fn open_keys(&self, keys: Vec<ClosedKey>) -> Result<()> {
        let now = self.now();
        self.opened_keys.lock().retain(|_, (_, used_at)| after(*used_at, KEPT) > now);
        for key in keys {
            let (engine, name) = (self.clone(), key.name());
            let work = Work::long(TenantScope::Client(key.client.clone()));
            let open = move || {
                engine.connector(key.channel).map(|connector| OpenedKey {
                    facts: connector.read_credential(&key.material),
                    offline_signer: connector.codes().and_then(|codes| codes.offline_signer(&key.material)),
                })
            };
            let opened = self.on_validator(work, WhenBusy::Wait, open).await??;
            self.opened_keys.lock().insert(name, (Arc::new(opened), self.now()));
        }
        Ok(())
    }
}
