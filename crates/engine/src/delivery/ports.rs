//! The ports through which a connector reaches the store, for one account.

use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    InvoiceId, Secret, TaxId,
    connector::{Account, Documents, Halt, Journal, Receipt, ResponseCache},
};
use kwit_store::{AccountKey, AccountName, AccountRecord, Lease, Packed, ShipmentKey, Tx, UpkeepLock};

use super::turn::Ticket;
use crate::{Engine, Error, quota::Limiter, runtime::offload, tenants::Login};

pub(crate) struct AccountPorts {
    pub limiter: Limiter,
    pub login: Login,
    seller: TaxId,
    state: Mutex<Secret<Vec<u8>>>,
    keep_state: KeepState,
    /// While a certificate is obtained, the state is kept with the credential.
    enrollment: Option<UpkeepLock>,
}

type KeepState = fn(&mut Tx<'_>, AccountKey, &Secret<Vec<u8>>) -> kwit_store::Result<()>;

impl AccountPorts {
    pub(super) fn leased(engine: &Engine, account: &AccountRecord, ticket: &Ticket, login: Login) -> Self {
        let mut ports =
            Self::for_test_login(engine, &account.name, login).under(account.lease, account.state.clone());
        ports.limiter.line_pass = Some(ticket.line_pass.clone());
        ports.limiter.calls = Some(ticket.calls.clone());
        ports
    }

    /// For fetching invoices, which has a state of its own so that it can run beside sending.
    pub fn for_inbox(
        engine: &Engine,
        lease: Lease,
        name: &AccountName,
        login: Login,
        state: Secret<Vec<u8>>,
    ) -> Self {
        let ports = Self::for_test_login(engine, name, login).under(lease, state);
        Self { keep_state: |tx, account, state| tx.save_inbox_state(account, state), ..ports }
    }

    /// For testing a credential. Its calls are metered, but nothing is saved except its keychain.
    pub fn for_test_login(engine: &Engine, name: &AccountName, login: Login) -> Self {
        let limiter = Limiter::unleased(engine, name.channel);
        Self {
            limiter,
            login,
            seller: name.seller.clone(),
            state: Mutex::new(Secret::new(Vec::new())),
            keep_state: |tx, account, state| tx.save_account_state(account, state),
            enrollment: None,
        }
    }

    pub fn for_enrollment(
        engine: &Engine,
        name: &AccountName,
        login: Login,
        lock: UpkeepLock,
        state: Secret<Vec<u8>>,
    ) -> Self {
        Self { state: Mutex::new(state), enrollment: Some(lock), ..Self::for_test_login(engine, name, login) }
    }

    fn under(mut self, lease: Lease, state: Secret<Vec<u8>>) -> Self {
        (self.limiter.account, self.limiter.lease) = (Some(lease.account), Some(lease));
        Self { state: Mutex::new(state), ..self }
    }

    pub fn account(&self) -> Account<'_> {
        Account {
            seller: &self.seller,
            credential: &self.login.material,
            credential_stamp: &self.login.stamp,
            journal: self,
            keychain: self,
            quota: &self.limiter,
            documents: self,
            cache: self,
            random: &*self.limiter.engine.random,
        }
    }

    async fn save(
        &self,
        work: impl FnOnce(&mut Tx<'_>, Lease) -> kwit_store::Result<()> + Send + 'static,
    ) -> Result<(), Halt> {
        let Some(lease) = self.limiter.lease else { return Ok(()) };
        Ok(self
            .limiter
            .engine
            .write(move |_, tx| Ok(tx.check_lease(lease).and_then(|()| work(tx, lease))?))
            .await?)
    }
}

#[async_trait]
impl Journal for AccountPorts {
    fn now(&self) -> Timestamp {
        self.limiter.engine.now()
    }

    fn state(&self) -> Secret<Vec<u8>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn save_state(&self, state: Secret<Vec<u8>>) -> Result<(), Halt> {
        let (saved, keep) = (state.clone(), self.keep_state);
        match self.enrollment {
            Some(lock) => {
                self.limiter.engine.write(move |_, tx| Ok(tx.save_enrollment_state(lock, &saved)?)).await?
            }
            None => self.save(move |tx, lease| keep(tx, lease.account, &saved)).await?,
        }
        *self.state.lock().unwrap_or_else(PoisonError::into_inner) = state;
        Ok(())
    }

    async fn save_progress(&self, shipment: i64, progress: Secret<Vec<u8>>) -> Result<(), Halt> {
        self.save(move |tx, _| tx.save_progress(ShipmentKey(shipment), &progress)).await
    }

    async fn unclaimed(&self, invoice: InvoiceId, references: Vec<String>) -> Result<Vec<String>, Halt> {
        let Some(lease) = self.limiter.lease else { return Ok(references) };
        let unclaimed = self.limiter.engine.read(move |_, tx| {
            let mut unclaimed = Vec::new();
            for reference in references {
                if !tx.is_claimed(lease.account, invoice, &reference)? {
                    unclaimed.push(reference);
                }
            }
            Ok(unclaimed)
        });
        Ok(unclaimed.await?)
    }

    async fn save_session_receipt(&self, session: &str, receipt: Receipt) -> Result<(), Halt> {
        let session = session.to_owned();
        let Receipt { media_type, bytes } = receipt;
        let packed = offload(move || Packed::of(&bytes)).await?.map_err(Error::from)?;
        self.save(move |tx, lease| tx.add_session_receipt(lease.account, &session, &media_type, &packed))
            .await
    }
}

#[async_trait]
impl Documents for AccountPorts {
    async fn load(&self, ids: &[InvoiceId]) -> Result<Vec<Bytes>, Halt> {
        let ids = ids.to_vec();
        let loaded = self.limiter.engine.read(move |_, tx| {
            let documents = tx.documents(&ids)?;
            ids.iter()
                .map(|id| {
                    documents.get(id).cloned().ok_or(Error::Internal("a shipped invoice has no document"))
                })
                .collect()
        });
        Ok(loaded.await?)
    }
}

#[async_trait]
impl ResponseCache for AccountPorts {
    async fn recall(&self, subject: &str) -> Result<Option<Vec<u8>>, Halt> {
        let (channel, subject) = (self.limiter.channel, subject.to_owned());
        Ok(self.limiter.engine.read(move |_, tx| Ok(tx.cached_response(channel, &subject)?)).await?)
    }

    async fn keep(&self, subject: &str, answer: Vec<u8>, until: Timestamp) -> Result<(), Halt> {
        let (channel, subject) = (self.limiter.channel, subject.to_owned());
        Ok(self
            .limiter
            .engine
            .write(move |_, tx| Ok(tx.cache_response(channel, &subject, &answer, until)?))
            .await?)
    }

    async fn forget(&self, subject: &str) -> Result<(), Halt> {
        let (channel, subject) = (self.limiter.channel, subject.to_owned());
        Ok(self.limiter.engine.write(move |_, tx| Ok(tx.forget_response(channel, &subject)?)).await?)
    }
}
